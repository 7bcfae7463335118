/* Looking through likely places for the one right ELF file. */
#pragma once

#include "base/arena.h"
#include "binary/elf_file.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* The folders that the user named. */
struct debug_dirs {
	text_vec paths; /* borrowed */
	bool listed;
	VEC(struct listed_file) files; /* those directly in the folders that have a build id */
	struct arena texts;
};

void debug_dirs_deinit(struct debug_dirs *dirs);

/* Set what is wanted and zero the rest. Once a file is found or memory has run out, further tries
 * do nothing. */
struct search {
	const char *id; /* as from elf_file_id; NULL or "" accepts any */
	/* May be NULL. Says what is wrong with a file of the right id, or gives NULL. */
	const char *(*object)(const struct search *search, const struct elf_file *file);
	const void *context;
	size_t copy_limit;    /* see elf_file_open */
	struct buffer *trail; /* may be NULL; gains each place that was tried in vain */

	struct elf_file *found;
	bool no_memory;
};

PRINTF_LIKE(2, 3) void search_try(struct search *search, const char *fmt, ...);
/* Takes over a file that is open already. */
void search_consider(struct search *search, struct elf_file *file);
/* Tries ROOT DIR/.build-id/xx/rest.debug. */
void search_try_build_id(struct search *search, const char *root, const char *dir);
/* Tries each folder by build id, then for `path` whole and by its last part, with and without
 * ".debug", and then for a file of any name. */
void search_try_dirs(struct search *search, struct debug_dirs *dirs, const char *path);

/* Hands over the file, or NULL if none was found. */
MUST_CHECK struct cprof_error *search_finish(struct search *search, struct elf_file **ret);

/* A path up to and including its last slash. */
static inline struct span path_folder(const char *path)
{
	return span_between(path, span_basename(span_of(path)).data);
}
