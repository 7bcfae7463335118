/* The part of grid.h that writes for people: one pass measures the cells, and another writes. */
#include "render/grid.h"

enum {
	GAP = 2,
	/* Off a terminal, a longer name pushes its neighbours along instead of widening every row. */
	MAX_PADDED_WIDTH = 60,
	/* On a terminal, spare columns go before the main name gets less than this. */
	WANTED_NAME_WIDTH = 30,
	MIN_CUT_WIDTH = 12,
	/* Indentation starts again after this many levels, so that output grows with the rows alone. */
	MAX_INDENT_LEVELS = 64,
	INDENT = 2,
};

struct column {
	const struct grid_column *spec;
	size_t width; /* 0 if it is left out */
	bool left;
	bool shrinks;
	/* The last cell that was spelled. In a sorted table, most numbers repeat the one above. */
	struct cell cell;
	struct buffer text;
	size_t text_width;
};

struct writer {
	const struct grid *grid;
	struct terminal terminal;
	struct buffer *out;
	struct column columns[GRID_CELLS];
	size_t count;
	size_t indent_levels;
	size_t owed; /* spaces that are written only if something follows them */
	struct buffer fitted;
};

static void writer_deinit(struct writer *writer)
{
	for (size_t i = 0; i < writer->count; i++)
		buffer_deinit(&writer->columns[i].text);
	buffer_deinit(&writer->fitted);
}

static bool is_same_number(const struct cell *a, const struct cell *b)
{
	return a->kind == b->kind && (a->kind == CELL_QUANTITY || a->kind == CELL_PERCENT) &&
	       a->number == b->number && a->real == b->real && a->measure == b->measure &&
	       a->plus == b->plus;
}

/* Sets the column's text, and its width. */
static void spell(struct column *column, const struct cell *cell)
{
	if (is_same_number(cell, &column->cell))
		return;
	column->cell = *cell;
	column->text.len = 0;
	cell_put_text(&column->text, cell);
	column->text_width = text_width(buffer_span(&column->text));
}

static size_t indent_of(const struct writer *writer, const struct cell *cell)
{
	return cell->depth ? cell->depth % writer->indent_levels * INDENT : 0;
}

/* Starts the fitted text with the depth, where the indentation no longer shows it. */
static size_t start_fitted(struct writer *writer, const struct cell *cell)
{
	writer->fitted.len = 0;
	if (cell->depth >= writer->indent_levels) {
		buffer_putc(&writer->fitted, '[');
		buffer_put_i64(&writer->fitted, cell->depth);
		buffer_puts(&writer->fitted, "] ");
	}
	return writer->fitted.len;
}

static void measure_row(struct writer *writer, const struct grid_row *row)
{
	for (struct column *column = writer->columns; column < writer->columns + writer->count;
	     column++) {
		const struct cell *cell = &row->cells[column->spec->cell];
		/* Off a terminal, nothing depends on the width of the last column's text. */
		bool is_settled = column->left && !column->spec[1].name && !writer->terminal.columns;
		if (cell->kind == CELL_EMPTY || is_settled)
			continue;
		spell(column, cell);
		if (!column->text_width)
			continue;
		size_t width = column->text_width + indent_of(writer, cell) + start_fitted(writer, cell);
		if (!writer->terminal.columns)
			width = MIN(width, MAX_PADDED_WIDTH);
		column->width = MAX(column->width, MAX(width, strlen(column->spec->name)));
		column->left = cell->kind == CELL_TEXT || cell->kind == CELL_CODE || cell->kind == CELL_BAR;
		column->shrinks |= cell->cut != CUT_NEVER;
	}
}

/* The columns that are over the terminal's width, or under it if negative. */
static ssize_t excess(const struct writer *writer)
{
	size_t width = 0;
	for (size_t i = 0; i < writer->count; i++)
		if (writer->columns[i].width)
			width += writer->columns[i].width + GAP;
	return (ssize_t)(width - GAP - writer->terminal.columns);
}

static void shrink(struct writer *writer, struct column *column, size_t least)
{
	ssize_t over = excess(writer);
	if (column->shrinks && over > 0 && column->width > least)
		column->width -= MIN((size_t)over, column->width - least);
}

static void leave_out(struct column *column)
{
	column->width = 0;
	if (column->spec[1].use == COLUMN_ATTACHED)
		column[1].width = 0;
}

/* The first column that can shrink is the main name, and gives way last. */
static void fit(struct writer *writer)
{
	struct column *first = writer->columns, *end = first + writer->count, *name = first;
	while (name + 1 < end && !name->shrinks)
		name++;
	size_t wanted = name->width;
	for (struct column *column = name + 1; column < end; column++)
		shrink(writer, column, MAX(writer->terminal.columns / 5, MIN_CUT_WIDTH));
	shrink(writer, name, MAX(writer->terminal.columns / 3, WANTED_NAME_WIDTH));
	for (struct column *column = end; column-- > first && excess(writer) > 0;)
		if (column->spec->use == COLUMN_SPARE)
			leave_out(column);
	name->width = wanted;
	for (struct column *column = name; column < end; column++)
		shrink(writer, column, MIN_CUT_WIDTH);
}

static void put_padded(struct writer *writer, struct column *column, const struct cell *cell)
{
	if (cell->kind == CELL_EMPTY) {
		writer->owed += column->width + GAP;
		return;
	}
	spell(column, cell);
	struct span text = buffer_span(&column->text);
	size_t width = column->text_width;
	size_t indent = indent_of(writer, cell), mark = start_fitted(writer, cell);
	bool fits_terminal = writer->terminal.columns && column->shrinks;
	if (fits_terminal) {
		indent = MIN(indent, column->width / 2);
		size_t room = column->width - MIN(indent + mark, column->width);
		text_put_cut(&writer->fitted, text, room, cell->cut == CUT_NEVER ? CUT_END : cell->cut);
	} else if (mark) {
		buffer_put(&writer->fitted, text);
	}
	if (fits_terminal || mark) {
		text = buffer_span(&writer->fitted);
		width = text_width(text);
	}
	size_t padding = column->width - MIN(indent + width, column->width);
	writer->owed += indent + (column->left ? 0 : padding);
	if (text.size) {
		buffer_repeat(writer->out, ' ', writer->owed);
		text_put_toned(writer->out, text, cell->tone, writer->terminal.colour);
		writer->owed = 0;
	}
	writer->owed += (column->left ? padding : 0) + GAP;
}

static void put_line(struct writer *writer, const struct grid_row *row)
{
	writer->owed = 0;
	for (struct column *column = writer->columns; column < writer->columns + writer->count;
	     column++)
		if (column->width)
			put_padded(writer, column, &row->cells[column->spec->cell]);
	buffer_putc(writer->out, '\n');
}

static void put_titles(struct writer *writer)
{
	struct grid_row row;
	for (const struct grid_column *spec = writer->grid->text; spec->name; spec++)
		row.cells[spec->cell] = cell_toned(cell_word(spec->name), TONE_STRONG);
	put_line(writer, &row);
}

struct cprof_error *grid_put_text(const struct grid *grid, struct terminal terminal,
                                  struct buffer *out)
{
	if (!grid->rows)
		return NULL;
	CLEANUP(writer_deinit) struct writer writer = {.grid = grid, .terminal = terminal, .out = out};
	writer.indent_levels = terminal.columns ? terminal.columns / 8 + 1 : MAX_INDENT_LEVELS;
	for (; grid->text[writer.count].name; writer.count++)
		writer.columns[writer.count].spec = &grid->text[writer.count];

	struct grid_row row;
	for (size_t i = 0; i < grid->rows; i++) {
		grid_fill(grid, i, &row);
		measure_row(&writer, &row);
	}
	if (terminal.columns)
		fit(&writer);
	put_titles(&writer);
	for (size_t i = 0; i < grid->rows; i++) {
		grid_fill(grid, i, &row);
		if (row.starts_group && i)
			buffer_putc(out, '\n');
		put_line(&writer, &row);
	}
	for (size_t i = 0; i < writer.count; i++)
		TRY(buffer_error(&writer.columns[i].text));
	return buffer_error(&writer.fitted);
}
