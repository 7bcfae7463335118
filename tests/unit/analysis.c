/* The analyses take different routes to the same sums, so each checks the others. */
#include "analysis/calls.h"
#include "analysis/listing.h"
#include "analysis/tree.h"
#include "support/check.h"
#include "support/sketch.h"

enum { SEEDS = 20, SAMPLES = 200, CPU = 1 };

struct fixture {
	struct subject subject;
	struct rows rows;
	flat_table flat; /* by row */
	struct pattern *anything;
};

static void fixture_deinit(struct fixture *fixture)
{
	rows_deinit(&fixture->rows);
	vec_free(&fixture->flat);
	pattern_destroy(fixture->anything);
	profile_destroy(fixture->subject.profile);
}

/* Odd seeds have a base. */
static void fixture_init(struct fixture *fixture, uint64_t seed)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_PROFILE struct cprof_profile *base =
	    seed % 2 ? sketch(sketch_random(~seed, SAMPLES, &text)) : NULL;
	struct cprof_profile *profile = sketch(sketch_random(seed, SAMPLES, &text));
	assert_ok(
	    subject_prepare(&fixture->subject, profile, &(struct subject_options){CPU, base, "base"}));
	assert_ok(rows_init(&fixture->rows, profile, &(struct rows_options){0}));
	assert_ok(flat_sum(&fixture->flat, &fixture->subject, &fixture->rows));
	assert_ok(pattern_create(SPAN("."), false, &fixture->anything));
}

static void for_each_seed(void (*check)(struct fixture *fixture, uint64_t seed))
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(fixture_deinit) struct fixture fixture = {0};
		fixture_init(&fixture, seed);
		check(&fixture, seed);
	}
}

static void expect_same(struct tally a, struct tally b)
{
	cr_assert(a.after == b.after && a.before == b.before && a.count == b.count);
}

static void check_limit(struct fixture *fixture, uint64_t seed)
{
	AUTO_VEC flat_table all = {0};
	AUTO_VEC flat_table first = {0};
	assert_ok(flat_build(&all, &fixture->subject, &fixture->rows, 0));
	assert_ok(flat_build(&first, &fixture->subject, &fixture->rows, seed + 1));
	cr_assert_eq(first.len, all.len);
	for (size_t i = 0; i <= seed && i < all.len; i++)
		cr_assert_eq(first.items[i].row, all.items[i].row);
}

Test(analysis, a_limit_does_not_change_the_first_rows)
{
	for_each_seed(check_limit);
}

static void check_conservation(struct fixture *fixture, uint64_t seed)
{
	AUTO_VEC call_tree tree = {0};
	assert_ok(
	    tree_build(&tree, &fixture->subject, &fixture->rows,
	               (struct tree_options){seed % 3, .threshold = (int64_t)seed * ONE_PERCENT / 4}));
	vec_each (node, &tree) {
		struct tally sum = node->self;
		for (size_t i = 0; i < node->children; i++)
			tally_add(&sum, tree.items[node->first_child + i].total);
		expect_same(node->branches ? node->total : sum, node->total);
	}
	const struct subject *subject = &fixture->subject;
	expect_same(tree.items[0].total,
	            (struct tally){subject->input.kept, subject->base.kept, subject->count});
}

Test(analysis, a_node_is_its_self_and_its_children_at_any_threshold)
{
	for_each_seed(check_conservation);
}

static void check_inverted(struct fixture *fixture, UNUSED uint64_t seed)
{
	AUTO_VEC call_tree tree = {0};
	assert_ok(tree_build(&tree, &fixture->subject, &fixture->rows,
	                     (struct tree_options){.inverted = true}));
	cr_assert(tree.items[0].children);
	for (size_t i = 0; i < tree.items[0].children; i++) {
		const struct tree_node *leaf = &tree.items[tree.items[0].first_child + i];
		expect_same(leaf->total, fixture->flat.items[leaf->row].self);
	}
}

Test(analysis, the_tops_of_an_inverted_tree_are_self_values)
{
	for_each_seed(check_inverted);
}

static void check_listing(struct fixture *fixture, UNUSED uint64_t seed)
{
	CLEANUP(listing_deinit) struct listing listing = {0};
	assert_ok(
	    listing_build(&listing, &fixture->subject, &fixture->rows.options, fixture->anything));
	cr_assert_eq(listing.routines.len, fixture->flat.len);
	vec_each (routine, &listing.routines) {
		struct tally self = {0};
		for (size_t i = 0; i < routine->count; i++)
			tally_add(&self, listing.lines.items[routine->first + i].self);
		expect_same(self, fixture->flat.items[routine->row].self);
		expect_same(routine->total, fixture->flat.items[routine->row].total);
	}
}

Test(analysis, lines_add_up_to_their_function)
{
	for_each_seed(check_listing);
}

static struct tally slow_call_sum(struct fixture *fixture, uint32_t caller, uint32_t callee)
{
	struct tally sum = {0};
	const struct cprof_profile *profile = fixture->subject.profile;
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct row_path path = rows_of_sample(&fixture->rows, &profile->samples.items[i]);
		size_t at = 1;
		while (at < path.len && (path.rows[at] != caller || path.rows[at - 1] != callee))
			at++;
		if (at < path.len)
			tally_add(&sum, tally_of_sample(&fixture->subject, i));
	}
	return sum;
}

static void check_calls(struct fixture *fixture, UNUSED uint64_t seed)
{
	CLEANUP(neighbourhood_deinit) struct neighbourhood around = {0};
	assert_ok(neighbourhood_build(&around, &fixture->subject, &fixture->rows, fixture->anything));
	cr_assert_gt(around.neighbours.len, around.matches.len);
	vec_each (neighbour, &around.neighbours) {
		uint32_t match = around.matches.items[neighbour->match].row;
		if (neighbour->relation == RELATION_CALLER)
			expect_same(neighbour->tally, slow_call_sum(fixture, neighbour->row, match));
		else if (neighbour->relation == RELATION_CALLEE)
			expect_same(neighbour->tally, slow_call_sum(fixture, match, neighbour->row));
	}
}

Test(analysis, calls_equal_a_plain_search_of_the_stacks)
{
	for_each_seed(check_calls);
}
