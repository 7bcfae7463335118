/* The control flow of a function's machine code.
 *
 * -fsanitize-coverage=trace-pc calls a hook in some basic blocks, and says neither where a block
 * ends nor which ones it has left out; clang leaves out all whose counts follow from the others. */
#pragma once

#include "record/counts/callees.h"

enum block_end {
	BLOCK_STAYS,  /* goes on only by its edges */
	BLOCK_LEAVES, /* may return, or jump out of the function */
	BLOCK_CALLS,  /* goes on by its edge, if it has one, as often as the callee returns */
};

/* Instructions that run equally often. A call ends a block, unless it is to the hook. */
struct block {
	uint32_t first, count; /* its instructions */
	enum block_end end;
	enum callee_kind callee_kind;
	uint64_t callee; /* the target of a direct call, or 0 */
	uint64_t hook;   /* the return address of its call to the hook, or 0 */
	bool has_way_in; /* some edge leads here */
	bool is_padding;
	bool jumps_to_next; /* ends in a jump to the very next instruction */
};

struct block_edge {
	uint32_t from, to;
};

struct routine {
	u64_vec instructions;     /* addresses, in order */
	VEC(struct block) blocks; /* in order; the first is the entry */
	VEC(struct block_edge) edges;
};

/* Fills in a zeroed routine. It stays empty if the code cannot be decoded. */
MUST_CHECK struct cprof_error *routine_read(struct routine *routine, const struct callees *callees,
                                            const struct symbol *function);
void routine_deinit(struct routine *routine);
