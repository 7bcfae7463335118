/* The collapsed codec sums and sorts the stacks. A base's samples are negated, so with one the
 * sums are the changes. */
#include "base/number.h"
#include "codec/codec.h"
#include "render/report.h"

enum { VALUE, STACK };

struct collapsed {
	struct report report;
	struct buffer text;
	VEC(struct span) lines;
};

static void collapsed_deinit(struct collapsed *collapsed)
{
	buffer_deinit(&collapsed->text);
	vec_free(&collapsed->lines);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct collapsed *collapsed = context;
	struct span line = collapsed->lines.items[index];
	const char *space = memrchr(line.data, ' ', line.size);
	int64_t value = 0;
	number_parse_scaled(span_between(space + 1, span_end(line)), collapsed->report.measure.decimals,
	                    &value);
	row->cells[VALUE] = report_value(&collapsed->report, value);
	row->cells[STACK] = cell_name(span_between(line.data, space));
}

/* For a limit, or as data. */
static struct cprof_error *put_lines(struct collapsed *collapsed)
{
	static const struct grid_column data_columns[] = {{"value", VALUE}, {"stack", STACK}, {0}};
	static const struct report_table table = {"collapsed", data_columns, .fill = fill};

	const struct report *report = &collapsed->report;
	struct span rest = buffer_span(&collapsed->text), line;
	while (span_split(&rest, '\n', &line) && line.size)
		TRY_ALLOC(vec_push(&collapsed->lines, line));
	size_t shown = report_limit(report, collapsed->lines.len);
	if (report->options->format != FORMAT_TEXT)
		return report_put_table(report, &table, collapsed, shown, collapsed->lines.len - shown);
	for (size_t i = 0; i < shown; i++) {
		buffer_put(report->out, collapsed->lines.items[i]);
		buffer_putc(report->out, '\n');
	}
	return NULL;
}

struct cprof_error *view_collapsed(const struct subject *subject,
                                   const struct view_options *options, struct buffer *out)
{
	const struct cprof_profile *profile = subject->profile;
	struct write_options write = {
	    .value = profile_text(profile, profile->types.items[subject->type].name),
	    .rows = options->rows,
	    .terminal = options->terminal.columns && options->format == FORMAT_TEXT,
	};
	if (options->format == FORMAT_TEXT && !options->limit)
		return codec_collapsed.write(profile, &write, out);

	CLEANUP(collapsed_deinit) struct collapsed collapsed = {report_start(subject, options, out)};
	TRY(codec_collapsed.write(profile, &write, &collapsed.text));
	TRY(buffer_error(&collapsed.text));
	return put_lines(&collapsed);
}
