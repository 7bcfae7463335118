/* A profile cut into slices of time. */
#pragma once

#include "analysis/cpu_use.h"
#include "analysis/subject.h"
#include "model/rows.h"

struct slice {
	int64_t start_ns, end_ns;
	bool measured; /* `use` is set */
	struct cpu_use use;
	struct tally tally;
	struct tally hottest; /* the largest self value of a row */
	uint32_t hottest_row; /* TABLE_NONE if there is none */
};

typedef VEC(struct slice) slice_list;

/* The slices are the recording's intervals or, where there are none, equal steps over the samples'
 * times. Neighbours are joined until there are at most `limit`, unless that is 0. */
MUST_CHECK struct cprof_error *timeline_build(slice_list *slices, const struct subject *subject,
                                              struct rows *rows, size_t limit);
