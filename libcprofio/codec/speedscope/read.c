/* A file has a table of frames and a list of "profiles", which are threads. */
#include "codec/speedscope/speedscope.h"

#include "base/map.h"
#include "codec/speedscope/weights.h"

/* clang-format off */
enum {
	SHARED = JSON_TOP + 1, FRAMES, FRAME, FRAME_NAME, FRAME_FILE, FRAME_LINE, FRAME_COLUMN,
	THREADS, THREAD, THREAD_NAME, THREAD_TYPE, THREAD_UNIT,
	STACKS, STACK, STACK_FRAME, WEIGHTS, WEIGHT,
	EVENTS, EVENT, EVENT_TYPE, EVENT_FRAME, EVENT_AT,
};
/* clang-format on */

static const struct json_rule rules[] = {
    {EVENT, "type", JSON_STRING, EVENT_TYPE},   {EVENT, "frame", JSON_NUMBER, EVENT_FRAME},
    {EVENT, "at", JSON_NUMBER, EVENT_AT},       {EVENTS, NULL, JSON_OBJECT, EVENT},
    {STACK, NULL, JSON_NUMBER, STACK_FRAME},    {STACKS, NULL, JSON_ARRAY, STACK},
    {WEIGHTS, NULL, JSON_NUMBER, WEIGHT},       {THREAD, "name", JSON_STRING, THREAD_NAME},
    {THREAD, "type", JSON_STRING, THREAD_TYPE}, {THREAD, "unit", JSON_STRING, THREAD_UNIT},
    {THREAD, "samples", JSON_ARRAY, STACKS},    {THREAD, "weights", JSON_ARRAY, WEIGHTS},
    {THREAD, "events", JSON_ARRAY, EVENTS},     {THREADS, NULL, JSON_OBJECT, THREAD},
    {FRAME, "name", JSON_STRING, FRAME_NAME},   {FRAME, "file", JSON_STRING, FRAME_FILE},
    {FRAME, "line", JSON_NUMBER, FRAME_LINE},   {FRAME, "col", JSON_NUMBER, FRAME_COLUMN},
    {FRAMES, NULL, JSON_OBJECT, FRAME},         {SHARED, "frames", JSON_ARRAY, FRAMES},
    {JSON_TOP, "shared", JSON_OBJECT, SHARED},  {JSON_TOP, "profiles", JSON_ARRAY, THREADS},
};

struct reader {
	struct cprof_profile *profile;
	struct node_tree tree; /* until the end, a node's location is the index of its frame */
	/* The children of a node, as their ids plus one. Most nodes have only one. */
	u32_vec first_child;       /* by the node plus one, which makes NO_NODE 0 */
	struct map other_children; /* by the node and a frame */
	u32_vec locations;         /* by frame */
	struct weights weights;
	bool has_threads;
	int64_t frames_needed;
	uint64_t frames_needed_at;

	struct {
		struct function function;
		int64_t line, column;
	} frame;
	struct {
		char type;
		bool has_at;
		int64_t frame;
	} event;
	struct {
		uint32_t labels;
		bool sampled, evented;
		uint32_t node; /* of the frames that are open */
	} thread;
};

static void reader_deinit(struct reader *reader)
{
	node_tree_deinit(&reader->tree);
	vec_free(&reader->first_child);
	map_deinit(&reader->other_children);
	vec_free(&reader->locations);
	weights_deinit(&reader->weights);
}

static struct cprof_error *read_index(struct reader *reader, const struct json_value *value,
                                      int64_t *ret)
{
	TRY(json_amount(value, 0, ret));
	if (*ret >= UINT32_MAX)
		return error_new(CPROF_ERR_CORRUPT, "there is no frame %lld", (long long)*ret);
	if (*ret >= reader->frames_needed) {
		reader->frames_needed = *ret + 1;
		reader->frames_needed_at = value->offset;
	}
	return NULL;
}

static struct cprof_error *open_frame(struct reader *reader, uint32_t frame)
{
	uint32_t parent = reader->thread.node, next = reader->tree.nodes.len + 1;
	TRY_ALLOC(vec_resize(&reader->first_child, next));
	uint32_t *first = &reader->first_child.items[(uint32_t)(parent + 1)];
	uint32_t child = *first = *first ?: next;
	if (child != next && reader->tree.nodes.items[child - 1].location != frame) {
		uint64_t *other = map_put(&reader->other_children, map_pair(parent, frame));
		TRY_ALLOC(other);
		child = *other = *other ?: next;
	}
	reader->thread.node = child - 1;
	return child == next ? node_tree_add(&reader->tree, parent, frame) : NULL;
}

static struct cprof_error *close_frame(struct reader *reader, uint32_t frame)
{
	if (reader->thread.node == NO_NODE)
		return error_new(CPROF_ERR_CORRUPT, "an event closes frame %u, but none is open", frame);
	const struct tree_node *node = &reader->tree.nodes.items[reader->thread.node];
	if (node->location != frame)
		return error_new(CPROF_ERR_CORRUPT,
		                 "an event closes frame %u, but the innermost open frame is %u", frame,
		                 node->location);
	reader->thread.node = node->parent;
	return NULL;
}

static struct cprof_error *end_event(struct reader *reader)
{
	if (!reader->event.type || !reader->event.has_at || reader->event.frame < 0)
		return error_new(CPROF_ERR_CORRUPT,
		                 "an event needs \"at\", \"frame\" and a \"type\" of \"O\" or \"C\"");
	TRY((reader->event.type == 'O' ? open_frame : close_frame)(reader, reader->event.frame));
	TRY_ALLOC(vec_push(&reader->weights.nodes, reader->thread.node));
	return NULL;
}

static struct cprof_error *end_thread(struct reader *reader)
{
	if (!reader->weights.unit || reader->thread.sampled == reader->thread.evented)
		return error_new(CPROF_ERR_CORRUPT,
		                 "a profile needs a \"unit\", and either \"samples\" or \"events\"");
	if (reader->thread.node != NO_NODE)
		return error_new(CPROF_ERR_CORRUPT, "frame %u is never closed",
		                 reader->tree.nodes.items[reader->thread.node].location);
	return weights_end_thread(&reader->weights, reader->thread.labels, reader->thread.evented);
}

static struct cprof_error *on_thread_value(struct reader *reader, const struct json_value *value)
{
	switch (value->id) {
	case THREADS:
		reader->has_threads = true;
		return NULL;
	case THREAD:
		memset(&reader->thread, 0, sizeof(reader->thread));
		reader->thread.node = NO_NODE;
		return NULL;
	case THREAD_NAME:
		reader->thread.labels = profile_add_task(
		    reader->profile,
		    (struct task){.thread = value->text, .pid = NO_TASK_ID, .tid = NO_TASK_ID});
		return NULL;
	case THREAD_TYPE:
		reader->thread.sampled |= span_is(value->text, "sampled");
		reader->thread.evented |= span_is(value->text, "evented");
		if (span_is(value->text, "sampled") || span_is(value->text, "evented"))
			return NULL;
		return error_new(CPROF_ERR_CORRUPT, "a profile's type must be \"sampled\" or \"evented\"");
	case THREAD_UNIT:
		return weights_set_unit(&reader->weights, value->text);
	default:
		reader->thread.sampled |= value->id == STACKS;
		reader->thread.evented |= value->id == EVENTS;
		return NULL;
	}
}

static struct cprof_error *on_value(void *context, const struct json_value *value)
{
	struct reader *reader = context;
	int64_t frame;
	switch (value->id) {
	case FRAME:
		memset(&reader->frame, 0, sizeof(reader->frame));
		return NULL;
	case FRAME_NAME:
		reader->frame.function.name = profile_add_string(reader->profile, value->text);
		return NULL;
	case FRAME_FILE:
		reader->frame.function.file = profile_add_string(reader->profile, value->text);
		return NULL;
	case FRAME_LINE:
		return json_number(value, 0, &reader->frame.line);
	case FRAME_COLUMN:
		return json_number(value, 0, &reader->frame.column);
	case STACK_FRAME:
		TRY(read_index(reader, value, &frame));
		return open_frame(reader, frame);
	case WEIGHT:
		return weights_add_number(&reader->weights, value);
	case EVENT:
		reader->event = (__typeof__(reader->event)){.frame = -1};
		return NULL;
	case EVENT_TYPE:
		if (span_is(value->text, "O") || span_is(value->text, "C"))
			reader->event.type = *value->text.data;
		return NULL;
	case EVENT_FRAME:
		return read_index(reader, value, &reader->event.frame);
	case EVENT_AT:
		reader->event.has_at = true;
		return weights_add_number(&reader->weights, value);
	default:
		return on_thread_value(reader, value);
	}
}

static struct cprof_error *end_frame(struct reader *reader)
{
	struct line line = {profile_add_function(reader->profile, reader->frame.function),
	                    MIN(MAX(reader->frame.column, 0), INT32_MAX), MAX(reader->frame.line, 0)};
	struct location head = {.offset = NO_ADDRESS, .line_count = 1};
	TRY_ALLOC(vec_push(&reader->locations, profile_add_location(reader->profile, head, &line)));
	return NULL;
}

static struct cprof_error *end_file(struct reader *reader)
{
	if (!reader->has_threads)
		return error_new(CPROF_ERR_CORRUPT, "there is no list of \"profiles\"");
	if ((size_t)reader->frames_needed > reader->locations.len)
		return error_at_byte(reader->frames_needed_at, "there is no frame %lld among the %zu",
		                     (long long)reader->frames_needed - 1, reader->locations.len);
	vec_each (node, &reader->tree.nodes)
		node->location = reader->locations.items[node->location];
	return weights_finish(&reader->weights, &reader->tree, reader->profile);
}

static struct cprof_error *on_end(void *context, int id)
{
	struct reader *reader = context;
	switch (id) {
	case FRAME:
		return end_frame(reader);
	case STACK:
		TRY_ALLOC(vec_push(&reader->weights.nodes, reader->thread.node));
		reader->thread.node = NO_NODE;
		return NULL;
	case EVENT:
		return end_event(reader);
	case THREAD:
		return end_thread(reader);
	case JSON_TOP:
		return end_file(reader);
	default:
		return NULL;
	}
}

static struct cprof_error *read_speedscope(struct input *in,
                                           const struct read_options *options UNUSED,
                                           struct cprof_profile *profile)
{
	static const struct json_reader json = {rules, COUNT_OF(rules), on_value, on_end};
	CLEANUP(reader_deinit) struct reader reader = {.profile = profile};
	return json_read(in, &json, &reader);
}

static bool probe_speedscope(struct span head)
{
	return json_is_object(head) &&
	       (json_has_key(head, "$schema", "\"" SPEEDSCOPE_SCHEMA) ||
	        json_has_key(head, "profiles", "[") ||
	        (json_has_key(head, "shared", "{") && json_has_key(head, "frames", "[")));
}

const struct codec codec_speedscope = {
    .name = "speedscope",
    .extensions = {".speedscope.json"},
    .holds = HOLDS_THREADS | HOLDS_CONTEXT,
    .probe = probe_speedscope,
    .read = read_speedscope,
    .write = speedscope_write,
};
