#include "common/job.h"
#include "transform/weight.h"

static OPTION_SETTER(add_weighted)
{
	const char *comma = strchr(argument, ',');
	if (!comma || !comma[1])
		return error_new(CPROF_ERR_USAGE, "'%s' is not W,FILE, as 3,run.cprof is", argument);
	struct load_input input = {comma + 1};
	TRY(weight_parse(span_between(argument, comma), &input.weight));
	return inputs_add(field, input);
}

#define FIELD(name) offsetof(struct load_options, name)

static const struct option_spec merge_options[] = {
    {"weighted", 0, "W,FILE", "an input whose values are multiplied by W; may be repeated",
     add_weighted},
    {"drop-labels", 0, "KEY,...",
     "remove these labels, so that samples that differ only in them are summed", option_texts,
     FIELD(merge.drop_labels)},
    {"aggregate", 0, "addresses|lines|functions",
     "the finest detail to keep of each frame; default addresses", option_choice,
     FIELD(merge.aggregate)},
    {0},
};

static const struct tool tool = {
    .name = "cprof-merge",
    .summary = "sum profiles into one",
    .usage = {"[OPTION]... -o OUT INPUT..."},
    .description =
        "An input is a file, a pipe, - or a folder, in any format that cprof reads. Equal stacks "
        "with equal labels are summed, wherever a binary was loaded, and sample times are "
        "dropped.\n\n"
        "Values are matched by name and converted to the finer unit. A merge that would lose an "
        "input's default value is refused, unless --value picks the one to keep.",
    .examples =
        {
            {"cprof-merge -o all.cprof run1.cprof run2.cprof", "two recordings"},
            {"cprof-merge -o day.pb.gz --drop-labels pid,tid --skip-bad fleet/",
             "a folder, for pprof"},
            {"cprof-merge -o default.pgo --weighted 3,peak.pb.gz idle.pb.gz",
             "count one input three times"},
        },
    .groups = {{"Merging", merge_options, offsetof(struct job, load)},
               {"Output", output_options},
               {"Input", input_options, offsetof(struct job, load)}},
    .operand = inputs_operand,
    .operand_offset = offsetof(struct job, load),
};

int main(int argc, char **argv)
{
	struct job job = {.load.always_merge = true};
	options_parse(&tool, argc, argv, &job);
	return job_run(&job, NULL, NULL);
}
