#include "render/cell.h"

#include "base/escape.h"

#include <math.h>

enum { BAR_WIDTH = 10, TAB_WIDTH = 4 };

static void put_percent(struct buffer *out, double percent)
{
	text_put_fixed(out, percent, 2);
	buffer_putc(out, '%');
}

static void put_bar(struct buffer *out, double fraction)
{
	size_t filled = (size_t)lround(fmin(fmax(fraction, 0), 1) * BAR_WIDTH);
	buffer_repeat(out, '#', filled);
	buffer_repeat(out, '.', BAR_WIDTH - filled);
	buffer_printf(out, " %3.0f%%", 100 * fraction);
}

static void put_timing(struct buffer *out, const struct timing *timing)
{
	text_put_quantity(out, timing->min, &measure_nanoseconds);
	buffer_puts(out, " / ");
	text_put_quantity(out, timing_mean(timing), &measure_nanoseconds);
	buffer_puts(out, " / ");
	text_put_quantity(out, timing->max, &measure_nanoseconds);
}

static void put_code(struct buffer *out, struct span code)
{
	for (struct span piece; span_split(&code, '\t', &piece);) {
		escape_put(out, piece, ESCAPE_TERMINAL);
		if (code.data)
			buffer_repeat(out, ' ', TAB_WIDTH - piece.size % TAB_WIDTH);
	}
}

void cell_put_text(struct buffer *out, const struct cell *cell)
{
	if (cell->plus && (cell->kind == CELL_QUANTITY ? cell->number > 0 : cell->real > 0))
		buffer_putc(out, '+');
	switch ((enum cell_kind)cell->kind) {
	case CELL_EMPTY:
		break;
	case CELL_QUANTITY:
		text_put_quantity(out, cell->number, cell->measure);
		break;
	case CELL_PERCENT:
		put_percent(out, cell->real);
		break;
	case CELL_REAL:
		buffer_printf(out, "%.4g", cell->real);
		break;
	case CELL_SECONDS:
		text_put_fixed(out, cell->real, 3);
		buffer_putc(out, 's');
		break;
	case CELL_BAR:
		put_bar(out, cell->real);
		break;
	case CELL_FLAG:
		if (cell->number)
			buffer_put(out, cell->text);
		break;
	case CELL_TIMING:
		put_timing(out, cell->timing);
		break;
	case CELL_TEXT:
		escape_put(out, cell->text, ESCAPE_TERMINAL);
		if (cell->number) {
			buffer_putc(out, ':');
			buffer_put_i64(out, cell->number);
		}
		break;
	case CELL_CODE:
		put_code(out, cell->text);
		break;
	}
}

void cell_put_between(struct buffer *out, const char *before, struct cell cell, const char *after)
{
	if (cell.kind == CELL_EMPTY)
		return;
	buffer_puts(out, before);
	cell_put_text(out, &cell);
	buffer_puts(out, after);
}

void cell_put_data(struct buffer *out, const struct cell *cell, enum format format)
{
	struct span quote = format == FORMAT_JSON ? SPAN("\"") : SPAN("");
	switch ((enum cell_kind)cell->kind) {
	case CELL_EMPTY:
	case CELL_TIMING:
		if (format == FORMAT_JSON)
			buffer_puts(out, "null");
		break;
	case CELL_QUANTITY:
		buffer_put_decimal(out, cell->number, cell->measure->decimals);
		break;
	case CELL_PERCENT:
		text_put_fixed(out, cell->real, 2);
		break;
	case CELL_REAL:
	case CELL_SECONDS:
	case CELL_BAR:
		text_put_fixed(out, cell->real, 4);
		break;
	case CELL_FLAG:
		buffer_puts(out, cell->number ? "true" : "false");
		break;
	case CELL_TEXT:
	case CELL_CODE:
		buffer_put(out, quote);
		escape_put(out, cell->text, format == FORMAT_JSON ? ESCAPE_JSON : ESCAPE_TSV);
		buffer_put(out, quote);
		break;
	}
}
