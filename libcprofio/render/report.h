/* What the views share: cells for a subject's numbers, and the frame around a table. */
#pragma once

#include "render/views.h"

struct report {
	const struct subject *subject;
	const struct view_options *options;
	struct buffer *out;
	struct measure measure, count_measure;
};

struct report report_start(const struct subject *subject, const struct view_options *options,
                           struct buffer *out);

/* How many of these rows the user's limit leaves. */
static inline size_t report_limit(const struct report *report, size_t rows)
{
	return report->options->limit ? MIN(rows, report->options->limit) : rows;
}

static inline struct cell report_string(const struct report *report, uint32_t string)
{
	return cell_if(string, cell_name(profile_string(report->subject->profile, string)));
}

static inline struct cell report_type_name(const struct report *report, size_t type)
{
	return report_string(report, report->subject->profile->types.items[type].name);
}

/* A unit's name as reports give it, which is "count" where microcounts are shown as decimals. */
struct span report_unit(const struct cprof_profile *profile, struct value_type type);

static inline struct cell report_value(const struct report *report, int64_t value)
{
	return cell_quantity(value, &report->measure);
}

/* A tally is shown as a run of cells, in this order. TALLY_VALUE is the change if there is a base,
 * and TALLY_PERCENT its share of the subject's total. */
enum {
	TALLY_VALUE,
	TALLY_PERCENT,
	TALLY_COUNT,
	TALLY_BEFORE,
	TALLY_AFTER,
	TALLY_NOISE,
	TALLY_CELLS
};

void report_fill_tally(const struct report *report, struct tally tally,
                       struct cell cells[TALLY_CELLS]);

// clang-format off
/* The columns that a comparison adds to data, for the tally whose cells start at `first`. */
#define COMPARED_DATA(key, first)                             \
	{key "_before", (first) + TALLY_BEFORE, COLUMN_COMPARED}, \
	{key "_after", (first) + TALLY_AFTER, COLUMN_COMPARED},   \
	{key "_noise", (first) + TALLY_NOISE, COLUMN_COMPARED}

/* The columns in which people see that tally compared. */
#define COMPARED_TEXT(first)                           \
	{"before", (first) + TALLY_BEFORE, COLUMN_SPARE},  \
	{"after", (first) + TALLY_AFTER, COLUMN_ATTACHED}, \
	{"change", (first) + TALLY_VALUE},                 \
	{"change%", (first) + TALLY_PERCENT},              \
	{"", (first) + TALLY_NOISE}
// clang-format on

/* A view's table, with the columns that people see for each kind of subject. */
struct report_table {
	const char *view;
	const struct grid_column *data;
	const struct grid_column *plain, *compared;
	const struct grid_column *counted; /* for execution counts, which have no totals */
	void (*fill)(const void *context, size_t index, struct grid_row *row);
};

/* Writes the first rows of a table in the user's format, under what it is about. `omitted` is the
 * number of those that the limit has left out. */
MUST_CHECK struct cprof_error *report_put_table(const struct report *report,
                                                const struct report_table *table,
                                                const void *context, size_t rows, size_t omitted);

/* One sentence, without a line end, on the subject's totals; and one on what the filters kept. */
void report_put_totals(const struct report *report, struct buffer *out);
void report_put_kept(const struct report *report, struct buffer *out);

/* Writes a line for people, if there is one, folded to fit a terminal. Empties the buffer. */
void report_put_line(const struct report *report, struct buffer *line);

/* Those sentences as lines of the report. */
void report_put_heading(const struct report *report);

/* Starts a document with the same facts. */
void report_start_document(const struct report *report, const char *view,
                           struct document *document);
