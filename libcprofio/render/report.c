#include "render/report.h"

#include "base/escape.h"

#include <math.h>

/* The shares of the total from which a number stands out. */
#define WARM_PERCENT 2.0
#define HOT_PERCENT 10.0

static struct measure measure_of_type(const struct cprof_profile *profile, size_t type)
{
	return type == NO_TYPE ? measure_plain
	                       : measure_of(profile_string(profile, profile->types.items[type].unit));
}

struct report report_start(const struct subject *subject, const struct view_options *options,
                           struct buffer *out)
{
	return (struct report){subject, options, out, measure_of_type(subject->profile, subject->type),
	                       measure_of_type(subject->profile, subject->count_type)};
}

struct span report_unit(const struct cprof_profile *profile, struct value_type type)
{
	struct span unit = profile_string(profile, type.unit);
	return unit_decimals(unit) ? SPAN("count") : unit;
}

/* People are spared a count that only repeats the value. */
static bool shows_count(const struct report *report)
{
	const struct subject *subject = report->subject;
	return subject->count_type != NO_TYPE &&
	       (subject->count_type != subject->type || report->options->format != FORMAT_TEXT);
}

static enum tone tone_of(const struct subject *subject, int64_t change, double percent, bool noise)
{
	if (!change || noise)
		return TONE_FAINT;
	if (subject->compared)
		return change > 0 ? TONE_HOT : TONE_COLD;
	return fabs(percent) >= HOT_PERCENT    ? TONE_HOT
	       : fabs(percent) >= WARM_PERCENT ? TONE_WARM
	                                       : TONE_PLAIN;
}

void report_fill_tally(const struct report *report, struct tally tally,
                       struct cell cells[TALLY_CELLS])
{
	const struct subject *subject = report->subject;
	int64_t change = tally_change(tally);
	bool noise = subject->compared && tally_is_noise(subject, tally);
	struct cell *value = &cells[TALLY_VALUE], *percent = &cells[TALLY_PERCENT];
	*value = report_value(report, change);
	*percent = cell_percent(change, subject_total(subject));
	value->tone = percent->tone = tone_of(subject, change, percent->real, noise);
	value->plus = percent->plus = subject->compared;
	if (shows_count(report))
		cells[TALLY_COUNT] = cell_quantity(tally.count, &report->count_measure);
	if (!subject->compared)
		return;
	cells[TALLY_BEFORE] = report_value(report, tally.before);
	cells[TALLY_AFTER] = report_value(report, tally.after);
	cells[TALLY_NOISE] = cell_if(subject_knows_noise(subject), cell_flag(noise, "~"));
}

/* A value that stands alone needs the name of a unit that has no suffix of its own. */
static void put_amount(const struct report *report, int64_t value, struct buffer *out)
{
	const struct subject *subject = report->subject;
	text_put_quantity(out, value, &report->measure);
	if (report->measure.unit.family == UNIT_OTHER)
		cell_put_between(
		    out, " ", report_string(report, subject->profile->types.items[subject->type].unit), "");
}

static void put_comparison(const struct report *report, struct buffer *out)
{
	const struct subject *subject = report->subject;
	struct tally totals = {.after = side_total(subject, &subject->input),
	                       .before = side_total(subject, &subject->base)};
	struct cell cells[TALLY_CELLS] = {0};
	report_fill_tally(report, totals, cells);
	put_amount(report, totals.before, out);
	cell_put_between(out, " before, ", cells[TALLY_AFTER],
	                 subject->normalized ? " after normalizing" : " after");
	cell_put_between(out, ", a change of ", cells[TALLY_VALUE], "");
	cell_put_between(out, " (", cells[TALLY_PERCENT], ")");
}

void report_put_totals(const struct report *report, struct buffer *out)
{
	const struct subject *subject = report->subject;
	cell_put_between(out, "", report_type_name(report, subject->type), ": ");
	if (subject->compared) {
		put_comparison(report, out);
		return;
	}
	put_amount(report, subject_total(subject), out);
	buffer_puts(out, subject->filtered && subject->relative ? " kept" : " in total");
	if (subject->count_type == NO_TYPE || subject->count_type == subject->type || subject->filtered)
		return;
	cell_put_between(out, ", from ", cell_quantity(subject->count, &report->count_measure), " ");
	cell_put_between(out, "", report_type_name(report, subject->count_type), "");
}

static void put_kept_side(const struct report *report, const struct side *side, struct buffer *out)
{
	cell_put_between(out, "", report_value(report, side->kept), " of ");
	put_amount(report, side->whole, out);
	cell_put_between(out, " (", cell_percent(side->kept, side->whole), ")");
}

void report_put_kept(const struct report *report, struct buffer *out)
{
	buffer_puts(out, "filters kept ");
	put_kept_side(report, &report->subject->input, out);
	if (report->subject->compared) {
		buffer_puts(out, "; of the base, ");
		put_kept_side(report, &report->subject->base, out);
	}
}

void report_put_line(const struct report *report, struct buffer *line)
{
	size_t columns = report->options->terminal.columns ?: SIZE_MAX;
	for (struct span rest = buffer_span(line); rest.size;) {
		struct span head = text_head(rest, columns);
		const char *space = head.size < rest.size ? memrchr(rest.data, ' ', head.size + 1) : NULL;
		if (space || !head.size)
			head = space ? span_between(rest.data, space) : rest;
		buffer_put(report->out, head);
		buffer_putc(report->out, '\n');
		rest = span_from(rest, head.size + (space != NULL));
	}
	report->out->failure = report->out->failure ?: line->failure;
	line->len = 0;
}

void report_put_heading(const struct report *report)
{
	AUTO_BUFFER struct buffer line = {0};
	escape_put(&line, span_of(report->options->title ?: ""), ESCAPE_TERMINAL);
	report_put_line(report, &line);
	report_put_totals(report, &line);
	report_put_line(report, &line);
	if (report->subject->filtered)
		report_put_kept(report, &line);
	report_put_line(report, &line);
}

void report_start_document(const struct report *report, const char *view, struct document *document)
{
	const struct subject *subject = report->subject;
	struct value_type type = subject->profile->types.items[subject->type];
	document_start(document, report->out, report->options->format);
	document_put(document, "view", cell_word(view));
	document_put(document, "value", report_string(report, type.name));
	document_put(document, "unit", cell_name(report_unit(subject->profile, type)));
	document_put(document, "total", report_value(report, subject->input.whole));
	document_put(document, "kept", report_value(report, subject->input.kept));
	if (subject->compared) {
		document_put(document, "base_total", report_value(report, subject->base.whole));
		document_put(document, "base_kept", report_value(report, subject->base.kept));
	}
}

static struct cprof_error *put_text_table(const struct report *report, const struct grid *grid,
                                          size_t omitted)
{
	AUTO_BUFFER struct buffer line = {0};
	report_put_heading(report);
	if (subject_knows_noise(report->subject))
		buffer_puts(&line, "~ marks a change that is within sampling noise");
	report_put_line(report, &line);
	buffer_puts(report->out, grid->rows ? "\n" : "\nNo rows.\n");
	TRY(grid_put_text(grid, report->options->terminal, report->out));
	if (omitted) {
		buffer_putc(report->out, '\n');
		buffer_printf(&line, "%zu more not shown; --limit 0 shows all", omitted);
		report_put_line(report, &line);
	}
	return NULL;
}

struct cprof_error *report_put_table(const struct report *report, const struct report_table *table,
                                     const void *context, size_t rows, size_t omitted)
{
	const struct subject *subject = report->subject;
	struct grid grid = {table->data, table->plain, table->fill, context, rows, subject->compared};
	if (subject->compared)
		grid.text = table->compared;
	else if (subject->value_stays && table->counted)
		grid.text = table->counted;

	if (report->options->format == FORMAT_TEXT)
		return put_text_table(report, &grid, omitted);
	if (report->options->format == FORMAT_TSV) {
		grid_put_tsv(&grid, report->out);
		return NULL;
	}
	struct document document;
	report_start_document(report, table->view, &document);
	document_put(&document, "omitted", cell_integer((int64_t)omitted));
	grid_put_list(&grid, &document, "rows");
	document_close(&document);
	return NULL;
}
