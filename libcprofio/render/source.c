#include "analysis/listing.h"
#include "render/report.h"
#include "render/source_files.h"

enum { SELF, TOTAL = SELF + TALLY_CELLS, LINE = TOTAL + TALLY_CELLS, TEXT, FUNCTION, FILE_NAME };

enum {
	CONTEXT_LINES = 3,
	/* Of a longer run of lines without a value, only the context is shown. */
	LONGEST_QUIET_RUN = 30,
};

struct source_row {
	enum { SHOWS_LINE, SHOWS_NAME, SHOWS_PATH, SHOWS_MISSING, SHOWS_GAP } shows;
	const struct routine *routine;
	const struct flat_row *values; /* NULL for a line that has none */
	int64_t line;
	struct span text; /* a line or a path; with NULL data for a line that was not found */
};

struct source {
	struct report report;
	struct listing listing;
	struct source_files files;
	VEC(struct source_row) rows;
	/* What is being listed: */
	const struct routine *routine;
	struct source_text text;
};

static void source_deinit(struct source *source)
{
	listing_deinit(&source->listing);
	source_files_deinit(&source->files);
	vec_free(&source->rows);
}

/* Data has only the lines. */
static struct cprof_error *add_row(struct source *source, struct source_row row)
{
	row.routine = source->routine;
	if (row.shows == SHOWS_LINE && source_has_line(source->text, row.line))
		row.text = source_line(&source->files, source->text, row.line);
	if (row.shows == SHOWS_LINE || source->report.options->format == FORMAT_TEXT)
		TRY_ALLOC(vec_push(&source->rows, row));
	return NULL;
}

static struct cprof_error *add_plain_lines(struct source *source, int64_t first, int64_t last)
{
	for (int64_t line = first; line <= last; line++)
		TRY(add_row(source, (struct source_row){SHOWS_LINE, .line = line}));
	return NULL;
}

/* The lines from first to last that the file has. None of them has a value. */
static struct cprof_error *add_quiet_run(struct source *source, int64_t first, int64_t last)
{
	first = MAX(first, 1);
	last = MAX(MIN(last, (int64_t)source->text.count), 0);
	if (last - first < LONGEST_QUIET_RUN)
		return add_plain_lines(source, first, last);
	TRY(add_plain_lines(source, first, first + CONTEXT_LINES - 1));
	TRY(add_row(source, (struct source_row){SHOWS_GAP}));
	return add_plain_lines(source, last - CONTEXT_LINES + 1, last);
}

static struct cprof_error *add_lines(struct source *source)
{
	const struct routine *routine = source->routine;
	const struct flat_row *values = &source->listing.lines.items[routine->first];
	int64_t shown = 0; /* the last line so far */
	bool outside = false;
	for (size_t i = 0; i < routine->count; i++) {
		int64_t line = sites_get(&source->listing.sites, values[i].row)->line;
		if (source_has_line(source->text, line)) {
			bool has_start = routine->start_line > 0 && routine->start_line <= line;
			int64_t start = has_start ? routine->start_line : line - CONTEXT_LINES;
			TRY(add_quiet_run(source, shown ? shown + 1 : start, line - 1));
			shown = line;
		} else {
			outside |= line && source->text.found;
		}
		TRY(add_row(source, (struct source_row){SHOWS_LINE, .values = &values[i], .line = line}));
	}
	if (outside)
		profile_warn(source->files.profile,
		             "%s is too short for the lines of %s; it has changed since it was profiled",
		             profile_text(source->files.profile, routine->file),
		             rows_name(&source->listing.sites.rows, routine->row).data);
	if (!shown || outside)
		return NULL;
	return add_quiet_run(source, shown + 1,
	                     routine->end_line >= shown ? routine->end_line : shown + CONTEXT_LINES);
}

static struct cprof_error *add_routine(struct source *source, const struct routine *routine)
{
	source->routine = routine;
	TRY(source_files_get(&source->files, routine->file, &source->text));
	TRY(add_row(source, (struct source_row){SHOWS_NAME}));
	const char *path = source->text.found ?: profile_text(source->files.profile, routine->file);
	if (routine->file)
		TRY(add_row(source, (struct source_row){SHOWS_PATH, .text = span_of(path)}));
	if (!source->text.found)
		TRY(add_row(source, (struct source_row){SHOWS_MISSING}));
	return add_lines(source);
}

static void fill_values(const struct report *report, struct tally self, struct tally total,
                        struct cell *cells)
{
	bool for_people = report->options->format == FORMAT_TEXT;
	if (!for_people || self.after || self.before)
		report_fill_tally(report, self, &cells[SELF]);
	if (!for_people || total.after || total.before)
		report_fill_tally(report, total, &cells[TOTAL]);
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct source *source = context;
	const struct source_row *item = &source->rows.items[index];
	const struct routine *routine = item->routine;
	struct flat_row values = item->values ? *item->values : (struct flat_row){0};
	struct cell *cells = row->cells;
	cells[FUNCTION] = cell_name(rows_name(&source->listing.sites.rows, routine->row));
	cells[FILE_NAME] = report_string(&source->report, routine->file);
	switch (item->shows) {
	case SHOWS_LINE:
		fill_values(&source->report, values.self, values.total, cells);
		cells[LINE] = cell_if(item->line, cell_toned(cell_integer(item->line), TONE_FAINT));
		cells[TEXT] =
		    cell_if(item->text.data, (struct cell){CELL_CODE, .text = item->text, .cut = CUT_END});
		break;
	case SHOWS_NAME:
		/* The sum of the counts of its lines would read as the function's own count. */
		if (!source->report.subject->value_stays)
			fill_values(&source->report, routine->self, routine->total, cells);
		cells[TEXT] = cell_toned(cells[FUNCTION], TONE_STRONG);
		row->starts_group = true;
		break;
	case SHOWS_PATH:
		cells[TEXT] = cell_place(item->text, 0);
		break;
	case SHOWS_MISSING:
		cells[TEXT] = cell_word(routine->file ? "(source file not found)" : "(no source place)");
		break;
	case SHOWS_GAP:
		cells[TEXT] = cell_toned(cell_word("..."), TONE_FAINT);
		break;
	}
}

static const struct grid_column data_columns[] = {
    {"self", SELF},
    {"total", TOTAL},
    {"name", FUNCTION},
    {"count", SELF + TALLY_COUNT},
    {"file", FILE_NAME},
    {"line", LINE},
    {"text", TEXT},
    COMPARED_DATA("self", SELF),
    COMPARED_DATA("total", TOTAL),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"self", SELF}, {"total", TOTAL}, {"line", LINE}, {"source", TEXT}, {0}};
static const struct grid_column compared_columns[] = {{"self change", SELF},
                                                      {"", SELF + TALLY_NOISE},
                                                      {"total change", TOTAL},
                                                      {"", TOTAL + TALLY_NOISE},
                                                      {"line", LINE},
                                                      {"source", TEXT},
                                                      {0}};
static const struct grid_column counted_columns[] = {
    {"count", SELF}, {"line", LINE}, {"source", TEXT}, {0}};

struct cprof_error *view_source(const struct subject *subject, const struct view_options *options,
                                struct buffer *out)
{
	static const struct report_table table = {"source",         data_columns,    plain_columns,
	                                          compared_columns, counted_columns, fill};
	CLEANUP(source_deinit)
	struct source source = {report_start(subject, options, out),
	                        .files = {subject->profile, &options->source_dirs}};
	TRY(listing_build(&source.listing, subject, &options->rows, options->pattern));
	size_t routines = source.listing.routines.len, shown = report_limit(&source.report, routines);
	bool has_files = false;
	for (size_t i = 0; i < shown; i++) {
		TRY(add_routine(&source, &source.listing.routines.items[i]));
		has_files |= source.routine->file;
	}
	if (!routines)
		profile_warn(subject->profile, "--source matches no function or file that has a value");
	else if (!has_files)
		profile_warn(subject->profile, "the profile has no source places for these functions; "
		                               "build with -g, or give --debug-dir");
	return report_put_table(&source.report, &table, &source, source.rows.len, routines - shown);
}
