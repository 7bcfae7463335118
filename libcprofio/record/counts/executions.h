/* How often each block ran in one process, from the counts of the blocks that have a hook.
 *
 * A call that did not return, as with exit, longjmp, an exception or a fatal signal, is flow that
 * leaks from its block. So that the lines after it are not counted, each function also has a vertex
 * at which its entries balance its returns and the leaks of the calls to it. */
#pragma once

#include "base/map.h"
#include "record/counts/flow.h"
#include "record/counts/routine.h"

/* A function that the process has run. */
struct run {
	const struct routine *routine;

	uint32_t vertex;        /* its own; then for each block one at its start and one at its end */
	uint32_t first_edge;    /* that of its first block; the others follow */
	uint32_t other_callers; /* the leak of the calls to it that are not known */
	uint32_t first_exit, exits;
	uint32_t last_call; /* to it, in `calls`; 0 for none */
	bool settled;
};

struct known_call {
	uint32_t leak, caller;
	uint32_t previous; /* to the same function */
};

/* Starts zeroed. */
struct executions {
	VEC(struct run) runs; /* filled in by the user, with only `routine` set */

	struct flow flow;
	struct map run_ids; /* by the function's address */
	VEC(struct known_call) calls;
	u32_vec leaks[CALLEE_KINDS]; /* edges, of the calls to functions that are not among the runs */
	u32_vec side_entries;        /* edges */
	u32_vec pending;             /* runs */
};

/* `hits` has the counts by the hook's return address. */
MUST_CHECK struct cprof_error *executions_solve(struct executions *executions,
                                                const struct map *hits);

/* 0 if it could not be inferred. */
static inline int64_t executions_of(const struct executions *executions, const struct run *run,
                                    uint32_t block)
{
	return MAX(executions->flow.edges.items[run->first_edge + block].count, 0);
}

void executions_deinit(struct executions *executions);
