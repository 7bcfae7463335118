/* Turns the weights and event times of speedscope's threads into samples. Keys come in any order,
 * so numbers wait as text for their thread's unit, and samples wait for the frames. */
#pragma once

#include "codec/json.h"
#include "codec/node_tree.h"
#include "codec/time_range.h"

enum quantity { QUANTITY_COUNT, QUANTITY_FRACTIONS, QUANTITY_TIME, QUANTITY_SPACE, QUANTITIES };

struct waiting_sample {
	uint32_t node, labels;
	int64_t time, value;
	enum quantity quantity;
};

/* A zeroed one is empty. */
struct weights {
	/* Of the thread being read: */
	const struct file_unit *unit;
	u32_vec nodes;         /* its stacks, or the stack after each event; the caller adds them */
	struct buffer numbers; /* its weights, or the times of its events, with a space after each */
	u64_vec offsets;       /* of those numbers */

	VEC(struct waiting_sample) samples;
	struct time_range times;
	bool uses[QUANTITIES];
	enum quantity first_quantity;
};

void weights_deinit(struct weights *weights);

MUST_CHECK struct cprof_error *weights_set_unit(struct weights *weights, struct span name);
MUST_CHECK struct cprof_error *weights_add_number(struct weights *weights,
                                                  const struct json_value *value);

/* The thread must have a unit. What follows belongs to the next thread. */
MUST_CHECK struct cprof_error *weights_end_thread(struct weights *weights, uint32_t labels,
                                                  bool evented);

/* Gives the profile its value types and samples. */
MUST_CHECK struct cprof_error *weights_finish(struct weights *weights, struct node_tree *tree,
                                              struct cprof_profile *profile);
