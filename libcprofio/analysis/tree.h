/* The call tree. */
#pragma once

#include "analysis/subject.h"
#include "model/rows.h"

struct tree_node {
	struct tally self;  /* of the samples whose path ends here */
	struct tally total; /* of all that pass through, execution counts included */
	int64_t weight;     /* the sum of their magnitudes, the base's too, so that nothing cancels */
	uint32_t row;
	uint32_t branches; /* if not 0, the node has no row, and stands for this many small ones */
	uint32_t first_child, children;
};

/* Node 0 is the root, which has no row. A node's children lie side by side, and the one for small
 * branches is last. */
typedef VEC(struct tree_node) call_tree;

struct tree_options {
	bool inverted;     /* paths start from the leaves; an added root stays on top */
	bool by_name;      /* children are ordered by name, not by size */
	int64_t threshold; /* branches under this percentage of the root's weight are small */
};

/* Fills an empty tree. */
MUST_CHECK struct cprof_error *tree_build(call_tree *tree, const struct subject *subject,
                                          struct rows *rows, struct tree_options options);

/* The total to show for a node, in which a caller has none of its callees' execution counts. */
struct tally tree_total(const struct subject *subject, const struct tree_node *node, bool inverted);
