/* Names for frames. Views and the writers of name-only formats see a sample as a list of rows,
 * where a row is whatever the user asked to tell apart: a function name, a line, a thread. Rows
 * are distinct by name, and each location is named once. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

enum row_kind {
	ROW_FUNCTION,
	ROW_LINE,
	ROW_FILE,
	ROW_DIR,
	ROW_MODULE,
	ROW_ADDRESS,
	/* With these, a sample has one row, which comes from its labels. */
	ROW_THREAD,
	ROW_PROCESS,
	ROW_LABEL,
	/* Only as a root: */
	ROW_COMM,
	ROW_NONE,
};

struct rows_options {
	enum row_kind by;
	const char *by_label;
	/* An added root row: ROW_NONE or a kind that comes from labels. ROW_COMM adds none to a sample
	 * that has no such label. ROW_FUNCTION, the zero value, is taken as ROW_NONE. */
	enum row_kind root;
	const char *root_label;
	/* As in stackcollapse-perf.pl: ids after the command, _[k] and _[j] after kernel and JIT
	 * frames, and addresses in frames that have no name. */
	bool pid, tid, kernel, jit, addrs;
	/* A thread or process that has a name goes by that alone, since ids differ between runs. */
	bool without_ids;
	/* A frame that holds nothing at all, as between the semicolons of "a;;b", has an empty name. */
	bool empty_names;
};

/* The first frame that got a row's name. All zero for a row that comes from labels. */
struct row {
	uint32_t location, function;
	int64_t line;
};

struct rows {
	const struct cprof_profile *profile;
	struct rows_options options;
	struct table names; /* by row id */
	VEC(struct row) rows;

	u32_vec first, ids;       /* location n has ids[first[n]] up to ids[first[n + 1]], leaf first */
	u32_vec by_labels, roots; /* by label set: a row or TABLE_NONE */
	u32_vec path;
};

/* Names the frames of every location that a sample uses. Release `rows` also on failure. */
MUST_CHECK struct cprof_error *rows_init(struct rows *rows, const struct cprof_profile *profile,
                                         const struct rows_options *options);
void rows_deinit(struct rows *rows);

static inline struct span rows_name(const struct rows *rows, uint32_t row)
{
	return table_get(&rows->names, row);
}

struct row_path {
	const uint32_t *rows; /* leaf first; the added root, if any, is last */
	size_t len;
};

/* The rows of a location's frames: one for each line, or one if it has none. Not for kinds that
 * come from labels. */
static inline struct row_path rows_of_location(const struct rows *rows, uint32_t location)
{
	const uint32_t *first = &rows->first.items[location];
	return (struct row_path){rows->ids.items + first[0], first[1] - first[0]};
}

/* A sample's rows, valid until the next call. */
struct row_path rows_of_sample(struct rows *rows, const struct sample *sample);
