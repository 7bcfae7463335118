#include "common/job.h"

static const struct tool tool = {
    .name = "cprof-convert",
    .summary = "write a profile in another format",
    .usage = {"[--from FORMAT] [--to FORMAT] -o OUT INPUT..."},
    .description =
        "An input is a file, a pipe, - or a folder, plain or compressed with gzip or zstd. Several "
        "inputs are merged. What the target format cannot hold is listed on standard error.",
    .examples =
        {
            {"cprof-convert -o run.pb.gz run.cprof", "for go tool pprof"},
            {"cprof-convert -o run.speedscope.json perf.data",
             "for speedscope, with no perf installed"},
            {"cprof-convert --to collapsed --value alloc_space heap.pb.gz", "one value, as text"},
        },
    .groups = {{"Output", output_options}, {"Input", input_options, offsetof(struct job, load)}},
    .operand = inputs_operand,
    .operand_offset = offsetof(struct job, load),
};

int main(int argc, char **argv)
{
	struct job job = {0};
	options_parse(&tool, argc, argv, &job);
	return job_run(&job, NULL, NULL);
}
