#include "cprof-report/arguments.h"

#include "base/number.h"
#include "common/filters.h"

enum { USUAL_LIMIT = 30, WIDEST_COLUMN = 10000 };

#define LABEL_PREFIX "label:"

static OPTION_SETTER(set_view)
{
	struct arguments *arguments = field;
	if (arguments->view && (arguments->view != (enum view)option->constant || argument))
		return error_new(CPROF_ERR_USAGE, "a report has one view, and another is already chosen");
	arguments->view = option->constant;
	return argument ? pattern_create(span_of(argument), false, &arguments->options.pattern) : NULL;
}

/* `kinds` are those of the option's words, but for the last, which is label:KEY. */
static struct cprof_error *choose_kind(const struct option_spec *option, const char *argument,
                                       const enum row_kind *kinds, enum row_kind *ret,
                                       const char **ret_label)
{
	if (span_starts(span_of(argument), SPAN(LABEL_PREFIX)) && argument[strlen(LABEL_PREFIX)]) {
		*ret = ROW_LABEL;
		*ret_label = argument + strlen(LABEL_PREFIX);
		return NULL;
	}
	int place;
	TRY(option_choice(&place, option, argument));
	*ret = kinds[place];
	return NULL;
}

static OPTION_SETTER(set_by)
{
	static const enum row_kind kinds[] = {ROW_FUNCTION, ROW_LINE,    ROW_FILE,   ROW_DIR,
	                                      ROW_MODULE,   ROW_ADDRESS, ROW_THREAD, ROW_PROCESS};
	struct rows_options *rows = field;
	return choose_kind(option, argument, kinds, &rows->by, &rows->by_label);
}

static OPTION_SETTER(set_root)
{
	static const enum row_kind kinds[] = {ROW_NONE, ROW_COMM, ROW_THREAD, ROW_PROCESS};
	struct rows_options *rows = field;
	return choose_kind(option, argument, kinds, &rows->root, &rows->root_label);
}

static OPTION_SETTER(set_all)
{
	struct rows_options *rows = field;
	rows->kernel = rows->jit = true;
	return NULL;
}

static OPTION_SETTER(set_percent)
{
	struct span text = span_of(argument);
	text.size -= span_ends(text, SPAN("%"));
	if (number_parse_scaled(text, PERCENT_DECIMALS, field) != NUMBER_OK || *(int64_t *)field < 0)
		return error_new(CPROF_ERR_USAGE, "'%s' is not a percentage of 0 or more", argument);
	return NULL;
}

static OPTION_SETTER(set_width)
{
	TRY(option_count(field, option, argument));
	if (*(size_t *)field > WIDEST_COLUMN)
		return error_new(CPROF_ERR_USAGE, "'%s' is more than %d columns", argument, WIDEST_COLUMN);
	return NULL;
}

static OPTION_SETTER(set_base)
{
	return inputs_operand(field, argument);
}

#define FIELD(name) offsetof(struct arguments, name)

static const struct option_spec views[] = {
    {"top", 0, NULL, "a table of self and total values; the default", set_view, 0, VIEW_TOP},
    {"histogram", 0, NULL, "self values as bars", set_view, 0, VIEW_HISTOGRAM},
    {"collapsed", 0, NULL, "a line for each stack, as flamegraph.pl reads them", set_view, 0,
     VIEW_COLLAPSED},
    {"tree", 0, NULL, "the call tree", set_view, 0, VIEW_TREE},
    {"callers", 0, "REGEX", "each name that matches, with its callers and callees", set_view, 0,
     VIEW_CALLERS},
    {"call-sites", 0, NULL, "each call with its file and line, the largest first", set_view, 0,
     VIEW_CALL_SITES},
    {"source", 0, "REGEX",
     "the source of the functions or files that match, with values beside each line", set_view, 0,
     VIEW_SOURCE},
    {"flamegraph", 0, NULL, "a self-contained SVG with zoom and search", set_view, 0,
     VIEW_FLAMEGRAPH},
    {"timeline", 0, NULL, "CPU utilisation over time, with the hottest function of each interval",
     set_view, 0, VIEW_TIMELINE},
    {"info", 0, NULL, "values, processes, threads, modules, sampler health and CPU utilisation",
     set_view, 0, VIEW_INFO},
    {0},
};

static const struct option_spec content[] = {
    {"value", 0, "NAME", "the value to show; default: the profile's choice, or else its last",
     option_text, FIELD(load.merge.value)},
    {"by", 0, "function|line|file|dir|module|address|thread|process|label:KEY",
     "what a row is; default function", set_by, FIELD(options.rows)},
    {"root", 0, "none|comm|thread|process|label:KEY",
     "add a root frame to each stack; default comm for --collapsed and --flamegraph, else none",
     set_root, FIELD(options.rows)},
    {"limit", 0, "N",
     "show this many rows, or all for 0; default 30 for --top as text and for --histogram, else "
     "all",
     option_count, FIELD(options.limit)},
    {"inverted", 0, NULL, "start --tree or --flamegraph from the leaves", option_flag,
     FIELD(options.inverted)},
    {"threshold", 0, "PCT",
     "sum the branches that are under this share into one row; default 0.5 for --tree as text, "
     "0.01 for --flamegraph, which leaves them out, and 0 for data, counts and scopes",
     set_percent, FIELD(options.threshold)},
    {"relative", 0, NULL, "give percentages of what the filters kept, not of the whole",
     option_flag, FIELD(relative)},
    {"demangle", 0, "simple|templates|full|none",
     "how much of C++ and Rust names to show; default simple", option_choice, FIELD(demangle),
     DEMANGLE_SIMPLE},
    {"source-dir", 0, "DIR", "look here first for source files; may be repeated", option_texts,
     FIELD(options.source_dirs)},
    {0},
};

static const struct option_spec output[] = {
    {"output", 'o', "FILE",
     "write here instead of to standard output; .tsv and .json imply the format, and .svg and "
     ".folded the view",
     option_text, FIELD(load.output)},
    {"format", 0, "text|tsv|json", "TSV and JSON hold exact numbers in the value's own unit",
     option_choice, FIELD(options.format), FORMAT_TEXT},
    {"title", 0, "TEXT", "a title for text and for the flame graph", option_text,
     FIELD(options.title)},
    {"name-width", 0, "N", "the columns of a histogram's names; default 50", set_width,
     FIELD(options.name_width), 1},
    {"bar-width", 0, "N", "the columns of a histogram's bars; default 100", set_width,
     FIELD(options.bar_width), 1},
    {"scale", 0, "N", "divide a histogram's numbers by N; time is otherwise in milliseconds",
     option_count, FIELD(options.scale), 1},
    {0},
};

static const struct option_spec comparison[] = {
    {"base", 0, "FILE",
     "show the change from this profile, with percentages of its total; several are merged",
     set_base, FIELD(base)},
    {"normalize", 0, NULL, "first scale the input to the base's total", option_flag,
     FIELD(normalize)},
    {"fail-over", 0, "PCT", "exit with 3 if a row's self value is over this share of the total",
     set_percent, FIELD(gates.over)},
    {"fail-growth", 0, "PCT",
     "exit with 3 if a row's self value grew by over this share of the base's total, and by more "
     "than sampling noise",
     set_percent, FIELD(gates.growth)},
    {0},
};

static const struct option_spec stackcollapse[] = {
    {"pid", 0, NULL, "put the process id after the command in the root frame", option_flag,
     FIELD(options.rows.pid)},
    {"tid", 0, NULL, "put the process and thread ids there", option_flag, FIELD(options.rows.tid)},
    {"kernel", 0, NULL, "put _[k] after kernel frames", option_flag, FIELD(options.rows.kernel)},
    {"jit", 0, NULL, "put _[j] after JIT frames", option_flag, FIELD(options.rows.jit)},
    {"all", 0, NULL, "both --kernel and --jit", set_all, FIELD(options.rows)},
    {"addrs", 0, NULL, "show the address of a frame that has no name", option_flag,
     FIELD(options.rows.addrs)},
    {"event-filter", 0, "EVENT", "show this perf event; the same as --value", option_text,
     FIELD(load.merge.value)},
    {0},
};

static const struct tool tool = {
    .name = "cprof-report",
    .summary = "show a profile as a table, a tree, annotated source or a flame graph",
    .usage = {"[VIEW] [OPTIONS] [FILTER...] INPUT..."},
    .description =
        "An input is a file, a pipe, - or a folder, in any format that cprof reads. Several inputs "
        "are merged.\n\n"
        "A row's self value is that of the samples in which it is the innermost frame. Its total "
        "also has those in which it is a caller, each counted once. The count is the number of "
        "samples, or of entries for a scope.",
    .exit_status = "0 done, 1 bad input or failed I/O, 2 bad usage, 3 a --fail-over or "
                   "--fail-growth threshold was passed. With either of those, a filter that "
                   "matches nothing gives 1.",
    .examples =
        {
            {"cprof-report run.cprof", "the functions that take the most time"},
            {"cprof-report --tree --hide-system run.cprof", "the call tree of your own code"},
            {"cprof-report --source '^parse' run.cprof", "the lines at fault"},
            {"cprof-report --histogram --by file run.cprof", "bars for source files"},
            {"cprof-report --flamegraph -o run.svg run.cprof", "a picture for a browser"},
            {"cprof-report --base old.cprof --fail-growth 5 new.cprof", "a gate for CI"},
        },
    .groups =
        {
            {"Views", views},
            {"Content", content},
            {"Output", output},
            {"Comparison", comparison},
            {"Filters", filter_options, FIELD(filter)},
            {"Input", input_options, FIELD(load)},
            {"As in stackcollapse-perf.pl", stackcollapse},
        },
    .operand = inputs_operand,
    .operand_offset = FIELD(load),
};

static bool reads_standard_input(const struct load_options *load)
{
	vec_each (input, &load->inputs)
		if (!strcmp(input->path, "-"))
			return true;
	return false;
}

/* What is wrong with the options as a whole, or NULL. */
static const char *find_clash(const struct arguments *arguments)
{
	const struct view_options *options = &arguments->options;
	enum view view = arguments->view;
	if (!arguments->base.inputs.len && arguments->normalize)
		return "--normalize needs --base FILE";
	if (!arguments->base.inputs.len && arguments->gates.growth != NOT_GIVEN)
		return "--fail-growth needs --base FILE";
	if (reads_standard_input(&arguments->base) && reads_standard_input(&arguments->load))
		return "standard input cannot be both the base and an input";
	if (view == VIEW_FLAMEGRAPH && options->format != FORMAT_TEXT)
		return "--flamegraph writes only SVG; --tree has the same numbers as TSV or JSON";
	if (view != VIEW_TREE && view != VIEW_FLAMEGRAPH &&
	    (options->inverted || options->threshold != NOT_GIVEN))
		return "--inverted and --threshold need --tree or --flamegraph";
	return NULL;
}

/* The output's extension decides what the options have left open. */
static void follow_extension(struct arguments *arguments)
{
	const char *path = arguments->load.output ?: "";
	enum format *format = &arguments->options.format;
	if (*format != FORMAT_UNSET)
		return;
	*format = span_ends(span_of(path), SPAN(".tsv"))    ? FORMAT_TSV
	          : span_ends(span_of(path), SPAN(".json")) ? FORMAT_JSON
	                                                    : FORMAT_TEXT;
	if (!arguments->view && span_ends(span_of(path), SPAN(".svg")))
		arguments->view = VIEW_FLAMEGRAPH;
	if (!arguments->view && codec_by_extension(path) == &codec_collapsed)
		arguments->view = VIEW_COLLAPSED;
}

static void fill_in_defaults(struct arguments *arguments)
{
	struct view_options *options = &arguments->options;
	enum view view = arguments->view = arguments->view ?: VIEW_TOP;
	if (options->limit == (size_t)NOT_GIVEN) {
		bool is_short =
		    view == VIEW_HISTOGRAM || (view == VIEW_TOP && options->format == FORMAT_TEXT);
		options->limit = is_short ? USUAL_LIMIT : 0;
	}
	if (options->rows.root == ROW_FUNCTION && (view == VIEW_COLLAPSED || view == VIEW_FLAMEGRAPH ||
	                                           options->rows.pid || options->rows.tid))
		options->rows.root = ROW_COMM;
	options->rows.without_ids = arguments->base.inputs.len;
	arguments->load.keep_times = view == VIEW_TIMELINE || filter_needs_times(arguments->filter);
}

struct cprof_error *arguments_parse(struct arguments *arguments, int argc, char **argv)
{
	*arguments = (struct arguments){.options = {.limit = NOT_GIVEN, .threshold = NOT_GIVEN},
	                                .gates = {NOT_GIVEN, NOT_GIVEN}};
	options_parse(&tool, argc, argv, arguments);
	follow_extension(arguments);
	fill_in_defaults(arguments);
	const char *clash = find_clash(arguments);
	return clash ? error_new(CPROF_ERR_USAGE, "%s", clash) : NULL;
}

void arguments_deinit(struct arguments *arguments)
{
	inputs_deinit(&arguments->load);
	inputs_deinit(&arguments->base);
	filter_destroy(arguments->filter);
	pattern_destroy(arguments->options.pattern);
	vec_free(&arguments->options.source_dirs);
}
