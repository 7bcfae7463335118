/* The DWARF sections of one file, and a thread's handle for reading their entries. */
#pragma once

#include "base/cursor.h"
#include "binary/dwarf_file.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_ABBREV,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_CU_INDEX,
	/* libdwarf does not get these: */
	DEBUG_LINE,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_SECTIONS,
};

struct debug_info {
	const struct elf_file *elf; /* NULL stands for a file with no sections */
	bool is_split;              /* a .dwo or a .dwp */
	struct span sections[DEBUG_SECTIONS];
	/* Lower addresses are what a linker leaves of functions that it discarded. */
	uint64_t code_start;
};

/* Fills in the rest from `elf` and `is_split`, decompressing on up to `jobs` threads. */
MUST_CHECK struct cprof_error *debug_info_load(struct debug_info *info, unsigned jobs);

/* A cursor at an offset in a section, which has failed if that is past the end. */
struct cursor debug_info_at(const struct debug_info *info, enum debug_section section,
                            uint64_t offset);

/* Zeroed, it is closed. */
struct debug_reader {
	const struct debug_info *info;
	struct dwarf_file file;
};

/* Does nothing to an open reader. */
MUST_CHECK struct cprof_error *debug_reader_open(struct debug_reader *reader,
                                                 const struct debug_info *info);
void debug_reader_close(struct debug_reader *reader);
