/* The tree grows from the top: a node deals its samples out to its children by their next row.
 * That needs no hashing, and nothing below a small branch is ever looked at. */
#include "analysis/tree.h"

#define NO_WALKER UINT32_MAX

/* A sample on its way down. */
struct walker {
	const uint32_t *at, *end; /* the rest of its path */
	struct tally tally;
	uint32_t next; /* in its node's list */
};

/* A node whose children are yet to be made, with its list of walkers. */
struct bud {
	struct tree_node node;
	uint32_t walkers;
	bool has_children;
};

struct pending {
	uint32_t node, walkers;
};

struct builder {
	call_tree *tree;
	struct rows *rows;
	struct tree_options options;
	struct arena paths;
	VEC(struct walker) walkers;
	VEC(struct pending) pending;
	VEC(struct bud) buds; /* the children of the node being split */
	u32_vec bud_of_row;   /* plus one */
};

static void builder_deinit(struct builder *builder)
{
	arena_deinit(&builder->paths);
	vec_free(&builder->walkers);
	vec_free(&builder->pending);
	vec_free(&builder->buds);
	vec_free(&builder->bud_of_row);
}

static void add_to_total(struct tree_node *node, struct tally tally)
{
	tally_add(&node->total, tally);
	node->weight += (int64_t)(magnitude(tally.after) + magnitude(tally.before));
}

static struct cprof_error *add_walker(struct builder *builder, const struct sample *sample,
                                      struct tally tally)
{
	struct row_path path = rows_of_sample(builder->rows, sample);
	uint32_t *steps = arena_alloc(&builder->paths, path.len * sizeof(*steps));
	struct walker walker = {steps, steps + path.len, tally, (uint32_t)builder->walkers.len - 1};
	TRY_ALLOC(steps && vec_push(&builder->walkers, walker));
	size_t reversed = builder->options.inverted
	                      ? builder->rows->roots.items[sample->labels] != TABLE_NONE
	                      : path.len;
	for (size_t i = 0; i < reversed; i++)
		steps[i] = path.rows[path.len - 1 - i];
	memcpy(steps + reversed, path.rows, (path.len - reversed) * sizeof(*steps));
	add_to_total(&builder->tree->items[0], tally);
	return NULL;
}

/* Sums the walkers that end at the node, and moves each of the others to a bud. */
static void deal(struct builder *builder, struct pending pending)
{
	builder->buds.len = 0;
	for (uint32_t id = pending.walkers, next; id != NO_WALKER; id = next) {
		struct walker *walker = &builder->walkers.items[id];
		next = walker->next;
		if (walker->at == walker->end) {
			tally_add(&builder->tree->items[pending.node].self, walker->tally);
			continue;
		}
		uint32_t row = *walker->at++, *slot = &builder->bud_of_row.items[row];
		if (!*slot) {
			builder->buds.items[builder->buds.len] = (struct bud){{.row = row}, NO_WALKER};
			*slot = ++builder->buds.len;
		}
		struct bud *bud = &builder->buds.items[*slot - 1];
		add_to_total(&bud->node, walker->tally);
		bud->has_children |= walker->at != walker->end;
		walker->next = bud->walkers;
		bud->walkers = id;
	}
	vec_each (bud, &builder->buds)
		builder->bud_of_row.items[bud->node.row] = 0;
}

static bool is_small(const struct builder *builder, const struct bud *bud)
{
	return percent_compare(bud->node.weight, builder->tree->items[0].weight,
	                       builder->options.threshold) < 0;
}

/* Takes the small buds out and returns their sum. A lone small leaf takes no more room than a sum
 * would, so it stays. */
static struct tree_node take_small(struct builder *builder)
{
	struct tree_node rest = {0};
	struct bud last_small = {0};
	size_t kept = 0;
	vec_each (bud, &builder->buds) {
		if (!is_small(builder, bud)) {
			builder->buds.items[kept++] = *bud;
			continue;
		}
		last_small = *bud;
		tally_add(&rest.total, bud->node.total);
		rest.weight += bud->node.weight;
		rest.branches++;
	}
	if (rest.branches == 1 && !last_small.has_children) {
		builder->buds.items[kept++] = last_small;
		rest.branches = 0;
	}
	builder->buds.len = kept;
	return rest;
}

static int compare_buds(const void *first, const void *second, void *context)
{
	const struct builder *builder = context;
	const struct tree_node *a = &((const struct bud *)first)->node;
	const struct tree_node *b = &((const struct bud *)second)->node;
	int order = tally_compare(a->total, b->total) ?: COMPARE(b->weight, a->weight);
	if (order && !builder->options.by_name)
		return order;
	return span_compare(rows_name(builder->rows, a->row), rows_name(builder->rows, b->row));
}

static struct cprof_error *split(struct builder *builder, struct pending pending)
{
	call_tree *tree = builder->tree;
	deal(builder, pending);
	struct tree_node rest = take_small(builder);
	vec_sort_with(&builder->buds, compare_buds, builder);
	size_t first = tree->len;
	vec_each (bud, &builder->buds)
		TRY_ALLOC(vec_push(&builder->pending, (struct pending){tree->len, bud->walkers}) &&
		          vec_push(tree, bud->node));
	TRY_ALLOC(!rest.branches || vec_push(tree, rest));
	tree->items[pending.node].first_child = first;
	tree->items[pending.node].children = tree->len - first;
	return NULL;
}

struct cprof_error *tree_build(call_tree *tree, const struct subject *subject, struct rows *rows,
                               struct tree_options options)
{
	CLEANUP(builder_deinit) struct builder builder = {tree, rows, options};
	const struct cprof_profile *profile = subject->profile;
	TRY_ALLOC(vec_resize(tree, 1) && vec_reserve(&builder.walkers, profile->samples.len) &&
	          vec_reserve(&builder.buds, rows->rows.len) &&
	          vec_resize(&builder.bud_of_row, rows->rows.len));
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct tally tally = tally_of_sample(subject, i);
		if (!tally_is_empty(tally))
			TRY(add_walker(&builder, &profile->samples.items[i], tally));
	}
	TRY(split(&builder, (struct pending){0, (uint32_t)builder.walkers.len - 1}));
	while (builder.pending.len)
		TRY(split(&builder, builder.pending.items[--builder.pending.len]));
	return NULL;
}

struct tally tree_total(const struct subject *subject, const struct tree_node *node, bool inverted)
{
	if (inverted || node->branches)
		return node->total;
	struct tally total = subject->value_stays ? node->self : node->total;
	total.count = subject->count_stays ? node->self.count : node->total.count;
	return total;
}
