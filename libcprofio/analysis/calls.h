/* Who calls whom. A sample counts once for a call, however often the call is in its stack. */
#pragma once

#include "analysis/flat.h"
#include "analysis/sites.h"
#include "base/pattern.h"

struct call {
	uint32_t caller, callee;
	struct tally tally;
	size_t sample; /* the last one that counted */
};

typedef VEC(struct call) call_list;

/* Every call, with a site for its caller and a row of sites->rows for its callee. The largest come
 * first. */
MUST_CHECK struct cprof_error *calls_by_site(call_list *calls, const struct subject *subject,
                                             struct sites *sites);

enum relation { RELATION_MATCH, RELATION_CALLER, RELATION_CALLEE };

struct neighbour {
	uint32_t match; /* an index into the matches */
	enum relation relation;
	uint32_t row;
	struct tally tally; /* of the call; for the match itself, its total */
	struct span name;   /* of the row, at hand for sorting */
};

struct neighbourhood {
	flat_table matches; /* by the size of their totals */
	/* For each match in turn: itself, its callers and its callees, the largest first. */
	VEC(struct neighbour) neighbours;
};

/* Fills a zeroed neighbourhood for the rows whose names match. */
MUST_CHECK struct cprof_error *neighbourhood_build(struct neighbourhood *ret,
                                                   const struct subject *subject, struct rows *rows,
                                                   struct pattern *pattern);
void neighbourhood_deinit(struct neighbourhood *neighbourhood);
