#include "analysis/calls.h"
#include "render/report.h"

enum { TOTAL, SELF = TOTAL + TALLY_CELLS, SHARE, MATCH, RELATION, ROLE, NAME };

struct callers {
	struct report report;
	struct rows rows;
	struct neighbourhood around;
};

static void callers_deinit(struct callers *callers)
{
	rows_deinit(&callers->rows);
	neighbourhood_deinit(&callers->around);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	static const char *const relations[] = {
	    [RELATION_MATCH] = "match", [RELATION_CALLER] = "caller", [RELATION_CALLEE] = "callee"};
	const struct callers *callers = context;
	const struct report *report = &callers->report;
	const struct neighbour *neighbour = &callers->around.neighbours.items[index];
	const struct flat_row *match = &callers->around.matches.items[neighbour->match];
	struct cell *cells = row->cells;
	report_fill_tally(report, neighbour->tally, &cells[TOTAL]);
	cells[MATCH] = cell_name(rows_name(&callers->rows, match->row));
	cells[RELATION] = cell_word(relations[neighbour->relation]);
	cells[NAME] = cell_name(neighbour->name);
	if (neighbour->relation == RELATION_MATCH) {
		cells[SELF] = report_value(report, tally_change(match->self));
		cells[SELF].plus = report->subject->compared;
		cells[NAME].tone = TONE_STRONG;
		row->starts_group = true;
		return;
	}
	cells[ROLE] = cell_toned(cells[RELATION], TONE_FAINT);
	cells[NAME].depth = 1;
	if (neighbour->relation == RELATION_CALLER || !report->subject->value_stays)
		cells[SHARE] = cell_percent(neighbour->tally.after, match->total.after);
}

static const struct grid_column data_columns[] = {
    {"self", SELF},
    {"total", TOTAL},
    {"name", NAME},
    {"count", TOTAL + TALLY_COUNT},
    {"relation", RELATION},
    {"match", MATCH},
    {"match_percent", SHARE},
    {"total_percent", TOTAL + TALLY_PERCENT},
    COMPARED_DATA("total", TOTAL),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"self", SELF},
    {"total", TOTAL},
    {"total%", TOTAL + TALLY_PERCENT, COLUMN_SPARE},
    {"count", TOTAL + TALLY_COUNT, COLUMN_SPARE},
    {"share", SHARE},
    {"", ROLE},
    {"name", NAME},
    {0},
};

static const struct grid_column compared_columns[] = {
    COMPARED_TEXT(TOTAL), {"self change", SELF, COLUMN_SPARE}, {"", ROLE}, {"name", NAME}, {0}};

static const struct grid_column counted_columns[] = {
    {"count", TOTAL}, {"share", SHARE}, {"", ROLE}, {"name", NAME}, {0}};

struct cprof_error *view_callers(const struct subject *subject, const struct view_options *options,
                                 struct buffer *out)
{
	static const struct report_table table = {"callers",        data_columns,    plain_columns,
	                                          compared_columns, counted_columns, fill};
	CLEANUP(callers_deinit) struct callers callers = {report_start(subject, options, out)};
	struct neighbourhood *around = &callers.around;
	TRY(rows_init(&callers.rows, subject->profile, &options->rows));
	TRY(neighbourhood_build(around, subject, &callers.rows, options->pattern));
	if (!around->matches.len)
		profile_warn(subject->profile, "--callers matches no name; --top lists those there are");
	size_t matches = report_limit(&callers.report, around->matches.len), shown = 0;
	while (shown < around->neighbours.len && around->neighbours.items[shown].match < matches)
		shown++;
	return report_put_table(&callers.report, &table, &callers, shown,
	                        around->matches.len - matches);
}
