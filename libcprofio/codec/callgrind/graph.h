/* A profile as callgrind sees it: the cost of each line of each function, and of each call from it.
 *
 * Viewers take a function's inclusive cost to be the sum of the calls to it. So that this is exact,
 * a sample goes only to a function's outermost call, and if a function is called in some stacks and
 * outermost in others, all stacks get one more root. */
#pragma once

#include "base/map.h"
#include "model/rows.h"

#define NO_CALLEE UINT32_MAX
/* The name of the added root, which is function 0. */
#define ADDED_ROOT_ROW UINT32_MAX

struct graph_function {
	uint32_t row;
	uint32_t file, object; /* strings of the profile */
};

struct graph_site {
	uint32_t function;
	uint32_t line;
};

struct graph {
	const struct cprof_profile *profile;
	struct rows rows;
	struct table functions, sites;
	u32_vec start_lines; /* by function */
	/* From a site and a callee, or NO_CALLEE for the site's own cost, to the number of calls. */
	struct map arcs;
	i64_vec costs; /* for each arc, one for each value type */
};

/* Values must not be negative, and their totals must fit. Release `graph` also on failure. */
MUST_CHECK struct cprof_error *graph_init(struct graph *graph, const struct cprof_profile *profile);
void graph_deinit(struct graph *graph);

static inline const struct graph_function *graph_function(const struct graph *graph, uint32_t id)
{
	return graph->functions.entries.items[id].data;
}

static inline const struct graph_site *graph_site(const struct graph *graph, uint32_t id)
{
	return graph->sites.entries.items[id].data;
}
