/* Infers how often each edge of a graph was taken from the edges that are known, by the rule that
 * as much leaves a vertex as enters it. The work is linear in the size of the graph. */
#pragma once

#include "base/vec.h"

/* The one vertex that need not balance. */
#define FLOW_OUTSIDE 0

struct flow_edge {
	uint32_t from, to;
	bool known;
	int64_t count; /* 0 until it is known; negative if the flow ran against the edge */
};

struct flow_vertex {
	uint32_t unknown;     /* how many of its edges are */
	uint32_t unknown_xor; /* of their ids, and so the id when one is left */
	uint64_t surplus;     /* known flow in, less known flow out; may wrap */
};

/* Starts zeroed. Add all vertices and edges before setting any. */
struct flow {
	VEC(struct flow_vertex) vertices;
	VEC(struct flow_edge) edges;
	bool failed; /* memory ran out while adding */
};

/* Empties the graph but for FLOW_OUTSIDE. */
void flow_reset(struct flow *flow);
void flow_deinit(struct flow *flow);

/* The id of the first of these new vertices. */
uint32_t flow_add_vertices(struct flow *flow, size_t count);
/* The edge's id. */
uint32_t flow_add_edge(struct flow *flow, uint32_t from, uint32_t to);

/* Gives an edge its count, unless it has one. Call flow_infer when the measurements are in. */
void flow_measure(struct flow *flow, uint32_t id, int64_t count);
void flow_infer(struct flow *flow);

/* Takes an edge that is still unknown to be unused, and infers what follows. */
void flow_assume_unused(struct flow *flow, uint32_t edge);
