#include "analysis/calls.h"

#include "base/map.h"

static bool is_call(const void *calls, uint32_t id, const void *key)
{
	const struct call *a = &((const call_list *)calls)->items[id], *b = key;
	return a->caller == b->caller && a->callee == b->callee;
}

static struct cprof_error *add_call(call_list *calls, struct hash_index *index, struct call call)
{
	TRY_ALLOC(hash_reserve(index, calls->len + 1) && vec_reserve(calls, calls->len + 1));
	uint32_t hash = hash_u64(map_pair(call.caller, call.callee));
	struct hash_slot *slot = hash_find(index, hash, is_call, calls, &call);
	if (!slot->entry) {
		hash_fill(index, slot, hash, calls->len);
		calls->items[calls->len++] = call;
	}
	struct call *known = &calls->items[slot->entry - 1];
	if (known->sample != call.sample)
		tally_add(&known->tally, call.tally);
	known->sample = call.sample;
	return NULL;
}

/* The two paths describe the same frames. With `wanted`, a call needs a row that is not 0 there. */
static struct cprof_error *add_sample(call_list *calls, struct hash_index *index,
                                      const struct subject *subject, size_t sample,
                                      struct row_path callers, struct row_path callees,
                                      const uint32_t *wanted)
{
	struct tally tally = tally_of_sample(subject, sample);
	for (size_t i = 1; i < callers.len && !tally_is_empty(tally); i++) {
		struct call call = {callers.rows[i], callees.rows[i - 1], tally, sample};
		if (!wanted || wanted[call.caller] || wanted[call.callee])
			TRY(add_call(calls, index, call));
		tally = tally_for_callers(subject, tally);
	}
	return NULL;
}

static int compare_names(const struct rows *rows, uint32_t a, uint32_t b)
{
	return a == b ? 0 : span_compare(rows_name(rows, a), rows_name(rows, b));
}

static int compare_site_calls(const void *first, const void *second, void *context)
{
	const struct sites *sites = context;
	const struct call *a = first, *b = second;
	const struct site *from_a = sites_get(sites, a->caller), *from_b = sites_get(sites, b->caller);
	return tally_compare(a->tally, b->tally)
	           ?: compare_names(&sites->rows, from_a->row, from_b->row)
	           ?: COMPARE(from_a->line, from_b->line)
	           ?: compare_names(&sites->rows, a->callee, b->callee)
	           ?: COMPARE(a->caller, b->caller);
}

struct cprof_error *calls_by_site(call_list *calls, const struct subject *subject,
                                  struct sites *sites)
{
	CLEANUP(hash_deinit) struct hash_index index = {0};
	for (size_t i = 0; i < subject->profile->samples.len; i++) {
		const struct sample *sample = &subject->profile->samples.items[i];
		TRY(add_sample(calls, &index, subject, i, sites_of_sample(sites, sample),
		               rows_of_sample(&sites->rows, sample), NULL));
	}
	size_t kept = 0;
	vec_each (call, calls)
		if (tally_change(call->tally))
			calls->items[kept++] = *call;
	calls->len = kept;
	vec_sort_with(calls, compare_site_calls, sites);
	return NULL;
}

static int compare_matches(const void *first, const void *second, void *rows)
{
	const struct flat_row *a = first, *b = second;
	return tally_compare(a->total, b->total) ?: compare_names(rows, a->row, b->row);
}

static int compare_neighbours(const void *first, const void *second)
{
	const struct neighbour *a = first, *b = second;
	return COMPARE(a->relation, b->relation) ?: tally_compare(a->tally, b->tally) ?: span_compare(a->name, b->name);
}

/* Lists the matches, and sets each one's place among them, plus one, at its row. */
static struct cprof_error *find_matches(flat_table *matches, const struct subject *subject,
                                        struct rows *rows, struct pattern *pattern,
                                        uint32_t *places)
{
	TRY(flat_sum(matches, subject, rows));
	size_t kept = 0;
	vec_each (row, matches)
		if (pattern_matches(pattern, rows_name(rows, row->row)))
			matches->items[kept++] = *row;
	matches->len = kept;
	vec_sort_with(matches, compare_matches, rows);

	for (size_t i = 0; i < matches->len; i++)
		places[matches->items[i].row] = i + 1;
	return pattern_error(pattern);
}

/* Fills a match's part of the list from the back, so that its bound moves from its end to its
 * start. */
static void add_neighbour(struct neighbourhood *around, const struct rows *rows, size_t *bounds,
                          uint32_t place, struct neighbour neighbour)
{
	if (!place)
		return;
	neighbour.match = place - 1;
	neighbour.name = rows_name(rows, neighbour.row);
	around->neighbours.items[--bounds[place]] = neighbour;
}

/* Deals the calls out to their matches, so that only each one's few need sorting. */
static struct cprof_error *list_neighbours(struct neighbourhood *around, const struct rows *rows,
                                           const call_list *calls, const uint32_t *places)
{
	size_t count = around->matches.len;
	AUTO_FREE size_t *bounds = calloc(count + 2, sizeof(*bounds));
	TRY_ALLOC(bounds);
	vec_each (call, calls) {
		bounds[places[call->caller]]++;
		bounds[places[call->callee]]++;
	}
	bounds[0] = 0;
	for (size_t place = 1; place <= count; place++)
		bounds[place] += bounds[place - 1] + 1;
	bounds[count + 1] = bounds[count];
	TRY_ALLOC(vec_resize(&around->neighbours, bounds[count]));

	vec_each (call, calls) {
		add_neighbour(around, rows, bounds, places[call->callee],
		              (struct neighbour){0, RELATION_CALLER, call->caller, call->tally});
		add_neighbour(around, rows, bounds, places[call->caller],
		              (struct neighbour){0, RELATION_CALLEE, call->callee, call->tally});
	}
	for (size_t place = 1; place <= count; place++) {
		const struct flat_row *match = &around->matches.items[place - 1];
		add_neighbour(around, rows, bounds, place,
		              (struct neighbour){0, RELATION_MATCH, match->row, match->total});
	}
	for (size_t place = 1; place <= count; place++)
		qsort(around->neighbours.items + bounds[place] + 1, bounds[place + 1] - bounds[place] - 1,
		      sizeof(struct neighbour), compare_neighbours);
	return NULL;
}

struct cprof_error *neighbourhood_build(struct neighbourhood *ret, const struct subject *subject,
                                        struct rows *rows, struct pattern *pattern)
{
	AUTO_FREE uint32_t *places = calloc(rows->rows.len + 1, sizeof(*places));
	TRY_ALLOC(places);
	TRY(find_matches(&ret->matches, subject, rows, pattern, places));
	AUTO_VEC call_list calls = {0};
	CLEANUP(hash_deinit) struct hash_index index = {0};
	for (size_t i = 0; i < subject->profile->samples.len; i++) {
		struct row_path path = rows_of_sample(rows, &subject->profile->samples.items[i]);
		TRY(add_sample(&calls, &index, subject, i, path, path, places));
	}
	return list_neighbours(ret, rows, &calls, places);
}

void neighbourhood_deinit(struct neighbourhood *neighbourhood)
{
	vec_free(&neighbourhood->matches);
	vec_free(&neighbourhood->neighbours);
}
