/* V8's CPU profile, from Node.js and Chrome: a call tree, and the node and time of each sample. The
 * tree is a list of nodes with ids or, in old files, nested under "head". */
#include "base/map.h"
#include "base/number.h"
#include "codec/codec.h"
#include "codec/json.h"
#include "codec/node_tree.h"
#include "codec/time_range.h"
#include "model/value.h"

/* clang-format off */
enum {
	NODES = JSON_TOP + 1, NODE, NODE_ID, PARENT_ID, HITS, CHILDREN, CHILD_ID,
	CALL_FRAME, NAME, URL, LINE, OLD_LINE, POSITIONS, POSITION, POSITION_LINE, POSITION_TICKS,
	START, END, SAMPLES, SAMPLE, DELTAS, DELTA, TIMESTAMPS, TIMESTAMP,
};
/* clang-format on */

static const struct json_rule rules[] = {
    {NODE, "id", JSON_NUMBER, NODE_ID},
    {NODE, "callFrame", JSON_OBJECT, CALL_FRAME},
    {NODE, "hitCount", JSON_NUMBER, HITS},
    {NODE, "children", JSON_ARRAY, CHILDREN},
    {NODE, "positionTicks", JSON_ARRAY, POSITIONS},
    {NODE, "parent", JSON_NUMBER, PARENT_ID},
    {NODE, "functionName", JSON_STRING, NAME},
    {NODE, "url", JSON_STRING, URL},
    {NODE, "lineNumber", JSON_NUMBER, OLD_LINE},
    {CALL_FRAME, "functionName", JSON_STRING, NAME},
    {CALL_FRAME, "url", JSON_STRING, URL},
    {CALL_FRAME, "lineNumber", JSON_NUMBER, LINE},
    {CHILDREN, NULL, JSON_NUMBER, CHILD_ID},
    {CHILDREN, NULL, JSON_OBJECT, NODE},
    {POSITIONS, NULL, JSON_OBJECT, POSITION},
    {POSITION, "line", JSON_NUMBER, POSITION_LINE},
    {POSITION, "ticks", JSON_NUMBER, POSITION_TICKS},
    {NODES, NULL, JSON_OBJECT, NODE},
    {SAMPLES, NULL, JSON_NUMBER, SAMPLE},
    {DELTAS, NULL, JSON_NUMBER, DELTA},
    {TIMESTAMPS, NULL, JSON_NUMBER, TIMESTAMP},
    {JSON_TOP, "nodes", JSON_ARRAY, NODES},
    {JSON_TOP, "head", JSON_OBJECT, NODE},
    {JSON_TOP, "startTime", JSON_NUMBER, START},
    {JSON_TOP, "endTime", JSON_NUMBER, END},
    {JSON_TOP, "samples", JSON_ARRAY, SAMPLES},
    {JSON_TOP, "timeDeltas", JSON_ARRAY, DELTAS},
    {JSON_TOP, "timestamps", JSON_ARRAY, TIMESTAMPS},
};

/* Times are in microseconds, but for the start and end of an old file, which are in seconds. */
enum { MICROSECOND_DECIMALS = 3, SECOND_DECIMALS = 9 };

/* What the tree's node of the same index lacks. */
struct node {
	struct function function;
	int64_t hits;
	uint32_t first_position; /* plus one; the list shrinks as its ticks are used */
};

/* The samples that a node had on one line. */
struct position {
	int64_t line, ticks;
	uint32_t next; /* plus one */
	uint32_t leaf; /* a twin of the node, at that line */
};

/* A node names a child or its parent by an id, which may be defined later. */
struct link {
	uint32_t node;
	bool to_parent;
	int64_t id;
	uint64_t offset;
};

struct timed_sample {
	int64_t time;
	size_t index;
};

struct reader {
	struct cprof_profile *profile;
	struct node_tree tree;
	VEC(struct node) nodes;
	VEC(struct position) positions;
	VEC(struct link) links;
	struct map ids;   /* to the node plus one */
	uint32_t current; /* the node being read */
	bool has_list;    /* of nodes, which old files lack */

	i64_vec sample_ids;
	uint64_t samples_at;
	VEC(struct timed_sample) times;
	bool has_deltas;
	struct buffer start, end; /* as text, until the unit is known */
	struct buffer path;
	struct time_range range;
};

static void reader_deinit(struct reader *reader)
{
	node_tree_deinit(&reader->tree);
	vec_free(&reader->nodes);
	vec_free(&reader->positions);
	vec_free(&reader->links);
	map_deinit(&reader->ids);
	vec_free(&reader->sample_ids);
	vec_free(&reader->times);
	buffer_deinit(&reader->start);
	buffer_deinit(&reader->end);
	buffer_deinit(&reader->path);
}

/* A file's URL becomes its path, so that sections and source listings find it. */
static uint32_t add_url(struct reader *reader, struct span url)
{
	const struct span scheme = SPAN("file://");
	if (!span_starts(url, scheme))
		return profile_add_string(reader->profile, url);
	reader->path.len = 0;
	for (size_t i = scheme.size; i < url.size; i++) {
		uint64_t byte;
		bool escaped = url.data[i] == '%' && i + 2 < url.size &&
		               number_parse_u64((struct span){url.data + i + 1, 2}, 16, &byte);
		buffer_putc(&reader->path, escaped ? (char)byte : url.data[i]);
		i += escaped ? 2 : 0;
	}
	profile_check(reader->profile, !reader->path.failure);
	return profile_add_string(reader->profile, buffer_span(&reader->path));
}

static struct cprof_error *read_id(struct reader *reader, const struct json_value *value)
{
	int64_t id;
	TRY(json_number(value, 0, &id));
	if (value->id != NODE_ID) {
		struct link link = {reader->current, value->id == PARENT_ID, id, value->offset};
		TRY_ALLOC(vec_push(&reader->links, link));
		return NULL;
	}
	uint64_t *node = map_put(&reader->ids, id);
	TRY_ALLOC(node);
	if (*node)
		return error_new(CPROF_ERR_CORRUPT, "two nodes have the id %lld", (long long)id);
	*node = reader->current + 1;
	return NULL;
}

static struct cprof_error *on_node_value(struct reader *reader, const struct json_value *value)
{
	struct node *node = &reader->nodes.items[reader->current];
	int64_t line;
	switch (value->id) {
	case NODE_ID:
	case PARENT_ID:
	case CHILD_ID:
		return read_id(reader, value);
	case HITS:
		return json_amount(value, 0, &node->hits);
	case NAME:
		node->function.name = profile_add_string(reader->profile, value->text);
		return NULL;
	case URL:
		node->function.file = add_url(reader, value->text);
		return NULL;
	case LINE: /* counts from 0, where old files count from 1 */
	case OLD_LINE:
		TRY(json_number(value, 0, &line));
		node->function.start_line = line < 0 || line == INT64_MAX ? 0 : line + (value->id == LINE);
		return NULL;
	case POSITION:
		TRY_ALLOC(vec_push(&reader->positions, (struct position){.next = node->first_position}));
		node->first_position = reader->positions.len;
		return NULL;
	case POSITION_LINE:
		return json_number(value, 0, &vec_last(&reader->positions).line);
	case POSITION_TICKS:
		return json_amount(value, 0, &vec_last(&reader->positions).ticks);
	default:
		return NULL;
	}
}

static struct cprof_error *on_value(void *context, const struct json_value *value)
{
	struct reader *reader = context;
	int64_t number;
	switch (value->id) {
	case NODES:
		reader->has_list = true;
		return NULL;
	case NODE:
		TRY(node_tree_add(&reader->tree, reader->current, 0));
		TRY_ALLOC(vec_push(&reader->nodes, (struct node){0}));
		reader->current = reader->nodes.len - 1;
		return NULL;
	case START:
	case END:
		buffer_put(value->id == START ? &reader->start : &reader->end, value->text);
		TRY_ALLOC(!reader->start.failure && !reader->end.failure);
		return NULL;
	case SAMPLES:
		reader->samples_at = value->offset;
		return NULL;
	case SAMPLE:
		TRY(json_number(value, 0, &number));
		TRY_ALLOC(vec_push(&reader->sample_ids, number));
		return NULL;
	case DELTA:
	case TIMESTAMP:
		reader->has_deltas = value->id == DELTA;
		TRY(json_number(value, MICROSECOND_DECIMALS, &number));
		TRY_ALLOC(vec_push(&reader->times, (struct timed_sample){number, reader->times.len}));
		return NULL;
	default:
		return reader->current == NO_NODE ? NULL : on_node_value(reader, value);
	}
}

static struct cprof_error *find_node(const struct reader *reader, int64_t id, uint64_t offset,
                                     uint32_t *ret)
{
	const uint64_t *node = map_get(&reader->ids, id);
	if (!node)
		return error_at_byte(offset, "no node has the id %lld", (long long)id);
	*ret = *node - 1;
	return NULL;
}

static struct cprof_error *link_nodes(struct reader *reader)
{
	vec_each (link, &reader->links) {
		uint32_t other = 0;
		TRY(find_node(reader, link->id, link->offset, &other));
		struct tree_node *child = &reader->tree.nodes.items[link->to_parent ? link->node : other];
		uint32_t parent = link->to_parent ? other : link->node;
		if (child->parent != NO_NODE && child->parent != parent)
			return error_at_byte(link->offset, "a node has two parents");
		child->parent = parent;
	}
	return NULL;
}

/* Gives a node its frame, and a twin for each line that it had samples on. */
static struct cprof_error *add_frames(struct reader *reader, uint32_t index)
{
	struct cprof_profile *profile = reader->profile;
	struct node *node = &reader->nodes.items[index];
	uint32_t parent = reader->tree.nodes.items[index].parent;
	if (!node->function.name)
		node->function.name = profile_add_text(profile, "(anonymous)");
	if (parent != NO_NODE || !span_is(profile_string(profile, node->function.name), "(root)"))
		reader->tree.nodes.items[index].location =
		    profile_add_frame(profile, node->function, node->function.start_line);
	for (uint32_t at = node->first_position; at; at = reader->positions.items[at - 1].next) {
		struct position *position = &reader->positions.items[at - 1];
		position->leaf = reader->tree.nodes.len;
		TRY(node_tree_add(&reader->tree, parent,
		                  profile_add_frame(profile, node->function, MAX(position->line, 0))));
	}
	return NULL;
}

/* Adds samples of a node that each last `length`. The file tells how many samples a line had, but
 * not which, so they are dealt out in turn. */
static struct cprof_error *add_hits(struct reader *reader, uint32_t index, int64_t hits,
                                    int64_t time, int64_t length)
{
	uint32_t *first = &reader->nodes.items[index].first_position;
	while (hits) {
		while (*first && !reader->positions.items[*first - 1].ticks)
			*first = reader->positions.items[*first - 1].next;
		struct position *position = *first ? &reader->positions.items[*first - 1] : NULL;
		int64_t count = position ? MIN(hits, position->ticks) : hits;
		struct sample sample = {.time = time};
		TRY(node_tree_stack(&reader->tree, reader->profile, position ? position->leaf : index,
		                    &sample.stack));
		TRY(profile_add_sample(reader->profile, sample, (int64_t[]){count, count * length}));
		hits -= count;
		if (position)
			position->ticks -= count;
	}
	return NULL;
}

static int compare_times(const void *first, const void *second)
{
	const struct timed_sample *a = first, *b = second;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->index, b->index);
}

/* Few samples are out of order, and not by far, which suits an insertion sort. */
static void sort_times(struct reader *reader)
{
	struct timed_sample *times = reader->times.items;
	size_t moves = 0;
	for (size_t i = 1; i < reader->times.len && moves <= reader->times.len; i++) {
		struct timed_sample sample = times[i];
		size_t at = i;
		for (; at && times[at - 1].time > sample.time; at--, moves++)
			times[at] = times[at - 1];
		times[at] = sample;
	}
	if (moves > reader->times.len)
		vec_sort(&reader->times, compare_times);
}

/* Turns deltas into times, and sorts them: V8 writes some samples out of order. */
static struct cprof_error *order_times(struct reader *reader, int64_t start)
{
	int64_t now = start;
	vec_each (sample, &reader->times) {
		if (__builtin_add_overflow(reader->has_deltas ? now : 0, sample->time, &now))
			return error_new(CPROF_ERR_LIMIT, "overflow: a time does not fit in 64 bits");
		sample->time = MAX(now, 0);
		time_range_add(&reader->range, sample->time);
	}
	sort_times(reader);
	return NULL;
}

/* A sample lasts until the next one, and the last until the end of the profile. */
static struct cprof_error *add_timed_samples(struct reader *reader, int64_t start)
{
	size_t count = reader->sample_ids.len;
	/* Chrome may add a timestamp for the end of the last sample. */
	if (reader->times.len != count && (reader->has_deltas || reader->times.len != count + 1))
		return error_at_byte(reader->samples_at, "there are %zu samples but %zu times", count,
		                     reader->times.len);
	TRY(order_times(reader, start));
	vec_each (sample, &reader->times) {
		if (sample->index == count)
			continue;
		uint32_t node = 0;
		TRY(find_node(reader, reader->sample_ids.items[sample->index], reader->samples_at, &node));
		int64_t until = sample == &vec_last(&reader->times) ? reader->range.last : sample[1].time;
		TRY(add_hits(reader, node, 1, sample->time, until - sample->time));
	}
	return NULL;
}

/* Without times, the samples share the duration evenly. */
static struct cprof_error *add_untimed_samples(struct reader *reader)
{
	vec_each (node, &reader->nodes)
		node->hits = reader->sample_ids.len ? 0 : node->hits;
	vec_each (id, &reader->sample_ids) {
		uint32_t node = 0;
		TRY(find_node(reader, *id, reader->samples_at, &node));
		reader->nodes.items[node].hits++;
	}
	int64_t total = 0;
	vec_each (node, &reader->nodes)
		if (__builtin_add_overflow(total, node->hits, &total))
			return value_overflow(reader->profile, 0);
	int64_t length = total ? (reader->range.last - reader->range.first) / total : 0;
	if (total && !length)
		reader->profile->default_type = reader->profile->types.items[0].name;
	for (size_t i = 0; i < reader->nodes.len; i++)
		TRY(add_hits(reader, i, reader->nodes.items[i].hits, NO_TIME, length));
	return NULL;
}

static struct cprof_error *read_bound(struct reader *reader, const struct buffer *text,
                                      const char *name, int64_t *ret)
{
	int decimals = reader->has_list ? MICROSECOND_DECIMALS : SECOND_DECIMALS;
	*ret = 0;
	if (!text->len)
		return NULL;
	if (number_parse_scaled(buffer_span(text), decimals, ret) != NUMBER_OK || *ret < 0)
		return error_new(CPROF_ERR_CORRUPT, "\"%s\" is out of range", name);
	time_range_add(&reader->range, *ret);
	return NULL;
}

static struct cprof_error *end_file(struct reader *reader)
{
	struct cprof_profile *profile = reader->profile;
	if (!reader->has_list && !reader->nodes.len)
		return error_new(CPROF_ERR_CORRUPT, "there is no list of \"nodes\"");
	TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(profile, SPAN("cpu"), SPAN("nanoseconds")));
	TRY(link_nodes(reader));
	for (size_t i = 0; i < reader->nodes.len; i++)
		TRY(add_frames(reader, i));
	int64_t start, end;
	TRY(read_bound(reader, &reader->start, "startTime", &start));
	TRY(read_bound(reader, &reader->end, "endTime", &end));
	TRY(reader->times.len ? add_timed_samples(reader, start) : add_untimed_samples(reader));
	time_range_apply(&reader->range, profile);
	return profile_error(profile);
}

static struct cprof_error *on_end(void *context, int id)
{
	struct reader *reader = context;
	if (id == NODE)
		reader->current = reader->tree.nodes.items[reader->current].parent;
	return id == JSON_TOP ? end_file(reader) : NULL;
}

static struct cprof_error *read_cpuprofile(struct input *in,
                                           const struct read_options *options UNUSED,
                                           struct cprof_profile *profile)
{
	static const struct json_reader json = {rules, COUNT_OF(rules), on_value, on_end};
	CLEANUP(reader_deinit) struct reader reader = {.profile = profile, .current = NO_NODE};
	return json_read(in, &json, &reader);
}

static bool probe_cpuprofile(struct span head)
{
	/* V8's heap profiles and Chrome's traces have call frames too. */
	if (!json_is_object(head) || json_has_key(head, "selfSize", "") ||
	    json_has_key(head, "traceEvents", ""))
		return false;
	/* A long list may come first, and fill the head. */
	bool is_cut = head.size >= PROBE_BYTES;
	return json_has_key(head, "callFrame", "{") || json_has_key(head, "timeDeltas", "[") ||
	       (json_has_key(head, "nodes", "[") && json_has_key(head, "startTime", "")) ||
	       (json_has_key(head, "head", "{") && json_has_key(head, "functionName", "\"")) ||
	       (is_cut && json_has_key(head, "samples", "[") && !memchr(head.data, '}', head.size));
}

const struct codec codec_cpuprofile = {
    .name = "cpuprofile",
    .probe = probe_cpuprofile,
    .read = read_cpuprofile,
};
