/* The files that hold a binary's debug information. Nothing is fetched from a network. */
#pragma once

#include "binary/search.h"

/* Set the first three fields and zero the rest. */
struct debug_files {
	struct elf_file *binary;
	const char *path; /* where the binary was when it ran */
	struct debug_dirs *dirs;

	bool sought;
	struct elf_file *separate;   /* found by build id or debug link; may be NULL */
	struct elf_file *supplement; /* what dwz moved out; may be NULL */
	struct elf_file *package;    /* split units gathered in a .dwp; may be NULL */
	bool lacks_supplement;
	struct buffer trail; /* where a missing one of the first two was looked for */
};

/* Looks once, below `root`, which is "" or the root of another mount namespace. */
MUST_CHECK struct cprof_error *debug_files_seek(struct debug_files *files, const char *root);

/* The file that has DWARF, or else the one with the fuller symbol table. */
static inline struct elf_file *debug_files_best(const struct debug_files *files)
{
	return files->separate ? files->separate : files->binary;
}

/* See elf_file_is_intact. */
bool debug_files_are_intact(const struct debug_files *files);

/* Opens the .dwo file of a split unit, or gives NULL. Several threads may do so at once. */
MUST_CHECK struct cprof_error *debug_files_open_split(const struct debug_files *files,
                                                      const char *comp_dir, const char *name,
                                                      struct elf_file **ret);

/* Leaves the binary open. */
void debug_files_deinit(struct debug_files *files);
