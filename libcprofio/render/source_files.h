/* The text of the source files that a profile names. Each is looked for once. */
#pragma once

#include "base/map.h"
#include "model/profile.h"

/* Set the first two fields and zero the rest. */
struct source_files {
	struct cprof_profile *profile;
	const text_vec *dirs;

	struct map known; /* from a path's string to an index plus one */
	VEC(struct source_text) texts;
	VEC(struct span) lines; /* of all the files */
	struct arena arena;
};

struct source_text {
	const char *found;   /* where, or NULL */
	size_t first, count; /* its items of `lines` */
};

/* Looks for each tail of the path in each folder, the longest first, and then for the path itself.
 * A file that is missing is no error, but a warning of the profile. */
MUST_CHECK struct cprof_error *source_files_get(struct source_files *files, uint32_t path,
                                                struct source_text *ret);

static inline bool source_has_line(struct source_text text, int64_t line)
{
	return line >= 1 && (uint64_t)line <= text.count;
}

/* A line that the file has, without its line end. */
static inline struct span source_line(const struct source_files *files, struct source_text text,
                                      int64_t line)
{
	return files->lines.items[text.first + line - 1];
}

void source_files_deinit(struct source_files *files);
