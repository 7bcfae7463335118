/* V8's CPU profile, from Node.js and Chrome: a call tree, and the node and time of each sample. The
 * tree is a list of nodes with ids or, in old files, nested under "head". */
#include "base/number.h"
#include "codec/codec.h"
#include "codec/cpuprofile/samples.h"
#include "codec/json.h"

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

/* A node names a child or its parent by an id, which may be defined later. */
struct link {
	uint32_t node;
	bool to_parent;
	int64_t id;
	uint64_t offset;
};

struct reader {
	struct v8_samples samples;
	VEC(struct link) links;
	uint32_t current;         /* the node being read */
	bool has_list;            /* of nodes, which old files lack */
	struct buffer start, end; /* as text, until the unit is known */
	struct buffer path;
};

static void reader_deinit(struct reader *reader)
{
	v8_samples_deinit(&reader->samples);
	vec_free(&reader->links);
	buffer_deinit(&reader->start);
	buffer_deinit(&reader->end);
	buffer_deinit(&reader->path);
}

/* A file's URL becomes its path, so that sections and source listings find it. */
static uint32_t add_url(struct reader *reader, struct span url)
{
	const struct span scheme = SPAN("file://");
	if (!span_starts(url, scheme))
		return profile_add_string(reader->samples.profile, url);
	url = span_from(url, scheme.size);
	if (!memchr(url.data, '%', url.size))
		return profile_add_string(reader->samples.profile, url);
	reader->path.len = 0;
	for (size_t i = 0; i < url.size; i++) {
		uint64_t byte;
		bool escaped = url.data[i] == '%' && i + 2 < url.size &&
		               number_parse_u64((struct span){url.data + i + 1, 2}, 16, &byte);
		buffer_putc(&reader->path, escaped ? (char)byte : url.data[i]);
		i += escaped ? 2 : 0;
	}
	profile_check(reader->samples.profile, !reader->path.failure);
	return profile_add_string(reader->samples.profile, buffer_span(&reader->path));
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
	return v8_name_node(&reader->samples, reader->current, id);
}

static struct cprof_error *on_node_value(struct reader *reader, const struct json_value *value)
{
	struct v8_node *node = &reader->samples.nodes.items[reader->current];
	int64_t line;
	switch (value->id) {
	case NODE_ID:
	case PARENT_ID:
	case CHILD_ID:
		return read_id(reader, value);
	case HITS:
		return json_amount(value, 0, &node->hits);
	case NAME:
		node->function.name = profile_add_string(reader->samples.profile, value->text);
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
		TRY_ALLOC(vec_push(&reader->samples.positions,
		                   (struct v8_position){.next = node->first_position}));
		node->first_position = reader->samples.positions.len;
		return NULL;
	case POSITION_LINE:
		return json_number(value, 0, &vec_last(&reader->samples.positions).line);
	case POSITION_TICKS:
		return json_amount(value, 0, &vec_last(&reader->samples.positions).ticks);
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
		TRY(node_tree_add(&reader->samples.tree, reader->current, 0));
		TRY_ALLOC(vec_push(&reader->samples.nodes, (struct v8_node){0}));
		reader->current = reader->samples.nodes.len - 1;
		return NULL;
	case START:
	case END:
		buffer_put(value->id == START ? &reader->start : &reader->end, value->text);
		TRY_ALLOC(!reader->start.failure && !reader->end.failure);
		return NULL;
	case SAMPLES:
		reader->samples.offset = value->offset;
		return NULL;
	case SAMPLE:
		TRY(json_number(value, 0, &number));
		TRY_ALLOC(vec_push(&reader->samples.leaf_ids, number));
		return NULL;
	case DELTA:
	case TIMESTAMP:
		reader->samples.has_deltas = value->id == DELTA;
		TRY(json_number(value, MICROSECOND_DECIMALS, &number));
		TRY_ALLOC(vec_push(&reader->samples.times,
		                   (struct v8_timed_sample){number, reader->samples.times.len}));
		return NULL;
	default:
		return reader->current == NO_NODE ? NULL : on_node_value(reader, value);
	}
}

static struct cprof_error *link_nodes(struct reader *reader)
{
	vec_each (link, &reader->links) {
		uint32_t other = 0;
		TRY(v8_find_node(&reader->samples, link->id, link->offset, &other));
		struct tree_node *child =
		    &reader->samples.tree.nodes.items[link->to_parent ? link->node : other];
		uint32_t parent = link->to_parent ? other : link->node;
		if (child->parent != NO_NODE && child->parent != parent)
			return error_at_byte(link->offset, "a node has two parents");
		child->parent = parent;
	}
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
	time_range_add(&reader->samples.range, *ret);
	return NULL;
}

static struct cprof_error *end_file(struct reader *reader)
{
	if (!reader->has_list && !reader->samples.nodes.len)
		return error_new(CPROF_ERR_CORRUPT, "there is no list of \"nodes\"");
	TRY(link_nodes(reader));
	int64_t start, end;
	TRY(read_bound(reader, &reader->start, "startTime", &start));
	TRY(read_bound(reader, &reader->end, "endTime", &end));
	return v8_samples_finish(&reader->samples, start);
}

static struct cprof_error *on_end(void *context, int id)
{
	struct reader *reader = context;
	if (id == NODE)
		reader->current = reader->samples.tree.nodes.items[reader->current].parent;
	return id == JSON_TOP ? end_file(reader) : NULL;
}

static struct cprof_error *read_cpuprofile(struct input *in,
                                           const struct read_options *options UNUSED,
                                           struct cprof_profile *profile)
{
	static const struct json_reader json = {rules, COUNT_OF(rules), on_value, on_end};
	CLEANUP(reader_deinit) struct reader reader = {.samples.profile = profile, .current = NO_NODE};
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
