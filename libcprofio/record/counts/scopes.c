/* Scope timers: a sample for each path of each thread, with its entries and its self time. */
#include "base/clock.h"
#include "base/limits.h"
#include "record/counts/harvest.h"

/* A scope below this many others is shown directly under the last of them. Every level is a stack
 * of its own, so a deep recursion would take quadratic space. */
enum { MAX_OUTER_SCOPES = 4096 };

/* Paths are shared by all threads. Path 0 is the empty one. */
struct path {
	uint32_t parent, location, depth;
	uint32_t stack;
};

/* A thread, or one of its scopes. */
struct node {
	uint32_t labels, path;
	int64_t end; /* of the scopes left open, on their clock */
	int64_t entries, self;
};

struct forest {
	struct harvest *harvest;
	int64_t now; /* on CLOCK_MONOTONIC */
	VEC(struct node) nodes;
	struct map node_ids; /* by cell */
	VEC(struct path) paths;
	struct map path_ids; /* by parent and location */
	u32_vec frames;
	uint64_t expanded_frames;
};

static void forest_deinit(struct forest *forest)
{
	vec_free(&forest->nodes);
	map_deinit(&forest->node_ids);
	vec_free(&forest->paths);
	map_deinit(&forest->path_ids);
	vec_free(&forest->frames);
}

static struct cprof_error *add_node(struct forest *forest, uint32_t cell, struct node node)
{
	uint64_t *id = map_put(&forest->node_ids, cell);
	TRY_ALLOC(id && vec_push(&forest->nodes, node));
	*id = forest->nodes.len - 1;
	return NULL;
}

static struct cprof_error *add_path(struct forest *forest, uint32_t parent, uint32_t location)
{
	struct path path = {parent, location, forest->paths.items[parent].depth + 1};
	if ((forest->expanded_frames += path.depth) > LIMIT_EXPANDED_FRAMES)
		return error_new(CPROF_ERR_LIMIT, "the scopes have too many paths that are too deep");
	forest->frames.len = 0;
	for (const struct path *at = &path; at->depth; at = &forest->paths.items[at->parent])
		TRY_ALLOC(vec_push(&forest->frames, at->location));
	path.stack = profile_add_stack(forest->harvest->profile, forest->frames.items, path.depth);
	TRY_ALLOC(vec_push(&forest->paths, path));
	return NULL;
}

static struct cprof_error *find_path(struct forest *forest, uint32_t parent, uint32_t location,
                                     uint32_t *ret)
{
	if (forest->paths.items[parent].depth > MAX_OUTER_SCOPES)
		parent = forest->paths.items[parent].parent;
	uint64_t *id = map_put(&forest->path_ids, map_pair(parent, location));
	TRY_ALLOC(id);
	if (!*id) {
		TRY(add_path(forest, parent, location));
		*id = forest->paths.len - 1;
	}
	*ret = *id;
	return NULL;
}

static bool is_plausible_time(int64_t ns)
{
	return magnitude(ns) < INT64_MAX / 4;
}

static struct cprof_error *add_thread(struct forest *forest, uint32_t number,
                                      const struct cell *thread)
{
	struct harvest *harvest = forest->harvest;
	struct cell process;
	if (!harvest_cell(harvest, thread->owner, CELL_PROCESS, &process) ||
	    !is_plausible_time(process.process.clock)) {
		harvest->damaged_cells++;
		return NULL;
	}
	struct task task = {task_name(process.process.comm), task_name(thread->thread.name),
	                    process.process.pid, thread->thread.tid};
	const uint64_t *died = map_get(&harvest->thread_ends, number);
	int64_t end = collected_time(process.process.clock, died ? (int64_t)*died : forest->now);
	return add_node(forest, number,
	                (struct node){.labels = profile_add_task(harvest->profile, task), .end = end});
}

static struct cprof_error *add_scope(struct forest *forest, uint32_t number,
                                     const struct scope_cell *scope)
{
	struct harvest *harvest = forest->harvest;
	const uint64_t *parent_id = map_get(&forest->node_ids, scope->key.parent);
	struct cell site;
	if (!parent_id || !harvest_cell(harvest, scope->site, CELL_SITE, &site) ||
	    scope->entries > INT64_MAX || !is_plausible_time(scope->time)) {
		harvest->damaged_cells++;
		return NULL;
	}
	struct node *parent = &forest->nodes.items[*parent_id], node = *parent;
	node.entries = (int64_t)scope->entries;
	node.self = scope->time < 0 ? MAX(scope->time + node.end, 0) : scope->time;
	parent->self = MAX(parent->self - node.self, 0);

	struct function function = {.name = harvest_text(harvest, scope->name ?: site.site.name),
	                            .file = harvest_text(harvest, site.site.file),
	                            .start_line = site.site.line};
	TRY(find_path(forest, node.path, profile_add_frame(harvest->profile, function, site.site.line),
	              &node.path));
	return add_node(forest, number, node);
}

struct cprof_error *harvest_scopes(struct harvest *harvest)
{
	CLEANUP(forest_deinit) struct forest forest = {harvest, clock_ns(CLOCK_MONOTONIC)};
	TRY_ALLOC(vec_resize(&forest.paths, 1));
	struct cell cell;
	for (uint32_t number = 1; number < harvest->cells_seen; number++) {
		if (harvest_cell(harvest, number, CELL_THREAD, &cell))
			TRY(add_thread(&forest, number, &cell));
		else if (harvest_cell(harvest, number, CELL_SCOPE, &cell))
			TRY(add_scope(&forest, number, &cell.scope));
	}
	vec_each (node, &forest.nodes) {
		if (!node->path)
			continue;
		struct sample sample = {forest.paths.items[node->path].stack, node->labels};
		TRY(harvest_add(harvest, sample, MEASURE_ENTRIES, node->entries));
		TRY(harvest_add(harvest, sample, MEASURE_WALL, node->self));
	}
	return NULL;
}
