#include "record/counts/flow.h"

void flow_reset(struct flow *flow)
{
	flow->vertices.len = flow->edges.len = 0;
	flow_add_vertices(flow, 1);
}

void flow_deinit(struct flow *flow)
{
	vec_free(&flow->vertices);
	vec_free(&flow->edges);
}

uint32_t flow_add_vertices(struct flow *flow, size_t count)
{
	size_t first = flow->vertices.len;
	flow->failed |= !vec_resize(&flow->vertices, first + count);
	return first;
}

static void change_end(struct flow_vertex *vertex, uint32_t edge, int unknown, uint64_t surplus)
{
	vertex->unknown += unknown;
	vertex->unknown_xor ^= edge;
	vertex->surplus += surplus;
}

uint32_t flow_add_edge(struct flow *flow, uint32_t from, uint32_t to)
{
	uint32_t edge = flow->edges.len;
	flow->failed = flow->failed || !vec_push(&flow->edges, (struct flow_edge){from, to});
	if (!flow->failed) {
		change_end(&flow->vertices.items[from], edge, 1, 0);
		change_end(&flow->vertices.items[to], edge, 1, 0);
	}
	return edge;
}

void flow_measure(struct flow *flow, uint32_t id, int64_t count)
{
	struct flow_edge *edge = &flow->edges.items[id];
	if (edge->known)
		return;
	edge->known = true;
	edge->count = count;
	change_end(&flow->vertices.items[edge->from], id, -1, -(uint64_t)count);
	change_end(&flow->vertices.items[edge->to], id, -1, count);
}

/* Balancing a vertex by its last unknown edge changes only the vertex at the other end. */
static void infer_from(struct flow *flow, uint32_t at)
{
	while (at != FLOW_OUTSIDE && flow->vertices.items[at].unknown == 1) {
		const struct flow_vertex *vertex = &flow->vertices.items[at];
		const struct flow_edge *edge = &flow->edges.items[vertex->unknown_xor];
		bool leaves = edge->from == at;
		flow_measure(flow, vertex->unknown_xor, leaves ? vertex->surplus : -vertex->surplus);
		at = leaves ? edge->to : edge->from;
	}
}

void flow_infer(struct flow *flow)
{
	for (uint32_t at = 0; at < flow->vertices.len; at++)
		infer_from(flow, at);
}

void flow_assume_unused(struct flow *flow, uint32_t edge)
{
	flow_measure(flow, edge, 0);
	infer_from(flow, flow->edges.items[edge].from);
	infer_from(flow, flow->edges.items[edge].to);
}
