/* A file has a table of frames and a list of "profiles", which are threads. Keys come in any order,
 * so numbers wait as text for their thread's unit, and samples wait for the frames. */
#include "codec/speedscope/speedscope.h"

#include "base/map.h"
#include "base/number.h"
#include "base/unit.h"
#include "codec/json.h"
#include "codec/node_tree.h"
#include "codec/time_range.h"
#include "model/value.h"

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

enum measure { TIME, SPACE, COUNT, FRACTIONS, MEASURES };

static const struct {
	const char *name, *unit;
} value_types[MEASURES] = {
    [TIME] = {"time", "nanoseconds"},
    [SPACE] = {"space", "bytes"},
    [COUNT] = {VALUE_SAMPLES, "count"},
    [FRACTIONS] = {VALUE_SAMPLES, UNIT_MICROCOUNT},
};

static const struct file_unit {
	const char *name;
	enum measure measure;
	int decimals; /* that bring it to the measure's unit */
} file_units[] = {
    {"none", COUNT, 0},        {"bytes", SPACE, 0},       {"nanoseconds", TIME, 0},
    {"microseconds", TIME, 3}, {"milliseconds", TIME, 6}, {"seconds", TIME, 9},
};

struct waiting_sample {
	uint32_t node, labels;
	int64_t time, value;
	enum measure measure;
};

struct reader {
	struct cprof_profile *profile;
	struct node_tree tree; /* until the end, a node's location is the index of its frame */
	struct map children;   /* from a parent and a frame to the node plus one */
	u32_vec locations;     /* by frame */
	VEC(struct waiting_sample) samples;
	struct time_range times;
	bool has_threads, uses[MEASURES];
	enum measure first_measure;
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
		const struct file_unit *unit;
		bool sampled, evented;
		uint32_t node; /* of the frames that are open */
	} thread;
	u32_vec nodes;         /* the thread's stacks, or the stack after each event */
	struct buffer numbers; /* its weights, or the times of its events, with a space after each */
	u64_vec offsets;       /* of those numbers */
};

static void reader_deinit(struct reader *reader)
{
	node_tree_deinit(&reader->tree);
	map_deinit(&reader->children);
	vec_free(&reader->locations);
	vec_free(&reader->samples);
	vec_free(&reader->nodes);
	buffer_deinit(&reader->numbers);
	vec_free(&reader->offsets);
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
	uint64_t *child = map_put(&reader->children, map_pair(reader->thread.node, frame));
	TRY_ALLOC(child);
	if (!*child) {
		TRY(node_tree_add(&reader->tree, reader->thread.node, frame));
		*child = reader->tree.nodes.len;
	}
	reader->thread.node = *child - 1;
	return NULL;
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
	TRY_ALLOC(vec_push(&reader->nodes, reader->thread.node));
	return NULL;
}

static struct cprof_error *keep_number(struct reader *reader, const struct json_value *value)
{
	buffer_put(&reader->numbers, value->text);
	buffer_putc(&reader->numbers, ' ');
	TRY_ALLOC(!reader->numbers.failure && vec_push(&reader->offsets, value->offset));
	return NULL;
}

/* The number that keep_number got as its nth, which `rest` starts with. */
static struct json_value take_number(const struct reader *reader, struct span *rest, size_t n)
{
	struct json_value value = {.name = reader->thread.evented ? "at" : "weights",
	                           .offset = reader->offsets.items[n]};
	span_split(rest, ' ', &value.text);
	return value;
}

/* The thread's unit, or a finer one if it has counts with fractions. */
static struct file_unit unit_of_thread(const struct reader *reader)
{
	struct span rest = buffer_span(&reader->numbers), text;
	while (reader->thread.unit->measure == COUNT && span_split(&rest, ' ', &text)) {
		int64_t fine;
		if (number_parse_scaled(text, UNIT_MICROCOUNT_DECIMALS, &fine) == NUMBER_OK &&
		    fine % unit_parse(SPAN("count")).size)
			return (struct file_unit){.measure = FRACTIONS, .decimals = UNIT_MICROCOUNT_DECIMALS};
	}
	return *reader->thread.unit;
}

static struct cprof_error *keep_sample(struct reader *reader, struct waiting_sample sample)
{
	sample.labels = reader->thread.labels;
	TRY_ALLOC(!sample.value || vec_push(&reader->samples, sample));
	return NULL;
}

static struct cprof_error *weigh_stacks(struct reader *reader, struct file_unit unit)
{
	struct span rest = buffer_span(&reader->numbers);
	for (size_t n = 0; n < reader->nodes.len; n++) {
		struct json_value weight = take_number(reader, &rest, n);
		struct waiting_sample sample = {
		    .node = reader->nodes.items[n], .time = NO_TIME, .measure = unit.measure};
		TRY(json_amount(&weight, unit.decimals, &sample.value));
		TRY(keep_sample(reader, sample));
	}
	return NULL;
}

/* The time between two events goes to the frames that are then open. */
static struct cprof_error *weigh_events(struct reader *reader, struct file_unit unit)
{
	if (reader->thread.node != NO_NODE)
		return error_new(CPROF_ERR_CORRUPT, "frame %u is never closed",
		                 reader->tree.nodes.items[reader->thread.node].location);
	struct span rest = buffer_span(&reader->numbers);
	for (int64_t n = 0, before = 0, now; (size_t)n < reader->nodes.len; n++, before = now) {
		struct json_value at = take_number(reader, &rest, n);
		TRY(json_number(&at, unit.decimals, &now));
		if (n && now < before)
			return error_at_byte(at.offset, "an event is earlier than the one before it");
		bool timed = unit.measure == TIME && before >= 0 && now >= 0;
		if (timed)
			time_range_add(&reader->times, now);
		if (!n || reader->nodes.items[n - 1] == NO_NODE)
			continue;
		struct waiting_sample sample = {.node = reader->nodes.items[n - 1],
		                                .time = timed ? before : NO_TIME,
		                                .measure = unit.measure};
		if (__builtin_sub_overflow(now, before, &sample.value))
			return error_at_byte(at.offset, "overflow: a duration does not fit in 64 bits");
		TRY(keep_sample(reader, sample));
	}
	return NULL;
}

static struct cprof_error *end_thread(struct reader *reader)
{
	if (!reader->thread.unit || reader->thread.sampled == reader->thread.evented)
		return error_new(CPROF_ERR_CORRUPT,
		                 "a profile needs a \"unit\", and either \"samples\" or \"events\"");
	if (reader->nodes.len != reader->offsets.len)
		return error_new(CPROF_ERR_CORRUPT, "a profile has %zu %s but %zu %s", reader->nodes.len,
		                 reader->thread.sampled ? "samples" : "events", reader->offsets.len,
		                 reader->thread.sampled ? "weights" : "times");
	struct file_unit unit = unit_of_thread(reader);
	if (!reader->samples.len)
		reader->first_measure = unit.measure;
	reader->uses[unit.measure] = true;
	return (reader->thread.sampled ? weigh_stacks : weigh_events)(reader, unit);
}

static struct cprof_error *read_unit(struct reader *reader, struct span name)
{
	for (size_t i = 0; i < COUNT_OF(file_units); i++)
		if (span_is(name, file_units[i].name)) {
			reader->thread.unit = &file_units[i];
			return NULL;
		}
	return error_new(CPROF_ERR_CORRUPT, "unknown unit \"%.*s\"", SPAN_ARGS(span_head(name, 40)));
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
		reader->nodes.len = reader->numbers.len = reader->offsets.len = 0;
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
		return read_unit(reader, value->text);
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
		return keep_number(reader, value);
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
		return keep_number(reader, value);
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

/* Adds a value type for each measure in use, and gives its place. */
static struct cprof_error *add_types(struct reader *reader, size_t ret[MEASURES])
{
	struct cprof_profile *profile = reader->profile;
	reader->uses[reader->first_measure] = true;
	for (int measure = 0; measure < MEASURES; measure++) {
		ret[measure] = profile->types.len;
		/* Whole counts then join the fractions, which come next. */
		if (reader->uses[measure] && !(measure == COUNT && reader->uses[FRACTIONS]))
			TRY(profile_add_type(profile, span_of(value_types[measure].name),
			                     span_of(value_types[measure].unit)));
	}
	profile->default_type = profile_add_text(profile, value_types[reader->first_measure].name);
	return NULL;
}

static struct cprof_error *end_file(struct reader *reader)
{
	struct cprof_profile *profile = reader->profile;
	if (!reader->has_threads)
		return error_new(CPROF_ERR_CORRUPT, "there is no list of \"profiles\"");
	if ((size_t)reader->frames_needed > reader->locations.len)
		return error_at_byte(reader->frames_needed_at, "there is no frame %lld among the %zu",
		                     (long long)reader->frames_needed - 1, reader->locations.len);
	vec_each (node, &reader->tree.nodes)
		node->location = reader->locations.items[node->location];
	size_t types[MEASURES];
	TRY(add_types(reader, types));
	int64_t count_size = reader->uses[FRACTIONS] ? unit_parse(SPAN("count")).size : 1;
	vec_each (waiting, &reader->samples) {
		int64_t values[MEASURES] = {0};
		size_t type = types[waiting->measure];
		if (__builtin_mul_overflow(waiting->value, waiting->measure == COUNT ? count_size : 1,
		                           &values[type]))
			return value_overflow(profile, type);
		struct sample sample = {.labels = waiting->labels, .time = waiting->time};
		TRY(node_tree_stack(&reader->tree, profile, waiting->node, &sample.stack));
		TRY(profile_add_sample(profile, sample, values));
	}
	time_range_apply(&reader->times, profile);
	return profile_error(profile);
}

static struct cprof_error *on_end(void *context, int id)
{
	struct reader *reader = context;
	switch (id) {
	case FRAME:
		return end_frame(reader);
	case STACK:
		TRY_ALLOC(vec_push(&reader->nodes, reader->thread.node));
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
	CLEANUP(reader_deinit) struct reader reader = {.profile = profile, .first_measure = COUNT};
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
