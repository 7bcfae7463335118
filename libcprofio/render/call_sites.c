#include "analysis/calls.h"
#include "render/report.h"

enum { VALUE, CALLER = VALUE + TALLY_CELLS, CALLEE, FILE_NAME, LINE, PLACE };

struct call_sites {
	struct report report;
	struct sites sites;
	call_list calls;
};

static void call_sites_deinit(struct call_sites *view)
{
	sites_deinit(&view->sites);
	vec_free(&view->calls);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct call_sites *view = context;
	const struct call *call = &view->calls.items[index];
	const struct site *site = sites_get(&view->sites, call->caller);
	struct cell *cells = row->cells;
	report_fill_tally(&view->report, call->tally, &cells[VALUE]);
	cells[CALLER] = cell_name(rows_name(&view->sites.rows, site->row));
	cells[CALLEE] = cell_name(rows_name(&view->sites.rows, call->callee));
	cells[FILE_NAME] = report_string(&view->report, site->file);
	cells[LINE] = cell_if(site->line, cell_integer(site->line));
	cells[PLACE] = cell_place(cells[FILE_NAME].text, site->line);
}

static const struct grid_column data_columns[] = {
    {"value", VALUE},
    {"caller", CALLER},
    {"callee", CALLEE},
    {"count", VALUE + TALLY_COUNT},
    {"file", FILE_NAME},
    {"line", LINE},
    COMPARED_DATA("value", VALUE),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"value", VALUE},
    {"value%", VALUE + TALLY_PERCENT, COLUMN_SPARE},
    {"count", VALUE + TALLY_COUNT, COLUMN_SPARE},
    {"callee", CALLEE},
    {"caller", CALLER},
    {"place", PLACE},
    {0},
};

static const struct grid_column compared_columns[] = {
    COMPARED_TEXT(VALUE), {"callee", CALLEE}, {"caller", CALLER}, {"place", PLACE}, {0}};

static const struct grid_column counted_columns[] = {
    {"count", VALUE},   {"count%", VALUE + TALLY_PERCENT, COLUMN_SPARE},
    {"callee", CALLEE}, {"caller", CALLER},
    {"place", PLACE},   {0},
};

struct cprof_error *view_call_sites(const struct subject *subject,
                                    const struct view_options *options, struct buffer *out)
{
	static const struct report_table table = {"call-sites",     data_columns,    plain_columns,
	                                          compared_columns, counted_columns, fill};
	CLEANUP(call_sites_deinit) struct call_sites view = {report_start(subject, options, out)};
	TRY(sites_init(&view.sites, subject->profile, options->rows));
	TRY(calls_by_site(&view.calls, subject, &view.sites));
	size_t shown = report_limit(&view.report, view.calls.len);
	return report_put_table(&view.report, &table, &view, shown, view.calls.len - shown);
}
