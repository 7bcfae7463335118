#include "analysis/census.h"
#include "common/console.h"
#include "cprof-report/gates.h"
#include "io/output.h"
#include "render/report.h"
#include "transform/resolve.h"

#define TREE_THRESHOLD (ONE_PERCENT / 2)
#define FLAMEGRAPH_THRESHOLD (ONE_PERCENT / 100)

static view_writer *const writers[] = {
    [VIEW_TOP] = view_top,
    [VIEW_HISTOGRAM] = view_histogram,
    [VIEW_COLLAPSED] = view_collapsed,
    [VIEW_TREE] = view_tree,
    [VIEW_CALLERS] = view_callers,
    [VIEW_CALL_SITES] = view_call_sites,
    [VIEW_SOURCE] = view_source,
    [VIEW_FLAMEGRAPH] = view_flamegraph,
    [VIEW_TIMELINE] = view_timeline,
    [VIEW_INFO] = view_info,
};

/* Reads the inputs or the base, both with the same options. `name` is for warnings. */
static struct cprof_error *load(const struct arguments *arguments, const struct load_options *files,
                                const char *name, struct cprof_profile **ret)
{
	struct load_options options = arguments->load;
	options.inputs = files->inputs;
	TRY(inputs_load(&options, ret));
	struct cprof_profile *profile = *ret;
	TRY(resolve_names(profile, &options.read, arguments->demangle));
	census_warn_of_losses(profile);
	vec_each (warning, &profile->warnings)
		console_warn(name, profile_text(profile, *warning));
	profile->warnings.len = 0;
	return profile_error(profile);
}

/* Where a profile counts both entries and lines, views of lines show the counts of lines. */
static struct cprof_error *choose_value(const struct arguments *arguments,
                                        const struct cprof_profile *profile, size_t *ret)
{
	const char *name = arguments->load.merge.value;
	TRY(value_choose(profile, name, ret));
	size_t executions = value_find(profile, SPAN(VALUE_EXECUTIONS));
	bool shows_lines = arguments->view == VIEW_SOURCE || arguments->options.rows.by == ROW_LINE;
	if (name || !shows_lines || executions == NO_TYPE || !value_is_execution_count(profile, *ret))
		return NULL;
	int64_t total;
	TRY(value_total(profile, executions, &total));
	if (total)
		*ret = executions;
	return NULL;
}

static struct cprof_error *prepare(const struct arguments *arguments, struct cprof_profile *profile,
                                   struct subject *ret)
{
	struct subject_options options = {.filter = arguments->filter,
	                                  .normalize = arguments->normalize,
	                                  .relative = arguments->relative};
	TRY(choose_value(arguments, profile, &options.type));
	AUTO_PROFILE struct cprof_profile *base = NULL;
	if (arguments->base.inputs.len) {
		options.base_name = arguments->base.inputs.items[0].path;
		TRY(load(arguments, &arguments->base, options.base_name, &base));
		options.base = base;
	}
	TRY(subject_prepare(ret, profile, &options));
	size_t unmatched = filter_warn_unmatched(arguments->filter, profile);
	census_warn_of_missing_label(profile, arguments->options.rows.by_label);
	census_warn_of_missing_label(profile, arguments->options.rows.root_label);
	console_warnings(profile);
	if (unmatched && gates_are_set(arguments->gates))
		return error_new(CPROF_ERR_INCOMPATIBLE,
		                 "a filter matches nothing, so the thresholds cannot be checked");
	return profile_error(profile);
}

/* Scopes and counts are few and were asked for, so their trees are shown whole. */
static int64_t usual_threshold(const struct arguments *arguments, const struct subject *subject)
{
	if (arguments->view == VIEW_FLAMEGRAPH)
		return FLAMEGRAPH_THRESHOLD;
	return arguments->options.format == FORMAT_TEXT && !subject->count_stays ? TREE_THRESHOLD : 0;
}

/* These outputs have no place for it. One that a script reads is spared the note. */
static void say_what_was_kept(const struct arguments *arguments, const struct subject *subject)
{
	enum format format = arguments->options.format;
	bool is_histogram = arguments->view == VIEW_HISTOGRAM && format == FORMAT_TEXT;
	bool is_bare =
	    format == FORMAT_TSV || (arguments->view == VIEW_COLLAPSED && format == FORMAT_TEXT);
	if (!subject->filtered || !(is_histogram || (is_bare && console_columns(STDERR_FILENO))))
		return;
	AUTO_BUFFER struct buffer text = {0};
	struct report report = report_start(subject, &arguments->options, &text);
	report_put_kept(&report, &text);
	console_say("%s", buffer_text(&text));
}

static struct cprof_error *write_view(const struct arguments *arguments,
                                      const struct subject *subject)
{
	console_progress_end();
	AUTO_OUTPUT struct output out = {0};
	TRY(output_open(&out, arguments->load.output));
	struct view_options options = arguments->options;
	options.terminal = (struct terminal){console_columns(out.fd), console_colour(out.fd)};
	if (options.threshold == NOT_GIVEN)
		options.threshold = usual_threshold(arguments, subject);
	TRY(writers[arguments->view](subject, &options, &out.buffer));
	TRY(profile_error(subject->profile));
	TRY(output_commit(&out));
	console_warnings(subject->profile);
	say_what_was_kept(arguments, subject);
	return NULL;
}

static struct cprof_error *run(int argc, char **argv, bool *ret_past_threshold)
{
	CLEANUP(arguments_deinit) struct arguments arguments = {0};
	TRY(arguments_parse(&arguments, argc, argv));
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	TRY(load(&arguments, &arguments.load, NULL, &profile));
	struct subject subject;
	TRY(prepare(&arguments, profile, &subject));
	TRY(write_view(&arguments, &subject));
	if (!gates_are_set(arguments.gates))
		return NULL;
	return gates_check(arguments.gates, &subject, &arguments.options, ret_past_threshold);
}

int main(int argc, char **argv)
{
	bool past_threshold = false;
	int status = console_finish(run(argc, argv, &past_threshold));
	return !status && past_threshold ? EXIT_THRESHOLD : status;
}
