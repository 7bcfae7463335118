/* The JSON of GraalVM's CPU sampler, a call tree for each thread, and of its CPU tracer, a list of
 * source sections with execution counts. Both print amid the program's own output. */
#include "base/number.h"
#include "codec/codec.h"
#include "codec/json.h"
#include "codec/node_tree.h"
#include "codec/time_range.h"
#include "model/value.h"

/* clang-format off */
enum {
	TOOL = JSON_TOP + 1, CONTEXTS, CONTEXT, PERIOD, NODES, NODE, THREAD, NAME, HITS, HIT_TIMES,
	HIT_TIME, EXECUTIONS, SECTION, SOURCE_NAME, PATH, START_LINE, END_LINE,
};
/* clang-format on */

/* A thread, a frame and a traced section are all read as nodes. Old releases have no contexts. */
static const struct json_rule rules[] = {
    {NODE, "root_name", JSON_STRING, NAME},
    {NODE, "source_section", JSON_OBJECT, SECTION},
    {NODE, "self_hit_count", JSON_NUMBER, HITS},
    {NODE, "self_hit_times", JSON_ARRAY, HIT_TIMES},
    {NODE, "children", JSON_ARRAY, NODES},
    {NODE, "count", JSON_NUMBER, EXECUTIONS},
    {NODE, "thread", JSON_STRING, THREAD},
    {NODE, "samples", JSON_ARRAY, NODES},
    {NODES, NULL, JSON_OBJECT, NODE},
    {HIT_TIMES, NULL, JSON_NUMBER, HIT_TIME},
    {SECTION, "source_name", JSON_STRING, SOURCE_NAME},
    {SECTION, "path", JSON_STRING, PATH},
    {SECTION, "start_line", JSON_NUMBER, START_LINE},
    {SECTION, "end_line", JSON_NUMBER, END_LINE},
    {CONTEXT, "period", JSON_NUMBER, PERIOD},
    {CONTEXT, "profile", JSON_ARRAY, NODES},
    {CONTEXTS, NULL, JSON_OBJECT, CONTEXT},
    {JSON_TOP, "tool", JSON_STRING, TOOL},
    {JSON_TOP, "contexts", JSON_ARRAY, CONTEXTS},
    {JSON_TOP, "period", JSON_NUMBER, PERIOD},
    {JSON_TOP, "profile", JSON_ARRAY, NODES},
};

enum { MILLISECOND_DECIMALS = 6, DEFAULT_PERIOD_NS = 10000000 };
enum { EXECUTIONS_TYPE, SAMPLES_TYPE, CPU_TYPE, TYPES };

/* What the tree's node of the same index lacks. */
struct node {
	struct function function;
	bool is_frame;
	uint32_t labels;
	int64_t hits, executions;
	size_t first_time, time_count;
};

struct reader {
	struct cprof_profile *profile;
	struct node_tree tree;
	VEC(struct node) nodes; /* of the context being read */
	i64_vec times;          /* of their hits */
	uint32_t current;       /* the node being read */
	int64_t period;
	struct time_range range;
	bool sampled, traced;
};

static void reader_deinit(struct reader *reader)
{
	node_tree_deinit(&reader->tree);
	vec_free(&reader->nodes);
	vec_free(&reader->times);
}

/* Java describes a thread as Thread[#ID,NAME,PRIORITY,GROUP], in older releases with no id. */
static struct task parse_thread(struct span text)
{
	struct task task = {.thread = text, .pid = NO_TASK_ID, .tid = NO_TASK_ID};
	const struct span prefix = SPAN("Thread[");
	if (!span_starts(text, prefix))
		return task;
	struct span name = span_from(text, prefix.size);
	for (int field = 0; field < 2; field++) {
		const char *comma = name.size ? memrchr(name.data, ',', name.size) : NULL;
		if (!comma)
			return task;
		name = span_between(name.data, comma);
	}
	struct span rest = name, id;
	bool has_id = span_split(&rest, ',', &id) && rest.data && span_starts(id, SPAN("#")) &&
	              number_parse_i64(span_from(id, 1), &task.tid);
	task.thread = has_id ? rest : name;
	return task;
}

static struct cprof_error *on_node_value(struct reader *reader, const struct json_value *value)
{
	struct cprof_profile *profile = reader->profile;
	struct node *node = &reader->nodes.items[reader->current];
	int64_t number;
	switch (value->id) {
	case THREAD:
		node->labels = profile_add_task(profile, parse_thread(value->text));
		return NULL;
	case NAME:
		node->is_frame = true;
		node->function.name = profile_add_string(profile, value->text);
		return NULL;
	case HITS:
		reader->sampled = node->is_frame = true;
		return json_amount(value, 0, &node->hits);
	case EXECUTIONS:
		reader->traced = node->is_frame = true;
		return json_amount(value, 0, &node->executions);
	case HIT_TIMES:
		node->first_time = reader->times.len;
		node->time_count = 0;
		return NULL;
	case HIT_TIME:
		TRY(json_amount(value, MILLISECOND_DECIMALS, &number));
		TRY_ALLOC(vec_push(&reader->times, number));
		node->time_count++;
		return NULL;
	case SOURCE_NAME:
	case PATH:
		if (value->text.size && (value->id == PATH || !node->function.file))
			node->function.file = profile_add_string(profile, value->text);
		return NULL;
	case START_LINE:
	case END_LINE:
		TRY(json_number(value, 0, &number));
		number = MIN(MAX(number, 0), UINT32_MAX);
		if (value->id == START_LINE)
			node->function.start_line = number;
		else
			node->function.end_line = number;
		return NULL;
	default:
		return NULL;
	}
}

static struct cprof_error *on_value(void *context, const struct json_value *value)
{
	struct reader *reader = context;
	switch (value->id) {
	case TOOL:
		reader->sampled |= span_is(value->text, "cpusampler");
		reader->traced |= span_is(value->text, "cputracer");
		return NULL;
	case PERIOD:
		return json_amount(value, MILLISECOND_DECIMALS, &reader->period);
	case NODE:
		TRY(node_tree_add(&reader->tree, reader->current, 0));
		TRY_ALLOC(vec_push(&reader->nodes, (struct node){0}));
		reader->current = reader->nodes.len - 1;
		return NULL;
	default:
		return reader->current == NO_NODE ? NULL : on_node_value(reader, value);
	}
}

static struct cprof_error *add_samples(struct reader *reader, uint32_t index)
{
	struct cprof_profile *profile = reader->profile;
	const struct node *node = &reader->nodes.items[index];
	struct sample sample = {.labels = node->labels, .time = NO_TIME};
	TRY(node_tree_stack(&reader->tree, profile, index, &sample.stack));
	size_t timed = MIN(node->time_count, (size_t)node->hits);
	int64_t values[TYPES] = {node->executions, node->hits - timed};
	if (__builtin_mul_overflow(values[SAMPLES_TYPE], reader->period, &values[CPU_TYPE]))
		return value_overflow(profile, CPU_TYPE);
	if (values[EXECUTIONS_TYPE] || values[SAMPLES_TYPE])
		TRY(profile_add_sample(profile, sample, values));
	for (size_t i = 0; i < timed; i++) {
		sample.time = reader->times.items[node->first_time + i];
		time_range_add(&reader->range, sample.time);
		TRY(profile_add_sample(profile, sample, (int64_t[TYPES]){0, 1, reader->period}));
	}
	return NULL;
}

static struct cprof_error *end_context(struct reader *reader)
{
	struct cprof_profile *profile = reader->profile;
	/* A parent comes before its children. */
	for (size_t i = 0; i < reader->nodes.len; i++) {
		struct node *node = &reader->nodes.items[i];
		struct tree_node *place = &reader->tree.nodes.items[i];
		if (place->parent != NO_NODE)
			node->labels = reader->nodes.items[place->parent].labels;
		if (node->is_frame && !node->function.name)
			node->function.name = profile_add_text(profile, "(anonymous)");
		if (node->is_frame)
			place->location = profile_add_frame(profile, node->function, 0);
		if (node->hits)
			profile->period = MAX(profile->period, reader->period);
		if (node->hits || node->executions)
			TRY(add_samples(reader, i));
	}
	reader->nodes.len = reader->tree.nodes.len = reader->times.len = 0;
	reader->period = DEFAULT_PERIOD_NS;
	return NULL;
}

static struct cprof_error *on_end(void *context, int id)
{
	struct reader *reader = context;
	if (id == NODE)
		reader->current = reader->tree.nodes.items[reader->current].parent;
	return id == CONTEXT || id == JSON_TOP ? end_context(reader) : NULL;
}

/* The first object that starts as one of the tools' does, or NULL. */
static const char *find_document(struct span text)
{
	static const char *const starts[][2] = {
	    {"tool", "\"cpu"},    {"version", "\""}, {"contexts", "["},          {"profile", "["},
	    {"sample_count", ""}, {"period", ""},    {"gathered_hit_times", ""},
	};
	for (const char *brace; (brace = span_find(text, SPAN("{")));) {
		text = span_between(brace + 1, span_end(text));
		for (size_t i = 0; i < COUNT_OF(starts); i++)
			if (json_starts_with_key(text, starts[i][0], starts[i][1]))
				return brace;
	}
	return NULL;
}

/* Passes over the program's output, and tells whether a document follows it. */
static struct cprof_error *skip_to_document(struct input *in, bool *ret)
{
	enum { LONGEST_START = 1024 };
	for (;;) {
		struct span text;
		TRY(input_peek(in, 2 * LONGEST_START, &text));
		const char *start = find_document(text);
		*ret = start;
		bool last = start || text.size < 2 * LONGEST_START;
		input_skip(in,
		           start ? (size_t)(start - text.data) : text.size - (last ? 0 : LONGEST_START));
		if (last)
			return NULL;
	}
}

static struct cprof_error *read_truffle(struct input *in, const struct read_options *options UNUSED,
                                        struct cprof_profile *profile)
{
	static const struct json_reader json = {rules, COUNT_OF(rules), on_value, on_end};
	CLEANUP(reader_deinit)
	struct reader reader = {.profile = profile, .current = NO_NODE, .period = DEFAULT_PERIOD_NS};
	TRY(profile_add_type(profile, SPAN(VALUE_EXECUTIONS), SPAN("count")));
	TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(profile, SPAN("cpu"), SPAN("nanoseconds")));
	for (;;) {
		bool found;
		TRY(skip_to_document(in, &found));
		if (!found)
			break;
		TRY(json_read_object(in, &json, &reader));
	}
	if (!reader.sampled && !reader.traced)
		return error_at_byte(input_offset(in), "found no JSON of GraalVM's CPU sampler or tracer");
	if (reader.sampled)
		profile->period_type = profile->types.items[CPU_TYPE];
	profile->time_ns = reader.range.first;
	time_range_apply(&reader.range, profile);
	static const size_t types[] = {EXECUTIONS_TYPE, SAMPLES_TYPE, CPU_TYPE};
	TRY(profile_keep_types(profile, types + !reader.traced, reader.traced + 2 * reader.sampled));
	return profile_error(profile);
}

static bool probe_truffle(struct span head)
{
	const char *start = find_document(head);
	if (!start)
		return false;
	head = span_between(start, span_end(head));
	return json_has_key(head, "tool", "\"cpusampler") ||
	       json_has_key(head, "tool", "\"cputracer") || json_has_key(head, "root_name", "\"") ||
	       json_has_key(head, "self_hit_count", "") || json_has_key(head, "gathered_hit_times", "");
}

const struct codec codec_truffle = {
    .name = "truffle",
    .probe = probe_truffle,
    .read = read_truffle,
};
