/* Finds the function, and the inlined calls within it, that hold each of a unit's addresses. */
#pragma once

#include "base/map.h"
#include "binary/line_table.h"
#include "binary/ranges.h"

/* An address, and what has been found out about it. */
struct probe {
	uint64_t address;
	uint32_t scope;            /* the innermost, or 0 */
	struct source_place place; /* by the line table */
	bool has_place;
};

typedef VEC(struct probe) probe_vec;

/* The first of the sorted probes that is at or after an address. */
static inline size_t probes_from(const probe_vec *probes, uint64_t address)
{
	return LOWER_BOUND(probes->len, i, probes->items[i].address < address);
}

struct scope_function {
	struct span name; /* the linker's, where it is given */
	uint32_t start_line;
};

/* A function's body, or a copy of it inlined in another. */
struct scope {
	uint32_t function;
	uint32_t caller, outermost; /* scopes; there is no caller for the outermost */
	struct source_place call;
};

/* Zeroed, it is ready for use. Item 0 of both lists stands for none. */
struct scopes {
	VEC(struct scope) list;
	VEC(struct scope_function) functions;
	struct map function_at; /* by the offset of its entry */
	range_vec ranges;
};

/* Sets the scope of the probes, which are sorted, and forgets those of an earlier unit. */
MUST_CHECK struct cprof_error *scopes_find(struct scopes *scopes, const struct unit *unit,
                                           struct die root, probe_vec *probes);

void scopes_deinit(struct scopes *scopes);
