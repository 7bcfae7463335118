/* The format of Valgrind's callgrind, for KCachegrind and callgrind_annotate. */
#include "base/escape.h"
#include "codec/callgrind/graph.h"
#include "codec/codec.h"
#include "model/value.h"

/* A name is spelt out with its number once, and is the number alone from then on. */
enum name_space { OBJECTS, FILES, FUNCTIONS, NAME_SPACES };

struct writer {
	const struct cprof_profile *profile;
	struct buffer *out;
	struct graph graph;
	size_t first_type; /* viewers sort by the first event */
	i64_vec totals;
	u32_vec order; /* of the arcs to write */
	u8_vec spelt[NAME_SPACES];
};

static void writer_deinit(struct writer *writer)
{
	graph_deinit(&writer->graph);
	vec_free(&writer->totals);
	vec_free(&writer->order);
	for (int space = 0; space < NAME_SPACES; space++)
		vec_free(&writer->spelt[space]);
}

static size_t type_of_event(const struct writer *writer, size_t event)
{
	return event ? event - (event <= writer->first_type) : writer->first_type;
}

static struct cprof_error *add_totals(struct writer *writer)
{
	const struct cprof_profile *profile = writer->profile;
	vec_each (value, &profile->values)
		if (*value < 0)
			return error_new(CPROF_ERR_INCOMPATIBLE,
			                 "callgrind cannot hold negative values; cprof and pprof can");
	TRY_ALLOC(vec_resize(&writer->totals, profile->types.len));
	for (size_t type = 0; type < profile->types.len; type++)
		TRY(value_total(profile, type, &writer->totals.items[type]));
	return NULL;
}

static void put_costs(const struct writer *writer, const int64_t *costs)
{
	for (size_t event = 0; event < writer->profile->types.len; event++) {
		buffer_putc(writer->out, ' ');
		buffer_put_i64(writer->out, costs[type_of_event(writer, event)]);
	}
	buffer_putc(writer->out, '\n');
}

/* An event's name is a letter, then letters and digits, and differs from the others. */
static struct cprof_error *add_event_name(struct table *events, struct span value_name)
{
	AUTO_BUFFER struct buffer name = {0};
	for (size_t i = 0; i < value_name.size; i++) {
		char c = value_name.data[i];
		if (is_letter(c) || (name.len && is_digit(c)))
			buffer_putc(&name, c);
	}
	if (!name.len)
		buffer_puts(&name, "value");
	size_t count = table_len(events);
	for (;; buffer_put_i64(&name, (int64_t)count + 1)) {
		TRY_ALLOC(!name.failure && table_intern(events, name.data, name.len) != TABLE_NONE);
		if (table_len(events) > count)
			return NULL;
	}
}

static struct cprof_error *put_header(const struct writer *writer)
{
	const struct cprof_profile *profile = writer->profile;
	struct buffer *out = writer->out;
	CLEANUP(table_deinit) struct table events = {0};
	buffer_puts(out, "# callgrind format\nversion: 1\ncreator: cprof " CPROF_VERSION
	                 "\npositions: line\n");
	for (size_t event = 0; event < profile->types.len; event++) {
		struct value_type type = profile->types.items[type_of_event(writer, event)];
		TRY(add_event_name(&events, profile_string(profile, type.name)));
		buffer_printf(out, "event: %s : ", table_get(&events, event).data);
		escape_put(out, profile_string(profile, type.name), ESCAPE_TERMINAL);
		buffer_puts(out, " (");
		escape_put(out, profile_string(profile, type.unit), ESCAPE_TERMINAL);
		buffer_puts(out, ")\n");
	}
	buffer_puts(out, "events:");
	for (size_t event = 0; event < profile->types.len; event++)
		buffer_printf(out, " %s", table_get(&events, event).data);
	buffer_puts(out, "\nsummary:");
	put_costs(writer, writer->totals.items);
	return NULL;
}

static uint32_t caller_of(const struct graph *graph, uint32_t arc)
{
	return graph_site(graph, graph->arcs.entries.items[arc].key >> 32)->function;
}

static uint32_t callee_of(const struct graph *graph, uint32_t arc)
{
	return (uint32_t)graph->arcs.entries.items[arc].key;
}

static int compare_arcs(const void *first, const void *second, void *graph)
{
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
	int order = COMPARE(caller_of(graph, a), caller_of(graph, b));
	return order ? order : COMPARE(a, b);
}

/* Groups the arcs by function. The added root's calls stay only if they are needed. */
static struct cprof_error *order_arcs(struct writer *writer)
{
	enum { BY_ROOT = 1, BY_OTHERS = 2 };
	struct graph *graph = &writer->graph;
	AUTO_VEC u8_vec called = {0};
	TRY_ALLOC(vec_resize(&called, table_len(&graph->functions)) && called.items);
	bool needs_root = false;
	for (uint32_t arc = 0; arc < graph->arcs.entries.len; arc++)
		if (callee_of(graph, arc) != NO_CALLEE) {
			uint8_t *by = &called.items[callee_of(graph, arc)];
			*by |= caller_of(graph, arc) ? BY_OTHERS : BY_ROOT;
			needs_root |= *by == (BY_ROOT | BY_OTHERS);
		}
	for (uint32_t arc = 0; arc < graph->arcs.entries.len; arc++)
		if (needs_root || caller_of(graph, arc) || callee_of(graph, arc) == NO_CALLEE)
			TRY_ALLOC(vec_push(&writer->order, arc));
	vec_sort_with(&writer->order, compare_arcs, graph);
	return NULL;
}

static void put_name(struct writer *writer, const char *key, enum name_space space, uint32_t id,
                     struct span name)
{
	struct buffer *out = writer->out;
	buffer_puts(out, key);
	buffer_puts(out, "=(");
	buffer_put_i64(out, (int64_t)id + 1);
	buffer_putc(out, ')');
	if (!writer->spelt[space].items[id]) {
		writer->spelt[space].items[id] = true;
		buffer_putc(out, ' ');
		escape_put(out, span_trim(name).size ? name : SPAN("???"), ESCAPE_TERMINAL);
	}
	buffer_putc(out, '\n');
}

/* Names a function, or with a caller, the target of a call from it. */
static void put_function(struct writer *writer, uint32_t id, const struct graph_function *caller)
{
	const struct graph_function *function = graph_function(&writer->graph, id);
	if (!caller || caller->object != function->object)
		put_name(writer, caller ? "cob" : "\nob", OBJECTS, function->object,
		         profile_string(writer->profile, function->object));
	if (!caller || caller->file != function->file)
		put_name(writer, caller ? "cfi" : "fl", FILES, function->file,
		         profile_string(writer->profile, function->file));
	put_name(writer, caller ? "cfn" : "fn", FUNCTIONS, id,
	         id ? rows_name(&writer->graph.rows, function->row) : SPAN("[root]"));
}

static void put_arc(struct writer *writer, uint32_t arc)
{
	const struct graph *graph = &writer->graph;
	const struct map_entry *entry = &graph->arcs.entries.items[arc];
	const struct graph_site *site = graph_site(graph, entry->key >> 32);
	uint32_t callee = callee_of(graph, arc);
	if (callee != NO_CALLEE) {
		put_function(writer, callee, graph_function(graph, site->function));
		/* callgrind_annotate takes the cost of no calls for the caller's own. */
		buffer_puts(writer->out, "calls=");
		buffer_put_i64(writer->out, (int64_t)MAX(entry->value, 1));
		buffer_putc(writer->out, ' ');
		buffer_put_i64(writer->out, graph->start_lines.items[callee]);
		buffer_putc(writer->out, '\n');
	}
	buffer_put_i64(writer->out, site->line);
	put_costs(writer, graph->costs.items + arc * writer->profile->types.len);
}

static struct cprof_error *write_callgrind(const struct cprof_profile *profile,
                                           const struct write_options *options, struct buffer *out)
{
	CLEANUP(writer_deinit) struct writer writer = {.profile = profile, .out = out};
	TRY(value_choose(profile, options->value, &writer.first_type));
	TRY(add_totals(&writer));
	TRY(graph_init(&writer.graph, profile));
	TRY(order_arcs(&writer));
	TRY_ALLOC(vec_resize(&writer.spelt[OBJECTS], table_len(&profile->strings)) &&
	          vec_resize(&writer.spelt[FILES], table_len(&profile->strings)) &&
	          vec_resize(&writer.spelt[FUNCTIONS], table_len(&writer.graph.functions)));
	TRY(put_header(&writer));
	uint32_t function = NO_CALLEE;
	vec_each (arc, &writer.order) {
		if (function != caller_of(&writer.graph, *arc)) {
			function = caller_of(&writer.graph, *arc);
			put_function(&writer, function, NULL);
		}
		put_arc(&writer, *arc);
	}
	buffer_puts(out, "\ntotals:");
	put_costs(&writer, writer.totals.items);
	return NULL;
}

const struct codec codec_callgrind = {
    .name = "callgrind",
    .extensions = {".callgrind"},
    .holds = HOLDS_VALUES | HOLDS_VALUE_NAMES | HOLDS_SOURCE,
    .write = write_callgrind,
};
