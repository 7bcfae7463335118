/* Turns the lines of call chains into stacks. Most lines repeat, so each distinct one gets an id
 * and is parsed only when it is new. */
#pragma once

#include "base/buffer.h"
#include "io/input.h"
#include "model/profile.h"

struct chain_line {
	uint64_t address;
	uint32_t location; /* of a frame that stands alone; 0 until it is needed */
	uint32_t next;     /* the line that last followed this one, or TABLE_NONE */
	bool is_source, has_symbol, inlined;
};

/* Start with only `profile` and `java` set. */
struct chain {
	struct cprof_profile *profile;
	bool java;   /* the lines come from Java processes */
	u32_vec ids; /* of the lines of the sample being read */

	struct table texts;
	VEC(struct chain_line) lines;
	struct table groups; /* runs of ids that make one location: inlined frames, source lines */
	u32_vec group_locations;

	u32_vec locations;
	VEC(struct line) frames;
	struct buffer name;
};

void chain_deinit(struct chain *chain);

/* Adds a line that perf_parse_frame accepts or, with `is_source`, perf_parse_source. */
MUST_CHECK struct cprof_error *chain_add(struct chain *chain, struct span text, bool is_source);

/* Adds a line if it has been seen before, and tells whether it had. */
MUST_CHECK struct cprof_error *chain_add_known(struct chain *chain, struct span text, bool *ret);

/* A frame mostly has the caller that it had last time. Takes lines from the reader for as long as
 * that holds, at the cost of one comparison each. The chain must not be empty. */
void chain_add_expected(struct chain *chain, struct line_reader *reader);

/* Gives the stack of the lines that were added, and empties the chain. */
MUST_CHECK struct cprof_error *chain_finish(struct chain *chain, uint32_t *ret);
