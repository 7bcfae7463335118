/* The self and total value of each source line of some functions. */
#pragma once

#include "analysis/flat.h"
#include "analysis/sites.h"
#include "base/pattern.h"

/* The part of a function that lies in one file. */
struct routine {
	uint32_t row, file;
	int64_t start_line, end_line; /* 0 if unknown */
	struct tally self, total;
	size_t first, count; /* its items of the listing's lines */
};

struct listing {
	struct sites sites;
	VEC(struct routine) routines; /* by the size of their totals */
	flat_table lines;             /* their rows are sites; a routine's are in order of line */
};

/* Fills a zeroed listing with the routines whose name or file matches, and that have a value. */
MUST_CHECK struct cprof_error *listing_build(struct listing *listing, const struct subject *subject,
                                             const struct rows_options *options,
                                             struct pattern *pattern);
void listing_deinit(struct listing *listing);
