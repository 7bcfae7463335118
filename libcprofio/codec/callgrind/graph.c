#include "codec/callgrind/graph.h"

#include "model/value.h"

/* What building a graph needs besides. */
struct builder {
	struct graph *graph;
	u32_vec frame_sites; /* parallel to rows.ids */
	u32_vec path;        /* sites, root first */
	u32_vec seen_in;     /* by function: the last sample that had it, plus one */
	u8_vec inherited;    /* by value type: whether callers share it */
	size_t count_type;   /* gives the number of calls; or NO_TYPE */
};

static void builder_deinit(struct builder *builder)
{
	vec_free(&builder->frame_sites);
	vec_free(&builder->path);
	vec_free(&builder->seen_in);
	vec_free(&builder->inherited);
}

void graph_deinit(struct graph *graph)
{
	rows_deinit(&graph->rows);
	table_deinit(&graph->functions);
	table_deinit(&graph->sites);
	vec_free(&graph->start_lines);
	map_deinit(&graph->arcs);
	vec_free(&graph->costs);
}

static uint32_t as_position(int64_t line)
{
	return line > 0 && line <= UINT32_MAX ? line : 0;
}

static struct cprof_error *add_site(struct graph *graph, struct graph_function function,
                                    int64_t start_line, int64_t line, uint32_t *ret)
{
	struct graph_site site = {table_intern(&graph->functions, &function, sizeof(function)),
	                          as_position(line ? line : start_line)};
	TRY_ALLOC(site.function != TABLE_NONE);
	if (site.function == graph->start_lines.len)
		TRY_ALLOC(vec_push(&graph->start_lines, as_position(start_line)));
	*ret = table_intern(&graph->sites, &site, sizeof(site));
	TRY_ALLOC(*ret != TABLE_NONE);
	return NULL;
}

static struct cprof_error *add_frame_sites(struct builder *builder, uint32_t id)
{
	struct graph *graph = builder->graph;
	const struct location *location = profile_location(graph->profile, id);
	struct row_path frames = rows_of_location(&graph->rows, id);
	for (size_t i = 0; i < frames.len; i++) {
		struct line line = location->line_count ? location->lines[i] : (struct line){0};
		const struct function *source = profile_function(graph->profile, line.function);
		struct graph_function function = {frames.rows[i], source->file,
		                                  profile_mapping(graph->profile, location->mapping)->file};
		TRY(add_site(graph, function, source->start_line, line.line,
		             &builder->frame_sites.items[graph->rows.first.items[id] + i]));
	}
	return NULL;
}

static struct cprof_error *add_sites(struct builder *builder)
{
	struct graph *graph = builder->graph;
	const struct rows *rows = &graph->rows;
	uint32_t root;
	TRY(add_site(graph, (struct graph_function){ADDED_ROOT_ROW}, 0, 0, &root));
	TRY_ALLOC(vec_resize(&builder->frame_sites, rows->ids.len));
	for (size_t id = 0; id + 1 < rows->first.len; id++)
		TRY(add_frame_sites(builder, id));
	TRY_ALLOC(vec_resize(&builder->seen_in, table_len(&graph->functions)));
	return NULL;
}

/* The path starts with the added root. */
static struct cprof_error *find_path(struct builder *builder, const struct sample *sample)
{
	const struct rows *rows = &builder->graph->rows;
	struct stack stack = profile_stack(rows->profile, sample->stack);
	builder->path.len = 0;
	TRY_ALLOC(vec_push(&builder->path, 0));
	while (stack.depth--) {
		const uint32_t *first = &rows->first.items[stack.locations[stack.depth]];
		for (uint32_t frame = first[1]; frame-- > first[0];)
			TRY_ALLOC(vec_push(&builder->path, builder->frame_sites.items[frame]));
	}
	return NULL;
}

static struct cprof_error *add_arc(struct builder *builder, uint32_t site, uint32_t callee,
                                   uint32_t sample, uint64_t calls)
{
	struct graph *graph = builder->graph;
	size_t width = graph->profile->types.len;
	uint64_t *count = map_put(&graph->arcs, map_pair(site, callee));
	TRY_ALLOC(count && vec_resize(&graph->costs, graph->arcs.entries.len * width));
	const int64_t *values = profile_values(graph->profile, sample);
	*count = MIN(*count + calls, (uint64_t)INT64_MAX);
	if (callee != NO_CALLEE) {
		if (builder->seen_in.items[callee] == sample + 1)
			return NULL;
		builder->seen_in.items[callee] = sample + 1;
	}
	size_t arc =
	    (size_t)((char *)count - (char *)graph->arcs.entries.items) / sizeof(struct map_entry);
	for (size_t type = 0; type < width; type++)
		if (callee == NO_CALLEE || builder->inherited.items[type])
			graph->costs.items[arc * width + type] += values[type];
	return NULL;
}

static struct cprof_error *add_sample(struct builder *builder, uint32_t sample)
{
	const struct cprof_profile *profile = builder->graph->profile;
	const int64_t *values = profile_values(profile, sample);
	bool costs_callers = false;
	for (size_t type = 0; type < profile->types.len; type++)
		costs_callers |= values[type] && builder->inherited.items[type];
	bool is_counted = builder->count_type != NO_TYPE;
	uint64_t count = is_counted ? values[builder->count_type] : 1;
	bool leaf_only = is_counted && !builder->inherited.items[builder->count_type];

	TRY(find_path(builder, &profile->samples.items[sample]));
	const uint32_t *sites = builder->path.items;
	for (size_t i = 1; i < builder->path.len; i++) {
		uint64_t calls = leaf_only && i + 1 < builder->path.len ? 0 : count;
		if (calls || costs_callers)
			TRY(add_arc(builder, sites[i - 1], graph_site(builder->graph, sites[i])->function,
			            sample, calls));
	}
	return add_arc(builder, vec_last(&builder->path), NO_CALLEE, sample, 0);
}

static size_t find_count_type(const struct cprof_profile *profile)
{
	static const char *const names[] = {VALUE_SAMPLES, VALUE_ENTRIES, VALUE_CALLS};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		size_t type = value_find(profile, span_of(names[i]));
		if (type != NO_TYPE && !value_decimals(profile, type))
			return type;
	}
	return NO_TYPE;
}

struct cprof_error *graph_init(struct graph *graph, const struct cprof_profile *profile)
{
	*graph = (struct graph){.profile = profile};
	CLEANUP(builder_deinit)
	struct builder builder = {graph, .count_type = find_count_type(profile)};
	for (size_t type = 0; type < profile->types.len; type++)
		TRY_ALLOC(vec_push(&builder.inherited, !value_is_execution_count(profile, type)));
	TRY(rows_init(&graph->rows, profile, &(struct rows_options){.by = ROW_FUNCTION}));
	TRY(add_sites(&builder));
	for (size_t sample = 0; sample < profile->samples.len; sample++)
		TRY(add_sample(&builder, sample));
	return NULL;
}
