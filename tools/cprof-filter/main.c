#include "common/console.h"
#include "common/filters.h"
#include "common/job.h"
#include "transform/drop_frames.h"
#include "transform/resolve.h"

struct arguments {
	struct job job;
	struct filter *filter;
};

static const struct tool tool = {
    .name = "cprof-filter",
    .summary = "keep a part of a profile",
    .usage = {"FILTER... -o OUT INPUT..."},
    .description = "Filters pick samples and frames by their place in the source, by name, by "
                   "label or by time. A filter may be repeated, and then means any of its "
                   "arguments. Several inputs are merged.\n\n"
                   "The output holds no string, function or location that its samples do not use, "
                   "so it can be shared without the rest.",
    .examples =
        {
            {"cprof-filter --section src/parser.c:120-180 -o parser.cprof run.cprof",
             "those lines, with the time of what they call"},
            {"cprof-filter --hide-system -o mine.pb.gz run.cprof", "only my code, for pprof"},
            {"cprof-filter --thread worker --time 2..5 -o busy.cprof run.cprof",
             "three seconds of one thread"},
        },
    .groups = {{"Filters", filter_options, offsetof(struct arguments, filter)},
               {"Output", output_options, offsetof(struct arguments, job)},
               {"Input", input_options, offsetof(struct arguments, job.load)}},
    .operand = inputs_operand,
    .operand_offset = offsetof(struct arguments, job.load),
};

static struct cprof_error *apply(struct cprof_profile *profile, void *context)
{
	struct arguments *arguments = context;
	TRY(resolve_names(profile, &arguments->job.load.read, DEMANGLE_DEFAULT));
	TRY(drop_frames_apply(profile));
	TRY(filter_apply(arguments->filter, profile));
	filter_warn_unmatched(arguments->filter, profile);
	console_warnings(profile);
	return filter_strip(profile);
}

int main(int argc, char **argv)
{
	struct arguments arguments = {0};
	options_parse(&tool, argc, argv, &arguments);
	arguments.job.load.keep_times = filter_needs_times(arguments.filter);
	int status = job_run(&arguments.job, apply, &arguments);
	filter_destroy(arguments.filter);
	return status;
}
