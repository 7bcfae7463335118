#include "model/copy.h"

static bool reset(u32_vec *ids, size_t count)
{
	ids->len = 0;
	return vec_resize(ids, count);
}

struct cprof_error *copier_start(struct copier *copier, struct cprof_profile *to,
                                 const struct cprof_profile *from)
{
	copier->to = to;
	copier->from = from;
	TRY_ALLOC(reset(&copier->strings, table_len(&from->strings)) &&
	          reset(&copier->functions, table_len(&from->functions)) &&
	          reset(&copier->mappings, from->mappings.len) &&
	          reset(&copier->locations, table_len(&from->locations)) &&
	          reset(&copier->stacks, table_len(&from->stacks)) &&
	          reset(&copier->label_sets, table_len(&from->label_sets)));
	return NULL;
}

void copier_deinit(struct copier *copier)
{
	vec_free(&copier->strings);
	vec_free(&copier->functions);
	vec_free(&copier->mappings);
	vec_free(&copier->locations);
	vec_free(&copier->stacks);
	vec_free(&copier->label_sets);
	vec_free(&copier->frames);
	vec_free(&copier->lines);
	vec_free(&copier->labels);
}

/* The target's id from the map, where `make` puts it the first time. */
static ALWAYS_INLINE uint32_t copy_once(struct copier *copier, const u32_vec *map, uint32_t id,
                                        uint32_t (*make)(struct copier *copier, uint32_t id))
{
	if (!map->items[id] && id)
		map->items[id] = make(copier, id);
	return map->items[id];
}

static uint32_t make_string(struct copier *copier, uint32_t id)
{
	return profile_id(copier->to,
	                  table_intern_from(&copier->to->strings, &copier->from->strings, id));
}

uint32_t copy_string(struct copier *copier, uint32_t id)
{
	return copy_once(copier, &copier->strings, id, make_string);
}

static uint32_t make_function(struct copier *copier, uint32_t id)
{
	struct function function = *profile_function(copier->from, id);
	function.name = copy_string(copier, function.name);
	function.system_name = copy_string(copier, function.system_name);
	function.file = copy_string(copier, function.file);
	return profile_add_function(copier->to, function);
}

static uint32_t make_mapping(struct copier *copier, uint32_t id)
{
	struct mapping mapping = *profile_mapping(copier->from, id);
	mapping.file = copy_string(copier, mapping.file);
	mapping.build_id = copy_string(copier, mapping.build_id);
	/* Only a new mapping takes its note along, so that the target gains no unused string. */
	uint32_t note = mapping.note;
	size_t count = copier->to->mappings.len;
	id = profile_add_mapping(copier->to, mapping);
	if (id == count)
		copier->to->mappings.items[id].note = copy_string(copier, note);
	return id;
}

uint32_t copy_mapping(struct copier *copier, uint32_t id)
{
	return copy_once(copier, &copier->mappings, id, make_mapping);
}

static uint32_t make_location(struct copier *copier, uint32_t id)
{
	const struct location *location = profile_location(copier->from, id);
	struct location head = *location;
	head.mapping = copy_mapping(copier, head.mapping);
	if (!profile_check(copier->to, vec_reserve(&copier->lines, head.line_count)))
		return 0;
	for (size_t i = 0; i < head.line_count; i++) {
		struct line *line = &copier->lines.items[i];
		*line = location->lines[i];
		line->function = copy_once(copier, &copier->functions, line->function, make_function);
		/* A location with no lines keeps its address, which is all that it has. */
		if (copier->aggregate >= AGGREGATE_LINES) {
			head.offset = NO_ADDRESS;
			line->column = 0;
		}
		if (copier->aggregate >= AGGREGATE_FUNCTIONS)
			line->line = 0;
	}
	return profile_add_location(copier->to, head, copier->lines.items);
}

static uint32_t make_stack(struct copier *copier, uint32_t id)
{
	struct stack stack = profile_stack(copier->from, id);
	if (!profile_check(copier->to, vec_reserve(&copier->frames, stack.depth)))
		return 0;
	for (size_t i = 0; i < stack.depth; i++)
		copier->frames.items[i] =
		    copy_once(copier, &copier->locations, stack.locations[i], make_location);
	return profile_add_stack(copier->to, copier->frames.items, stack.depth);
}

uint32_t copy_stack(struct copier *copier, uint32_t id)
{
	return copy_once(copier, &copier->stacks, id, make_stack);
}

bool copier_drops_label(const struct copier *copier, struct span key)
{
	if (copier->drop_labels)
		vec_each (list, copier->drop_labels)
			for (struct span dropped, rest = span_of(*list); span_split(&rest, ',', &dropped);)
				if (span_equal(key, span_trim(dropped)))
					return true;
	return false;
}

static uint32_t make_labels(struct copier *copier, uint32_t id)
{
	struct labels labels = profile_labels(copier->from, id);
	if (!profile_check(copier->to, vec_reserve(&copier->labels, labels.count)))
		return 0;
	size_t count = 0;
	for (size_t i = 0; i < labels.count; i++) {
		struct label label = labels.items[i];
		if (copier_drops_label(copier, profile_string(copier->from, label.key)))
			continue;
		label.key = copy_string(copier, label.key);
		label.text = copy_string(copier, label.text);
		label.unit = copy_string(copier, label.unit);
		copier->labels.items[count++] = label;
	}
	return profile_add_labels(copier->to, copier->labels.items, count);
}

uint32_t copy_labels(struct copier *copier, uint32_t id)
{
	return copy_once(copier, &copier->label_sets, id, make_labels);
}
