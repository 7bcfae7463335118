/* A binary's functions by address, as far as they are known without DWARF. */
#pragma once

#include "base/arena.h"
#include "binary/elf_file.h"

struct symbol {
	uint64_t start, end;
	struct span name;
	bool is_local;
	bool is_open; /* it has no size, and `end` is only a bound */
};

typedef VEC(struct symbol) symbol_vec;

/* A zeroed table is unread. */
struct symbol_table {
	enum { SYMBOLS_UNREAD, SYMBOLS_DYNAMIC, SYMBOLS_GO, SYMBOLS_FULL } source;
	symbol_vec symbols; /* by start */
	struct arena names;
};

/* Does nothing if the table has been read. `debug` may be the binary itself. Names point into the
 * files. */
MUST_CHECK struct cprof_error *symbol_table_read(struct symbol_table *table,
                                                 const struct elf_file *binary,
                                                 const struct elf_file *debug);

/* The symbol that covers the address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

void symbol_table_deinit(struct symbol_table *table);
