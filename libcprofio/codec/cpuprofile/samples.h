/* What a V8 profile says of its nodes and samples, kept until all of it has been read. */
#pragma once

#include "base/map.h"
#include "codec/node_tree.h"
#include "codec/time_range.h"

/* What the tree's node of the same index lacks. */
struct v8_node {
	struct function function;
	int64_t hits;
	uint32_t first_position; /* plus one; the list shrinks as its ticks are used */
};

/* The samples that a node had on one line. */
struct v8_position {
	int64_t line, ticks;
	uint32_t next; /* plus one */
	uint32_t leaf; /* a twin of the node, at that line */
};

struct v8_timed_sample {
	int64_t time;
	size_t index; /* in leaf_ids */
};

struct v8_sum {
	int64_t count, time;
};

/* Start with only `profile` set. */
struct v8_samples {
	struct cprof_profile *profile;
	struct node_tree tree;
	VEC(struct v8_node) nodes;
	VEC(struct v8_position) positions;
	/* From an id to its node plus one. V8 counts from 1, so most need no hashing. */
	u64_vec small_ids;
	struct map other_ids;

	i64_vec leaf_ids;
	uint64_t offset; /* of that list in the file */
	VEC(struct v8_timed_sample) times;
	bool has_deltas; /* each of the times counts from the one before */
	struct time_range range;
	VEC(struct v8_sum) sums; /* by node of the tree: the samples whose times are not kept */
};

void v8_samples_deinit(struct v8_samples *samples);

MUST_CHECK struct cprof_error *v8_name_node(struct v8_samples *samples, uint32_t node, int64_t id);

/* `offset` is the place of the error for an unknown id. */
MUST_CHECK struct cprof_error *v8_find_node(const struct v8_samples *samples, int64_t id,
                                            uint64_t offset, uint32_t *ret);

/* Fills the profile, once every node has its parent. The first delta counts from `start`. */
MUST_CHECK struct cprof_error *v8_samples_finish(struct v8_samples *samples, int64_t start);
