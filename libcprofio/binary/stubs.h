/* Names for x86-64 code that a symbol table leaves out but that a jump gives away. */
#pragma once

#include "binary/symbol_table.h"

/* Gives "NAME@plt" for each stub in the binary's procedure linkage tables, and NAME for the body
 * that a function of the vDSO only jumps to. New names are kept in the table, which is sorted. */
MUST_CHECK struct cprof_error *stubs_name(const struct elf_file *binary, struct symbol_table *table,
                                          symbol_vec *ret);

/* Gives each slot of the global offset table, with the name of what the dynamic linker puts there.
 */
MUST_CHECK struct cprof_error *stubs_name_slots(const struct elf_file *binary,
                                                const struct symbol_table *table, symbol_vec *ret);
