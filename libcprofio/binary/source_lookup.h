/* The source frames of many addresses in one binary. Only the units that hold an address are read,
 * side by side. */
#pragma once

#include "binary/debug_files.h"
#include "binary/unit_frames.h"

/* Set the first four fields and zero the rest. */
struct source_lookup {
	const struct debug_files *files;
	unsigned jobs;
	bool end_lines;
	VEC(struct source_query) queries; /* by address; their frames last as long as the lookup */

	struct span missing_split; /* the name of a .dwo file that was missing or stale, if any */

	struct debug_info main, supplement, package;
	VEC(struct unit_task) tasks;
	VEC(struct source_query *) by_unit;
	VEC(struct lookup_worker) workers;
};

MUST_CHECK struct cprof_error *source_lookup_run(struct source_lookup *lookup);
void source_lookup_deinit(struct source_lookup *lookup);
