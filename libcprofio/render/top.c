#include "analysis/flat.h"
#include "base/arena.h"
#include "render/report.h"

#include <inttypes.h>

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

/* What is shown beside a row's values. */
struct details {
	int64_t running; /* the sum of self down to this row */
	struct span name;
	struct span place; /* where there is no source file */
	uint32_t function_name, file, module;
	int64_t line;
};

struct top {
	struct report report;
	struct rows rows;
	flat_table table;
	VEC(struct details) shown;
	struct arena places;
};

static void top_deinit(struct top *top)
{
	rows_deinit(&top->rows);
	vec_free(&top->table);
	vec_free(&top->shown);
	arena_deinit(&top->places);
}

/* The module and, for an address, the offset in its file, by which a disassembler finds it. */
static struct cprof_error *place_in_module(struct top *top, const struct location *location,
                                           struct span *ret)
{
	const struct cprof_profile *profile = top->report.subject->profile;
	const struct mapping *mapping = profile_mapping(profile, location->mapping);
	*ret = span_basename(profile_string(profile, mapping->file));
	if (top->rows.options.by != ROW_ADDRESS || !ret->size || location->offset == NO_ADDRESS)
		return NULL;
	AUTO_BUFFER struct buffer text = {0};
	buffer_printf(&text, "%.*s+0x%" PRIx64, SPAN_ARGS(*ret),
	              mapping->file_offset + location->offset);
	TRY(buffer_error(&text));
	*ret = (struct span){arena_copy(&top->places, buffer_span(&text)), text.len};
	TRY_ALLOC(ret->data);
	return NULL;
}

/* The lookups miss the cache, and in a loop of their own they overlap. */
static struct cprof_error *list_details(struct top *top)
{
	const struct cprof_profile *profile = top->report.subject->profile;
	enum row_kind by = top->rows.options.by;
	bool has_place = by == ROW_FUNCTION || by == ROW_LINE || by == ROW_ADDRESS;
	int64_t running = 0;
	for (size_t i = 0; i < report_limit(&top->report, top->table.len); i++) {
		const struct flat_row *entry = &top->table.items[i];
		struct row row = has_place ? top->rows.rows.items[entry->row] : (struct row){0};
		const struct function *function = profile_function(profile, row.function);
		struct details details = {
		    .running = running += tally_change(entry->self),
		    .name = rows_name(&top->rows, entry->row),
		    .function_name = function->name,
		    .file = function->file,
		    .module =
		        profile_mapping(profile, profile_location(profile, row.location)->mapping)->file,
		    .line = by == ROW_FUNCTION || (!row.line && function->end_line) ? function->start_line
		                                                                    : row.line,
		};
		if (!details.file)
			TRY(place_in_module(top, profile_location(profile, row.location), &details.place));
		TRY_ALLOC(vec_push(&top->shown, details));
	}
	return NULL;
}

static void fill_place(const struct top *top, const struct details *details, struct cell *cells)
{
	cells[FILE_NAME] = report_string(&top->report, details->file);
	cells[LINE] = cell_if(details->line, cell_integer(details->line));
	cells[MODULE] = report_string(&top->report, details->module);
	if (top->rows.options.by == ROW_LINE)
		cells[FUNCTION] =
		    cell_toned(report_string(&top->report, details->function_name), TONE_FAINT);
	else if (details->file)
		cells[PLACE] = cell_place(cells[FILE_NAME].text, details->line);
	else
		cells[PLACE] = cell_place(details->place, 0);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct top *top = context;
	const struct subject *subject = top->report.subject;
	const struct flat_row *entry = &top->table.items[index];
	const struct details *details = &top->shown.items[index];
	report_fill_tally(&top->report, entry->self, &row->cells[SELF]);
	if (!subject->value_stays || top->report.options->format != FORMAT_TEXT)
		report_fill_tally(&top->report, entry->total, &row->cells[TOTAL]);
	row->cells[RUNNING] =
	    cell_toned(cell_percent(details->running, subject_total(subject)), TONE_FAINT);
	row->cells[NAME] = cell_name(details->name);
	fill_place(top, details, row->cells);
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
	TRY(list_details(&top));
	return report_put_table(&top.report, &table, &top, top.shown.len,
	                        top.table.len - top.shown.len);
}
