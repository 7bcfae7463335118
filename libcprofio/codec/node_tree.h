/* For formats that hold a tree of calls instead of stacks. A zeroed tree is empty. */
#pragma once

#include "model/profile.h"

#define NO_NODE UINT32_MAX

struct tree_node {
	uint32_t parent;   /* or NO_NODE */
	uint32_t location; /* 0 for a node that is no frame */
	uint32_t stack;    /* 0 until it is needed */
};

struct node_tree {
	VEC(struct tree_node) nodes;
	u32_vec path;
	uint64_t expanded; /* frames, in all the stacks made so far */
};

void node_tree_deinit(struct node_tree *tree);

/* The new node's id is the earlier length of `nodes`. */
MUST_CHECK struct cprof_error *node_tree_add(struct node_tree *tree, uint32_t parent,
                                             uint32_t location);

/* The stack whose leaf is this node, which is empty for NO_NODE. */
MUST_CHECK struct cprof_error *node_tree_stack(struct node_tree *tree,
                                               struct cprof_profile *profile, uint32_t node,
                                               uint32_t *ret);
