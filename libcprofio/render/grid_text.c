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
};

struct writer {
	const struct grid *grid;
	struct terminal terminal;
	struct buffer *out;
	struct column columns[GRID_CELLS];
	size_t count;
	size_t indent_levels;
	size_t owed; /* spaces that are written only if something follows them */
	struct buffer whole, fitted;
};

static void writer_deinit(struct writer *writer)
{
	buffer_deinit(&writer->whole);
	buffer_deinit(&writer->fitted);
}

static struct span spell(struct writer *writer, const struct cell *cell)
{
	writer->whole.len = 0;
	cell_put_text(&writer->whole, cell);
	return buffer_span(&writer->whole);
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
		size_t width = text_width(spell(writer, cell));
		if (!width)
			continue;
		width += indent_of(writer, cell) + start_fitted(writer, cell);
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

static void put_padded(struct writer *writer, const struct column *column, const struct cell *cell)
{
	struct span text = spell(writer, cell);
	size_t indent = indent_of(writer, cell), mark = start_fitted(writer, cell);
	bool fits_terminal = writer->terminal.columns && column->shrinks;
	if (fits_terminal) {
		indent = MIN(indent, column->width / 2);
		size_t room = column->width - MIN(indent + mark, column->width);
		text_put_cut(&writer->fitted, text, room, cell->cut == CUT_NEVER ? CUT_END : cell->cut);
	} else if (mark) {
		buffer_put(&writer->fitted, text);
	}
	if (fits_terminal || mark)
		text = buffer_span(&writer->fitted);
	size_t padding = column->width - MIN(indent + text_width(text), column->width);
	writer->owed += indent + (column->left ? 0 : padding);
	if (text.size) {
		buffer_repeat(writer->out, ' ', writer->owed);
		text_put_toned(writer->out, text, cell->tone, writer->terminal.colour);
		writer->owed = 0;
	}
	writer->owed += (column->left ? padding : 0) + GAP;
}

/* The titles for a NULL row. */
static void put_line(struct writer *writer, const struct grid_row *row)
{
	writer->owed = 0;
	for (size_t i = 0; i < writer->count; i++) {
		const struct column *column = &writer->columns[i];
		struct cell title = cell_toned(cell_word(column->spec->name), TONE_STRONG);
		if (column->width)
			put_padded(writer, column, row ? &row->cells[column->spec->cell] : &title);
	}
	buffer_putc(writer->out, '\n');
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
	put_line(&writer, NULL);
	for (size_t i = 0; i < grid->rows; i++) {
		grid_fill(grid, i, &row);
		if (row.starts_group && i)
			buffer_putc(out, '\n');
		put_line(&writer, &row);
	}
	TRY_ALLOC(!writer.whole.failure && !writer.fitted.failure);
	return NULL;
}
