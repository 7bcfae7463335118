#include "codec/cpuprofile/samples.h"

#include "model/value.h"

enum { SMALL_IDS = 1 << 20 };

void v8_samples_deinit(struct v8_samples *samples)
{
	node_tree_deinit(&samples->tree);
	vec_free(&samples->nodes);
	vec_free(&samples->positions);
	vec_free(&samples->small_ids);
	map_deinit(&samples->other_ids);
	vec_free(&samples->leaf_ids);
	vec_free(&samples->times);
	vec_free(&samples->sums);
}

struct cprof_error *v8_name_node(struct v8_samples *samples, uint32_t node, int64_t id)
{
	bool is_small = id >= 0 && id < SMALL_IDS;
	if (is_small && (size_t)id >= samples->small_ids.len)
		TRY_ALLOC(vec_resize(&samples->small_ids, id + 1));
	uint64_t *slot = is_small ? &samples->small_ids.items[id] : map_put(&samples->other_ids, id);
	TRY_ALLOC(slot);
	if (*slot)
		return error_new(CPROF_ERR_CORRUPT, "two nodes have the id %lld", (long long)id);
	*slot = node + 1;
	return NULL;
}

struct cprof_error *v8_find_node(const struct v8_samples *samples, int64_t id, uint64_t offset,
                                 uint32_t *ret)
{
	const uint64_t *slot = (uint64_t)id < samples->small_ids.len ? &samples->small_ids.items[id]
	                                                             : map_get(&samples->other_ids, id);
	if (!slot || !*slot)
		return error_at_byte(offset, "no node has the id %lld", (long long)id);
	*ret = *slot - 1;
	return NULL;
}

static uint32_t add_location(struct cprof_profile *profile, uint32_t function, int64_t line)
{
	return profile_add_location(profile, (struct location){.offset = NO_ADDRESS, .line_count = 1},
	                            &(struct line){.function = function, .line = MAX(line, 0)});
}

/* Gives a node its frame, and a twin for each line that it had samples on. */
static struct cprof_error *add_frames(struct v8_samples *samples, uint32_t index)
{
	struct cprof_profile *profile = samples->profile;
	struct v8_node *node = &samples->nodes.items[index];
	uint32_t parent = samples->tree.nodes.items[index].parent;
	if (parent == NO_NODE && span_is(profile_string(profile, node->function.name), "(root)")) {
		node->first_position = 0;
		return NULL;
	}
	if (!node->function.name)
		node->function.name = profile_add_text(profile, "(anonymous)");
	uint32_t function = profile_add_function(profile, node->function);
	samples->tree.nodes.items[index].location =
	    add_location(profile, function, node->function.start_line);
	for (uint32_t at = node->first_position; at; at = samples->positions.items[at - 1].next) {
		struct v8_position *position = &samples->positions.items[at - 1];
		position->leaf = samples->tree.nodes.len;
		TRY(node_tree_add(&samples->tree, parent, add_location(profile, function, position->line)));
	}
	return NULL;
}

static struct cprof_error *add_sample(struct v8_samples *samples, uint32_t leaf, int64_t time,
                                      struct v8_sum sum)
{
	struct sample sample = {.time = time};
	TRY(node_tree_stack(&samples->tree, samples->profile, leaf, &sample.stack));
	return profile_add_sample(samples->profile, sample, (int64_t[]){sum.count, sum.time});
}

/* Adds samples of a node that each last `length`. The file tells how many samples a line had, but
 * not which, so they are dealt out in turn. */
static struct cprof_error *add_hits(struct v8_samples *samples, uint32_t index, int64_t hits,
                                    int64_t time, int64_t length)
{
	uint32_t *first = &samples->nodes.items[index].first_position;
	while (hits) {
		while (*first && !samples->positions.items[*first - 1].ticks)
			*first = samples->positions.items[*first - 1].next;
		struct v8_position *position = *first ? &samples->positions.items[*first - 1] : NULL;
		int64_t count = position ? MIN(hits, position->ticks) : hits;
		uint32_t leaf = position ? position->leaf : index;
		if (time != NO_TIME && samples->profile->keep_times) {
			TRY(add_sample(samples, leaf, time, (struct v8_sum){count, count * length}));
		} else {
			samples->sums.items[leaf].count += count;
			samples->sums.items[leaf].time += count * length;
		}
		hits -= count;
		if (position)
			position->ticks -= count;
	}
	return NULL;
}

static int compare_times(const void *first, const void *second)
{
	const struct v8_timed_sample *a = first, *b = second;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->index, b->index);
}

/* Few samples are out of order, and not by far, which suits an insertion sort. */
static void sort_times(struct v8_samples *samples)
{
	struct v8_timed_sample *times = samples->times.items;
	size_t moves = 0;
	for (size_t i = 1; i < samples->times.len && moves <= samples->times.len; i++) {
		struct v8_timed_sample sample = times[i];
		size_t at = i;
		for (; at && times[at - 1].time > sample.time; at--, moves++)
			times[at] = times[at - 1];
		times[at] = sample;
	}
	if (moves > samples->times.len)
		vec_sort(&samples->times, compare_times);
}

/* Turns deltas into times, and sorts them: V8 writes some samples out of order. */
static struct cprof_error *order_times(struct v8_samples *samples, int64_t start)
{
	int64_t now = start;
	vec_each (sample, &samples->times) {
		if (__builtin_add_overflow(samples->has_deltas ? now : 0, sample->time, &now))
			return error_new(CPROF_ERR_LIMIT, "overflow: a time does not fit in 64 bits");
		sample->time = MAX(now, 0);
		time_range_add(&samples->range, sample->time);
	}
	sort_times(samples);
	return NULL;
}

/* A sample lasts until the next one, and the last until the end of the profile. */
static struct cprof_error *add_timed_samples(struct v8_samples *samples, int64_t start)
{
	size_t count = samples->leaf_ids.len;
	/* Chrome may add a timestamp for the end of the last sample. */
	if (samples->times.len != count && (samples->has_deltas || samples->times.len != count + 1))
		return error_at_byte(samples->offset, "there are %zu samples but %zu times", count,
		                     samples->times.len);
	TRY(order_times(samples, start));
	samples->profile->lost_times = !samples->profile->keep_times;
	vec_each (sample, &samples->times) {
		if (sample->index == count)
			continue;
		uint32_t node = 0;
		TRY(v8_find_node(samples, samples->leaf_ids.items[sample->index], samples->offset, &node));
		int64_t until = sample == &vec_last(&samples->times) ? samples->range.last : sample[1].time;
		TRY(add_hits(samples, node, 1, sample->time, until - sample->time));
	}
	return NULL;
}

/* Without times, the samples share the duration evenly. */
static struct cprof_error *add_untimed_samples(struct v8_samples *samples)
{
	vec_each (node, &samples->nodes)
		node->hits = samples->leaf_ids.len ? 0 : node->hits;
	vec_each (id, &samples->leaf_ids) {
		uint32_t node = 0;
		TRY(v8_find_node(samples, *id, samples->offset, &node));
		samples->nodes.items[node].hits++;
	}
	int64_t total = 0;
	vec_each (node, &samples->nodes)
		if (__builtin_add_overflow(total, node->hits, &total))
			return value_overflow(samples->profile, 0);
	int64_t length = total ? (samples->range.last - samples->range.first) / total : 0;
	if (total && !length)
		samples->profile->default_type = samples->profile->types.items[0].name;
	for (size_t i = 0; i < samples->nodes.len; i++)
		TRY(add_hits(samples, i, samples->nodes.items[i].hits, NO_TIME, length));
	return NULL;
}

struct cprof_error *v8_samples_finish(struct v8_samples *samples, int64_t start)
{
	struct cprof_profile *profile = samples->profile;
	TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(profile, SPAN("cpu"), SPAN("nanoseconds")));
	for (size_t i = 0; i < samples->nodes.len; i++)
		TRY(add_frames(samples, i));
	TRY_ALLOC(vec_resize(&samples->sums, samples->tree.nodes.len));
	TRY(samples->times.len ? add_timed_samples(samples, start) : add_untimed_samples(samples));
	for (size_t leaf = 0; leaf < samples->sums.len; leaf++)
		if (samples->sums.items[leaf].count)
			TRY(add_sample(samples, leaf, NO_TIME, samples->sums.items[leaf]));
	time_range_apply(&samples->range, profile);
	return profile_error(profile);
}
