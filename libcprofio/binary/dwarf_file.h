/* Opens libdwarf on sections that are in memory already, so that threads share them and each is
 * decompressed once. This is also where the differences between libdwarf's versions end. */
#pragma once

#include "binary/elf_file.h"

#include <dwarf.h>
#include <libdwarf.h>

/* Releases up to 20210528 had dates for numbers, and another interface. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a dwarf_access;
#else
typedef Dwarf_Obj_Access_Interface dwarf_access;
#define dwarf_dealloc_fde_cie_list dwarf_fde_cie_list_dealloc
#endif

enum { DWARF_MAX_SECTIONS = 8 };

struct dwarf_section {
	const char *name;
	struct span bytes;
	uint64_t address;
};

/* Zero it and add sections. It must not move once it is open. One thread at a time. */
struct dwarf_file {
	struct dwarf_section sections[DWARF_MAX_SECTIONS];
	size_t section_count;
	const struct elf_file *elf;
	dwarf_access access;

	Dwarf_Debug debug; /* NULL if libdwarf refused the sections */
	Dwarf_Error error; /* for each call to fill in; released with the file */
};

/* Leaves out an empty section. */
void dwarf_file_add(struct dwarf_file *file, struct dwarf_section section);

/* `elf` gives the byte order and the word size. */
MUST_CHECK struct cprof_error *dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
                                               bool is_split);

/* Damage only means less information, but a call that failed for lack of memory since errno was
 * cleared makes this an error. */
MUST_CHECK struct cprof_error *dwarf_file_error(const struct dwarf_file *file);

void dwarf_file_close(struct dwarf_file *file);

/* The register numbers that have a special meaning in a frame table's row. */
enum { DWARF_UNDEFINED = 12288, DWARF_SAME_VALUE, DWARF_CFA };

/* The offset, and the expression, in an entry of such a row. */
int64_t dwarf_entry_offset(const Dwarf_Regtable_Entry3 *entry);
struct span dwarf_entry_expression(const Dwarf_Regtable_Entry3 *entry);
