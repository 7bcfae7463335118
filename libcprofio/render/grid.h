/* The one table writer. A view fills in the cells of a row when asked, and names the cells that
 * TSV and JSON hold and those that people see. */
#pragma once

#include "render/document.h"

enum { GRID_CELLS = 20 };

struct grid_row {
	struct cell cells[GRID_CELLS];
	bool starts_group; /* people see an empty line above it */
	char scratch[32];  /* for text that a cell makes up */
};

/* Lists of columns end with a zeroed one. */
struct grid_column {
	const char *name; /* the key in data, or the title for people */
	unsigned cell;
	enum {
		COLUMN_ALWAYS,
		COLUMN_COMPARED, /* in data: left out unless there is a base */
		COLUMN_SPARE,    /* for people: left out where a terminal is too narrow */
		COLUMN_ATTACHED, /* for people: left out together with the one before */
	} use;
};

struct grid {
	const struct grid_column *data, *text;
	/* The row starts empty. This may be called more than once for an index. */
	void (*fill)(const void *context, size_t index, struct grid_row *row);
	const void *context;
	size_t rows;
	bool compared;
};

struct terminal {
	size_t columns; /* 0 where the output is no terminal */
	bool colour;
};

/* Aligned columns under their titles. A column with nothing in it is left out. */
MUST_CHECK struct cprof_error *grid_put_text(const struct grid *grid, struct terminal terminal,
                                             struct buffer *out);

void grid_put_tsv(const struct grid *grid, struct buffer *out);

/* A list of objects. */
void grid_put_list(const struct grid *grid, struct document *document, const char *key);

static inline void grid_fill(const struct grid *grid, size_t index, struct grid_row *row)
{
	memset(row, 0, sizeof(*row));
	grid->fill(grid->context, index, row);
}
