#include "analysis/timeline.h"
#include "render/report.h"

enum { VALUE, HOTTEST = VALUE + TALLY_CELLS, START, END, SECONDS, PROCESS, MACHINE, SHARE, NAME };

struct timeline {
	struct report report;
	struct rows rows;
	slice_list slices;
};

static void timeline_deinit(struct timeline *timeline)
{
	rows_deinit(&timeline->rows);
	vec_free(&timeline->slices);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct timeline *timeline = context;
	const struct slice *slice = &timeline->slices.items[index];
	struct cell *cells = row->cells;
	cells[START] = cell_duration(slice->start_ns);
	cells[END] = cell_duration(slice->end_ns);
	cells[SECONDS] = (struct cell){CELL_SECONDS, .real = (double)slice->start_ns / NS_PER_SECOND};
	if (slice->measured) {
		cells[PROCESS] =
		    (struct cell){CELL_BAR, .real = slice->use.mean.process, .tone = TONE_WARM};
		cells[MACHINE] =
		    (struct cell){CELL_BAR, .real = slice->use.mean.machine, .tone = TONE_COLD};
	}
	report_fill_tally(&timeline->report, slice->tally, &cells[VALUE]);
	if (slice->hottest_row == TABLE_NONE)
		return;
	cells[HOTTEST] = report_value(&timeline->report, tally_change(slice->hottest));
	cells[SHARE] = cell_percent(slice->hottest.after, slice->tally.after);
	cells[NAME] = cell_name(rows_name(&timeline->rows, slice->hottest_row));
}

static const struct grid_column data_columns[] = {
    {"start_ns", START},
    {"end_ns", END},
    {"process", PROCESS},
    {"machine", MACHINE},
    {"value", VALUE},
    {"count", VALUE + TALLY_COUNT},
    {"hottest", NAME},
    {"hottest_self", HOTTEST},
    COMPARED_DATA("value", VALUE),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"time", SECONDS},
    {"process", PROCESS},
    {"machine", MACHINE},
    {"value", VALUE, COLUMN_SPARE},
    {"share", SHARE, COLUMN_SPARE},
    {"hottest", NAME},
    {0},
};

static const struct grid_column compared_columns[] = {
    {"time", SECONDS},    {"process", PROCESS},   {"machine", MACHINE, COLUMN_SPARE},
    COMPARED_TEXT(VALUE), {"most changed", NAME}, {0},
};

struct cprof_error *view_timeline(const struct subject *subject, const struct view_options *options,
                                  struct buffer *out)
{
	static const struct report_table table = {"timeline", data_columns, plain_columns,
	                                          compared_columns, .fill = fill};
	CLEANUP(timeline_deinit) struct timeline timeline = {report_start(subject, options, out)};
	TRY(rows_init(&timeline.rows, subject->profile, &options->rows));
	TRY(timeline_build(&timeline.slices, subject, &timeline.rows, options->limit));
	return report_put_table(&timeline.report, &table, &timeline, timeline.slices.len, 0);
}
