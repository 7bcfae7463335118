/* Gives frames to the locations of a profile that are only addresses. */
#pragma once

#include "binary/module.h"
#include "model/profile.h"

/* Set the first three fields and zero the rest. One symbolizer serves one profile. */
struct symbolizer {
	/* A mapping's module is found by its build_id and file. NULL stands for a set of the
	 * symbolizer's own, without debug folders. */
	struct module_set *modules;
	unsigned jobs;  /* as in base/parallel.h */
	bool end_lines; /* also find each function's end_line, which takes longer */

	struct module_set *own_modules;
	size_t locations_done;
	VEC(bool) claimed; /* by mapping: its flags were set here */
};

/* Symbolizes, in place, the locations without lines in mappings without flags, and sets those
 * mappings' flags and notes. If the set has debug folders, it also redoes mappings that have a
 * build id but no line numbers. A later call does the locations that have been added since. Names
 * stay mangled, with `name` equal to `system_name`: see binary/demangle.h. A binary that is
 * missing, damaged or not the one that was profiled is no error; the note says so. Mappings that
 * name no file, such as the kernel's or a JIT's, are left alone. */
MUST_CHECK struct cprof_error *symbolizer_run(struct symbolizer *symbolizer,
                                              struct cprof_profile *profile);

void symbolizer_deinit(struct symbolizer *symbolizer);
