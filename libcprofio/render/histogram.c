#include "analysis/flat.h"
#include "base/escape.h"
#include "render/report.h"

#include <inttypes.h>

enum {
	NAME_WIDTH = 50,
	NUMBER_WIDTH = 10,
	BAR_WIDTH = 100,
	BORDERS_WIDTH = sizeof("|  |  |  |") - 1,
	MIN_FITTED_WIDTH = 8,
	NS_PER_MS = 1000000,
};

struct histogram {
	struct report report;
	struct rows rows;
	flat_table table; /* only the rows that have a self value */
	size_t shown;
	bool in_ms;
	size_t name_width, number_width, bar_width;
	struct buffer scratch, name;
};

static void histogram_deinit(struct histogram *histogram)
{
	rows_deinit(&histogram->rows);
	vec_free(&histogram->table);
	buffer_deinit(&histogram->scratch);
	buffer_deinit(&histogram->name);
}

static int64_t self_of(const struct histogram *histogram, size_t index)
{
	return tally_change(histogram->table.items[index].self);
}

/* Milliseconds can pass 64 bits where the unit is longer. */
static void put_wide(struct buffer *out, __int128 number)
{
	const int64_t billion = 1000000000;
	int64_t high = (int64_t)(number / billion), low = (int64_t)(number % billion);
	buffer_put_i64(out, high ?: low);
	if (high)
		buffer_printf(out, "%09" PRIu64, magnitude(low));
}

/* The scaled number, valid until the scratch buffer is next used. */
static struct span spell_number(struct histogram *histogram, int64_t value)
{
	struct measure measure = histogram->report.measure;
	size_t scale = histogram->report.options->scale;
	struct buffer *out = &histogram->scratch;
	out->len = 0;
	if (histogram->in_ms) {
		put_wide(out, (__int128)value * measure.unit.size / NS_PER_MS);
	} else if (scale > 1) {
		for (int i = 0; i < measure.decimals; i++)
			value /= 10;
		put_wide(out, (__int128)value / scale);
	} else {
		buffer_put_decimal(out, value, measure.decimals);
	}
	return buffer_span(out);
}

/* Widths that the user has not set give way to a terminal. */
static void choose_widths(struct histogram *histogram)
{
	const struct view_options *options = histogram->report.options;
	histogram->number_width = NUMBER_WIDTH;
	for (size_t i = 0; i < histogram->shown; i++) {
		size_t width = spell_number(histogram, self_of(histogram, i)).size;
		histogram->number_width = MAX(histogram->number_width, width);
	}
	ssize_t name = NAME_WIDTH, bar = BAR_WIDTH;
	if (options->terminal.columns) {
		ssize_t room =
		    (ssize_t)(options->terminal.columns - histogram->number_width) - BORDERS_WIDTH;
		name = MIN(name, options->bar_width ? room - (ssize_t)options->bar_width : room * 3 / 5);
		bar = MIN(bar, room - (options->name_width ? (ssize_t)options->name_width : name));
	}
	histogram->name_width = options->name_width ?: (size_t)MAX(name, MIN_FITTED_WIDTH);
	histogram->bar_width = options->bar_width ?: (size_t)MAX(bar, MIN_FITTED_WIDTH);
}

static void put_field(const struct histogram *histogram, struct span text, size_t width,
                      enum tone tone)
{
	struct buffer *out = histogram->report.out;
	buffer_puts(out, "| ");
	text_put_toned(out, text, tone, histogram->report.options->terminal.colour);
	buffer_repeat(out, ' ', width - MIN(text_width(text), width) + 1);
}

static void put_row(struct histogram *histogram, size_t index)
{
	struct buffer *scratch = &histogram->scratch, *name = &histogram->name;
	int64_t value = self_of(histogram, index);
	scratch->len = name->len = 0;
	escape_put(scratch, rows_name(&histogram->rows, histogram->table.items[index].row),
	           ESCAPE_TERMINAL);
	text_put_cut(name, buffer_span(scratch), histogram->name_width, CUT_END);
	put_field(histogram, buffer_span(name), histogram->name_width, TONE_PLAIN);
	put_field(histogram, spell_number(histogram, value), histogram->number_width, TONE_PLAIN);

	scratch->len = 0;
	buffer_repeat(scratch, value < 0 ? '-' : '=',
	              (unsigned __int128)magnitude(value) * histogram->bar_width /
	                  magnitude(self_of(histogram, 0)));
	enum tone rising = histogram->report.subject->compared ? TONE_HOT : TONE_WARM;
	put_field(histogram, buffer_span(scratch), histogram->bar_width,
	          value < 0 ? TONE_COLD : rising);
	buffer_puts(histogram->report.out, "|\n");
}

static void put_rule(const struct histogram *histogram)
{
	size_t fields = histogram->name_width + histogram->number_width + histogram->bar_width;
	buffer_repeat(histogram->report.out, '-', fields + BORDERS_WIDTH);
	buffer_putc(histogram->report.out, '\n');
}

static void put_text(struct histogram *histogram)
{
	const struct report *report = &histogram->report;
	const struct cprof_profile *profile = report->subject->profile;
	const char *title = report->options->title;
	escape_put(report->out,
	           title ? span_of(title)
	                 : profile_string(profile, profile->types.items[report->subject->type].name),
	           ESCAPE_TERMINAL);
	if (!histogram->table.len) {
		buffer_puts(report->out, " is empty.\n");
		return;
	}
	histogram->in_ms = report->measure.unit.family == UNIT_TIME && !report->options->scale;
	int64_t sum = 0;
	for (size_t i = 0; i < histogram->table.len; i++)
		sum += self_of(histogram, i);
	struct span total = spell_number(histogram, sum);
	buffer_printf(report->out, "%s has %zu unique elements and %.*s total elements:\n",
	              histogram->in_ms ? " (ms)" : "", histogram->table.len, SPAN_ARGS(total));
	choose_widths(histogram);
	put_rule(histogram);
	for (size_t i = 0; i < histogram->shown; i++)
		put_row(histogram, i);
	put_rule(histogram);
}

enum { SELF, NAME = SELF + TALLY_CELLS };

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct histogram *histogram = context;
	const struct flat_row *entry = &histogram->table.items[index];
	report_fill_tally(&histogram->report, entry->self, &row->cells[SELF]);
	row->cells[NAME] = cell_name(rows_name(&histogram->rows, entry->row));
}

struct cprof_error *view_histogram(const struct subject *subject,
                                   const struct view_options *options, struct buffer *out)
{
	static const struct grid_column data_columns[] = {
	    {"self", SELF}, {"name", NAME}, COMPARED_DATA("self", SELF), {0}};
	static const struct report_table table = {"histogram", data_columns, .fill = fill};

	CLEANUP(histogram_deinit) struct histogram histogram = {report_start(subject, options, out)};
	TRY(rows_init(&histogram.rows, subject->profile, &options->rows));
	TRY(flat_build(&histogram.table, subject, &histogram.rows, options->limit));
	size_t kept = 0;
	vec_each (row, &histogram.table)
		if (tally_change(row->self))
			histogram.table.items[kept++] = *row;
	histogram.table.len = kept;
	histogram.shown = report_limit(&histogram.report, histogram.table.len);
	if (options->format != FORMAT_TEXT)
		return report_put_table(&histogram.report, &table, &histogram, histogram.shown,
		                        histogram.table.len - histogram.shown);
	put_text(&histogram);
	TRY_ALLOC(!histogram.scratch.failure && !histogram.name.failure);
	return NULL;
}
