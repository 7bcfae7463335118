/* Turns the name of a file, a folder or a list of names into file names, one at a time and in a
 * fixed order. Only the folders under way are held, so memory does not grow with a list. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "io/input.h"

#include <sys/stat.h>

/* A zeroed walk is ready. */
struct walk {
	const char *pending;
	const char *list_path;
	struct line_reader list;
	VEC(struct walk_folder) folders;
	struct buffer path;
	struct span left_out_name;
	struct stat left_out;
};

/* Keeps this file, or standard output for "-", out of folders. The path must outlive the walk. */
void walk_leave_out(struct walk *walk, const char *path);

/* Starts on a name, once the last one is finished. The path must outlive the walk. */
MUST_CHECK struct cprof_error *walk_start(struct walk *walk, const char *path, bool is_list);

/* The next file, valid until the next call, or NULL when there are no more. In folders, names are
 * sorted; dot files, *.old, special files and links to folders are left out. An error names what
 * could not be listed, and the walk can go on after it. */
MUST_CHECK struct cprof_error *walk_next(struct walk *walk, const char **ret);

void walk_deinit(struct walk *walk);
