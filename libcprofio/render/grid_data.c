/* The part of grid.h that writes TSV and JSON. */
#include "render/grid.h"

static bool is_held(const struct grid *grid, const struct grid_column *column)
{
	return column->use != COLUMN_COMPARED || grid->compared;
}

/* The header for a NULL row. */
static void put_tsv_line(const struct grid *grid, const struct grid_row *row, struct buffer *out)
{
	for (const struct grid_column *column = grid->data; column->name; column++) {
		if (!is_held(grid, column))
			continue;
		if (column != grid->data)
			buffer_putc(out, '\t');
		if (row)
			cell_put_data(out, &row->cells[column->cell], FORMAT_TSV);
		else
			buffer_puts(out, column->name);
	}
	buffer_putc(out, '\n');
}

void grid_put_tsv(const struct grid *grid, struct buffer *out)
{
	put_tsv_line(grid, NULL, out);
	for (size_t i = 0; i < grid->rows; i++) {
		struct grid_row row;
		grid_fill(grid, i, &row);
		put_tsv_line(grid, &row, out);
	}
}

void grid_put_list(const struct grid *grid, struct document *document, const char *key)
{
	document_open_list(document, key);
	for (size_t i = 0; i < grid->rows; i++) {
		struct grid_row row;
		grid_fill(grid, i, &row);
		document_open_object(document, NULL);
		for (const struct grid_column *column = grid->data; column->name; column++)
			if (is_held(grid, column))
				document_put(document, column->name, row.cells[column->cell]);
		document_close(document);
	}
	document_close(document);
}
