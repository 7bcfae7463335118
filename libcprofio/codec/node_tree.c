#include "codec/node_tree.h"

#include "base/limits.h"

void node_tree_deinit(struct node_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->path);
}

static struct cprof_error *too_many_frames(void)
{
	return error_new(CPROF_ERR_LIMIT, "the stacks of the call tree pass the limit of %llu frames",
	                 (unsigned long long)LIMIT_EXPANDED_FRAMES);
}

struct cprof_error *node_tree_add(struct node_tree *tree, uint32_t parent, uint32_t location)
{
	if (tree->nodes.len >= LIMIT_EXPANDED_FRAMES)
		return too_many_frames();
	TRY_ALLOC(vec_push(&tree->nodes, (struct tree_node){parent, location, 0}));
	return NULL;
}

struct cprof_error *node_tree_stack(struct node_tree *tree, struct cprof_profile *profile,
                                    uint32_t node, uint32_t *ret)
{
	*ret = node == NO_NODE ? 0 : tree->nodes.items[node].stack;
	if (*ret || node == NO_NODE)
		return NULL;
	size_t steps = 0;
	tree->path.len = 0;
	for (uint32_t at = node; at != NO_NODE; at = tree->nodes.items[at].parent) {
		if (++steps > tree->nodes.len)
			return error_new(CPROF_ERR_CORRUPT, "a node of the call tree is its own ancestor");
		if (tree->nodes.items[at].location)
			TRY_ALLOC(vec_push(&tree->path, tree->nodes.items[at].location));
	}
	tree->expanded += steps;
	if (tree->expanded > LIMIT_EXPANDED_FRAMES)
		return too_many_frames();
	*ret = tree->nodes.items[node].stack =
	    profile_add_stack(profile, tree->path.items, tree->path.len);
	return profile_error(profile);
}
