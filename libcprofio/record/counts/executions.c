#include "record/counts/executions.h"

static uint32_t start_of(const struct run *run, uint32_t block)
{
	return run->vertex + 1 + 2 * block;
}

static uint32_t end_of(const struct run *run, uint32_t block)
{
	return start_of(run, block) + 1;
}

static struct cprof_error *add_function(struct executions *executions, struct run *run)
{
	struct flow *flow = &executions->flow;
	const struct routine *routine = run->routine;
	uint64_t *id = map_put(&executions->run_ids, routine->instructions.items[0]);
	TRY_ALLOC(id);
	*id = run - executions->runs.items;

	run->vertex = flow_add_vertices(flow, 1 + 2 * routine->blocks.len);
	run->first_edge = flow->edges.len;
	for (uint32_t block = 0; block < routine->blocks.len; block++)
		flow_add_edge(flow, start_of(run, block), end_of(run, block));
	run->first_exit = flow->edges.len;
	for (uint32_t block = 0; block < routine->blocks.len; block++)
		if (routine->blocks.items[block].end == BLOCK_LEAVES)
			flow_add_edge(flow, end_of(run, block), run->vertex);
	run->exits = flow->edges.len - run->first_exit;
	vec_each (edge, &routine->edges)
		flow_add_edge(flow, end_of(run, edge->from), start_of(run, edge->to));
	flow_add_edge(flow, run->vertex, start_of(run, 0));
	run->other_callers = flow_add_edge(flow, FLOW_OUTSIDE, run->vertex);
	return NULL;
}

static struct cprof_error *add_leak(struct executions *executions, const struct run *run,
                                    uint32_t id)
{
	const struct block *block = &run->routine->blocks.items[id];
	const uint64_t *callee_id = map_get(&executions->run_ids, block->callee);
	struct run *callee = callee_id ? &executions->runs.items[*callee_id] : NULL;
	uint32_t leak =
	    flow_add_edge(&executions->flow, end_of(run, id), callee ? callee->vertex : FLOW_OUTSIDE);
	if (callee) {
		struct known_call call = {leak, run - executions->runs.items, callee->last_call};
		callee->last_call = executions->calls.len;
		TRY_ALLOC(vec_push(&executions->calls, call));
	} else {
		TRY_ALLOC(vec_push(&executions->leaks[block->callee_kind], leak));
	}
	return NULL;
}

/* A block that no edge leads to is padding, an exception's landing pad, or dead. */
static struct cprof_error *add_irregular_edges(struct executions *executions, const struct run *run)
{
	for (uint32_t id = 0; id < run->routine->blocks.len; id++) {
		const struct block *block = &run->routine->blocks.items[id];
		if (block->end == BLOCK_CALLS)
			TRY(add_leak(executions, run, id));
		if (id && !block->has_way_in && !block->is_padding) {
			uint32_t edge = flow_add_edge(&executions->flow, FLOW_OUTSIDE, start_of(run, id));
			TRY_ALLOC(vec_push(&executions->side_entries, edge));
		}
	}
	return NULL;
}

static void measure(struct flow *flow, const struct run *run, const struct map *hits)
{
	for (uint32_t id = 0; id < run->routine->blocks.len; id++) {
		uint64_t hook = run->routine->blocks.items[id].hook;
		const uint64_t *count = map_get(hits, hook);
		if (hook)
			flow_measure(flow, run->first_edge + id, count ? (int64_t)*count : 0);
	}
}

static void assume_unused(struct flow *flow, const u32_vec *edges)
{
	vec_each (edge, edges)
		flow_assume_unused(flow, *edge);
}

static bool knows_its_returns(const struct flow *flow, struct run *run)
{
	for (; run->exits && flow->edges.items[run->first_exit].known; run->exits--)
		run->first_exit++;
	return !run->exits;
}

/* Takes the calls to a function to have returned, as far as its own returns allow, and then does
 * the same for its callers. Until `force`, that waits for those returns to be known. */
static struct cprof_error *settle_calls(struct executions *executions, uint32_t first, bool force)
{
	u32_vec *pending = &executions->pending;
	TRY_ALLOC(vec_push(pending, first));
	for (; pending->len; force = false) {
		struct run *run = &executions->runs.items[pending->items[--pending->len]];
		if (run->settled || (!force && !knows_its_returns(&executions->flow, run)))
			continue;
		run->settled = true;
		flow_assume_unused(&executions->flow, run->other_callers);
		for (uint32_t id = run->last_call; id; id = executions->calls.items[id].previous) {
			flow_assume_unused(&executions->flow, executions->calls.items[id].leak);
			TRY_ALLOC(vec_push(pending, executions->calls.items[id].caller));
		}
	}
	return NULL;
}

static struct cprof_error *settle_all_calls(struct executions *executions, bool force)
{
	for (uint32_t run = 0; run < executions->runs.len; run++)
		TRY(settle_calls(executions, run, force));
	return NULL;
}

static struct cprof_error *build_graph(struct executions *executions)
{
	flow_reset(&executions->flow);
	map_clear(&executions->run_ids);
	for (int kind = 0; kind < CALLEE_KINDS; kind++)
		executions->leaks[kind].len = 0;
	executions->side_entries.len = 0;
	TRY_ALLOC(vec_resize(&executions->calls, 1));
	vec_each (run, &executions->runs)
		TRY(add_function(executions, run));
	vec_each (run, &executions->runs)
		TRY(add_irregular_edges(executions, run));
	TRY_ALLOC(!executions->flow.failed);
	return NULL;
}

/* What the measurements leave open is settled by assumptions, the safest first. */
struct cprof_error *executions_solve(struct executions *executions, const struct map *hits)
{
	struct flow *flow = &executions->flow;
	TRY(build_graph(executions));
	vec_each (run, &executions->runs)
		measure(flow, run, hits);
	flow_infer(flow);
	assume_unused(flow, &executions->leaks[CALLEE_ORDINARY]);
	TRY(settle_all_calls(executions, false));
	assume_unused(flow, &executions->side_entries);
	assume_unused(flow, &executions->leaks[CALLEE_ODD]);
	TRY(settle_all_calls(executions, false));
	TRY(settle_all_calls(executions, true));
	assume_unused(flow, &executions->leaks[CALLEE_RESTARTS]);
	return NULL;
}

void executions_deinit(struct executions *executions)
{
	vec_free(&executions->runs);
	flow_deinit(&executions->flow);
	map_deinit(&executions->run_ids);
	vec_free(&executions->calls);
	for (int kind = 0; kind < CALLEE_KINDS; kind++)
		vec_free(&executions->leaks[kind]);
	vec_free(&executions->side_entries);
	vec_free(&executions->pending);
}
