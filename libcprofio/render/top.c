#include "analysis/flat.h"
#include "render/report.h"

enum {
	SELF,
	TOTAL = SELF + TALLY_CELLS,
	RUNNING = TOTAL + TALLY_CELLS,
	NAME,
	FUNCTION,
	PLACE,
	FILE_NAME,
	LINE,
	MODULE,
};

struct top {
	struct report report;
	struct rows rows;
	flat_table table;
	i64_vec running; /* for each row, the sum of self down to it */
};

static void top_deinit(struct top *top)
{
	rows_deinit(&top->rows);
	vec_free(&top->table);
	vec_free(&top->running);
}

/* Says where a row is, as far as its kind settles that and its name does not say it. */
static void fill_origin(const struct top *top, const struct row *row, struct cell *cells)
{
	const struct cprof_profile *profile = top->report.subject->profile;
	enum row_kind by = top->rows.options.by;
	if (by != ROW_FUNCTION && by != ROW_LINE && by != ROW_ADDRESS)
		return;
	const struct function *function = profile_function(profile, row->function);
	uint32_t mapping = profile_location(profile, row->location)->mapping;
	int64_t line = by == ROW_FUNCTION ? function->start_line : row->line;
	cells[FILE_NAME] = report_string(&top->report, function->file);
	cells[LINE] = cell_if(line, cell_integer(line));
	cells[MODULE] = report_string(&top->report, profile_mapping(profile, mapping)->file);
	if (by == ROW_LINE)
		cells[FUNCTION] = cell_toned(report_string(&top->report, function->name), TONE_FAINT);
	else if (function->file)
		cells[PLACE] = cell_place(cells[FILE_NAME].text, line);
	else
		cells[PLACE] = cell_place(span_basename(cells[MODULE].text), 0);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct top *top = context;
	const struct subject *subject = top->report.subject;
	const struct flat_row *entry = &top->table.items[index];
	report_fill_tally(&top->report, entry->self, &row->cells[SELF]);
	if (!subject->value_stays || top->report.options->format != FORMAT_TEXT)
		report_fill_tally(&top->report, entry->total, &row->cells[TOTAL]);
	row->cells[RUNNING] =
	    cell_toned(cell_percent(top->running.items[index], subject_total(subject)), TONE_FAINT);
	row->cells[NAME] = cell_name(rows_name(&top->rows, entry->row));
	fill_origin(top, &top->rows.rows.items[entry->row], row->cells);
}

static const struct grid_column data_columns[] = {
    {"self", SELF},
    {"total", TOTAL},
    {"name", NAME},
    {"count", SELF + TALLY_COUNT},
    {"self_percent", SELF + TALLY_PERCENT},
    {"total_percent", TOTAL + TALLY_PERCENT},
    {"file", FILE_NAME},
    {"line", LINE},
    {"module", MODULE},
    COMPARED_DATA("self", SELF),
    COMPARED_DATA("total", TOTAL),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"self", SELF},
    {"self%", SELF + TALLY_PERCENT},
    {"sum%", RUNNING, COLUMN_SPARE},
    {"total", TOTAL},
    {"total%", TOTAL + TALLY_PERCENT, COLUMN_SPARE},
    {"count", SELF + TALLY_COUNT, COLUMN_SPARE},
    {"name", NAME},
    {"function", FUNCTION, COLUMN_SPARE},
    {"place", PLACE, COLUMN_SPARE},
    {0},
};

static const struct grid_column compared_columns[] = {
    COMPARED_TEXT(SELF),
    {"total change", TOTAL, COLUMN_SPARE},
    {"", TOTAL + TALLY_NOISE, COLUMN_ATTACHED},
    {"name", NAME},
    {"function", FUNCTION, COLUMN_SPARE},
    {"place", PLACE, COLUMN_SPARE},
    {0},
};

static const struct grid_column counted_columns[] = {
    {"count", SELF},
    {"count%", SELF + TALLY_PERCENT},
    {"sum%", RUNNING, COLUMN_SPARE},
    {"name", NAME},
    {"function", FUNCTION, COLUMN_SPARE},
    {"place", PLACE, COLUMN_SPARE},
    {0},
};

struct cprof_error *view_top(const struct subject *subject, const struct view_options *options,
                             struct buffer *out)
{
	static const struct report_table table = {
	    "top", data_columns, plain_columns, compared_columns, counted_columns, fill};
	CLEANUP(top_deinit) struct top top = {report_start(subject, options, out)};
	TRY(rows_init(&top.rows, subject->profile, &options->rows));
	TRY(flat_build(&top.table, subject, &top.rows, options->limit));
	size_t shown = report_limit(&top.report, top.table.len);
	int64_t sum = 0;
	for (size_t i = 0; i < shown; i++)
		TRY_ALLOC(vec_push(&top.running, sum += tally_change(top.table.items[i].self)));
	return report_put_table(&top.report, &table, &top, shown, top.table.len - shown);
}
