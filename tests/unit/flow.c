#include "record/counts/flow.h"
#include "support/check.h"

enum { VERTICES = 40, EDGES = 120 };

/* Walks at random from the outside and back. The edges left unmeasured form a tree. */
Test(flow, infers_the_counts_of_a_random_walk)
{
	CLEANUP(flow_deinit) struct flow flow = {0};
	for (uint64_t seed = 0; seed < 50; seed++) {
		uint64_t random = seed;
		flow_reset(&flow);
		flow_add_vertices(&flow, VERTICES - 1);
		for (uint32_t vertex = 1; vertex < VERTICES; vertex++)
			flow_add_edge(&flow, vertex, random_below(&random, vertex));
		flow_add_edge(&flow, FLOW_OUTSIDE, VERTICES - 1);
		while (flow.edges.len < EDGES)
			flow_add_edge(&flow, random_below(&random, VERTICES), random_below(&random, VERTICES));

		int64_t counts[EDGES] = {0};
		for (uint32_t at = FLOW_OUTSIDE, tries = 0; tries < 100000 || at != FLOW_OUTSIDE; tries++) {
			uint32_t edge = random_below(&random, EDGES);
			if (flow.edges.items[edge].from == at) {
				counts[edge]++;
				at = flow.edges.items[edge].to;
			}
		}
		for (uint32_t edge = VERTICES - 1; edge < EDGES; edge++)
			flow_measure(&flow, edge, counts[edge]);
		flow_infer(&flow);
		for (uint32_t edge = 0; edge < EDGES; edge++)
			cr_assert(flow.edges.items[edge].known && flow.edges.items[edge].count == counts[edge]);
	}
}

Test(flow, an_assumption_settles_only_what_is_open)
{
	CLEANUP(flow_deinit) struct flow flow = {0};
	flow_reset(&flow);
	uint32_t fork = flow_add_vertices(&flow, 1);
	uint32_t in = flow_add_edge(&flow, FLOW_OUTSIDE, fork);
	uint32_t left = flow_add_edge(&flow, fork, FLOW_OUTSIDE),
	         right = flow_add_edge(&flow, fork, FLOW_OUTSIDE);
	flow_measure(&flow, in, 7);
	flow_infer(&flow);
	cr_expect(!flow.edges.items[left].known && !flow.edges.items[right].known);
	flow_assume_unused(&flow, left);
	flow_assume_unused(&flow, right);
	cr_expect_eq(flow.edges.items[left].count, 0);
	cr_expect_eq(flow.edges.items[right].count, 7);
}
