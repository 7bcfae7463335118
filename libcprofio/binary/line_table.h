/* A unit's line table, row by row. libdwarf allocates every row of a table before it gives the
 * first, which alone takes longer than all the rest of symbolizing. */
#pragma once

#include "base/arena.h"
#include "binary/debug_info.h"

struct source_place {
	uint32_t file; /* a number in the table */
	uint32_t line, column;
};

struct line_row {
	uint64_t address;
	struct source_place place;
	bool ends_sequence; /* the address is the first past a run of code */
};

struct line_file {
	struct span name;
	uint64_t folder;
	struct span path; /* once it has been asked for */
};

typedef VEC(struct line_file) line_file_vec;

/* A zeroed table is empty. */
struct line_table {
	struct span comp_dir;
	line_file_vec folders, files;

	struct cursor program;
	struct span operand_counts; /* of the standard opcodes, from 1 on */
	uint8_t address_unit, line_range;
	int8_t line_base;
	struct line_row state;
};

/* Reads the header, and may reuse a table. A damaged table has no more rows. */
MUST_CHECK struct cprof_error *line_table_start(struct line_table *table,
                                                const struct debug_info *info, uint64_t offset,
                                                struct span comp_dir);

bool line_table_next(struct line_table *table, struct line_row *ret);

/* A file's whole path without "." and "..", kept in the arena; empty if there is no such file. */
MUST_CHECK struct cprof_error *line_table_path(struct line_table *table, uint32_t file,
                                               struct arena *arena, struct span *ret);

void line_table_deinit(struct line_table *table);
