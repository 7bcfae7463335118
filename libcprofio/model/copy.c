/* The target is far larger than the processor's caches, so entries are looked up in batches whose
 * cache misses overlap: first all strings, then the functions, the locations and the stacks. */
#include "model/copy.h"

enum { BATCH = 256 };
/* In a map, for an entry that is listed and not yet copied. */
#define LISTED UINT32_MAX

static bool reset(struct copied *copied, size_t count)
{
	copied->ids.len = copied->listed.len = 0;
	return vec_resize(&copied->ids, count) && vec_reserve(&copied->listed, count);
}

static void copied_deinit(struct copied *copied)
{
	vec_free(&copied->ids);
	vec_free(&copied->listed);
}

void copier_deinit(struct copier *copier)
{
	copied_deinit(&copier->strings);
	copied_deinit(&copier->functions);
	copied_deinit(&copier->mappings);
	copied_deinit(&copier->locations);
	copied_deinit(&copier->stacks);
	copied_deinit(&copier->label_sets);
	arena_deinit(&copier->keys);
}

/* Without a branch, which would be mispredicted for every new entry. */
static ALWAYS_INLINE void list(struct copied *copied, uint32_t id)
{
	size_t len = copied->listed.len;
	copied->listed.items[len] = id;
	copied->listed.len = len + (!copied->ids.items[id] & (id != 0));
	copied->ids.items[id] = LISTED * (id != 0);
}

/* Lists what the samples use, in the order of first use. */
static void list_used(struct copier *copier)
{
	const struct cprof_profile *from = copier->from;
	for (size_t i = 0; i < from->samples.len; i++) {
		if (!profile_sample_is_zero(from, i)) {
			list(&copier->stacks, from->samples.items[i].stack);
			list(&copier->label_sets, from->samples.items[i].labels);
		}
	}
	vec_each (id, &copier->stacks.listed) {
		struct stack stack = profile_stack(from, *id);
		for (size_t i = 0; i < stack.depth; i++)
			list(&copier->locations, stack.locations[i]);
	}
	vec_each (id, &copier->locations.listed) {
		const struct location *location = profile_location(from, *id);
		list(&copier->mappings, location->mapping);
		for (size_t i = 0; i < location->line_count; i++)
			list(&copier->functions, location->lines[i].function);
	}
	vec_each (id, &copier->functions.listed) {
		const struct function *function = profile_function(from, *id);
		list(&copier->strings, function->name);
		list(&copier->strings, function->system_name);
		list(&copier->strings, function->file);
	}
}

static void translate_function(const struct copier *copier, void *to, const void *from,
                               UNUSED size_t size)
{
	struct function function = *(const struct function *)from;
	function.name = copier->strings.ids.items[function.name];
	function.system_name = copier->strings.ids.items[function.system_name];
	function.file = copier->strings.ids.items[function.file];
	*(struct function *)to = function;
}

static void translate_location(const struct copier *copier, void *to, const void *from,
                               UNUSED size_t size)
{
	const struct location *source = from;
	struct location *location = to;
	*location = *source;
	location->mapping = copier->mappings.ids.items[source->mapping];
	for (size_t i = 0; i < source->line_count; i++) {
		struct line line = source->lines[i];
		line.function = copier->functions.ids.items[line.function];
		/* A location with no lines keeps its address, which is all that it has. */
		if (copier->aggregate >= AGGREGATE_LINES) {
			location->offset = NO_ADDRESS;
			line.column = 0;
		}
		if (copier->aggregate >= AGGREGATE_FUNCTIONS)
			line.line = 0;
		location->lines[i] = line;
	}
}

static void translate_stack(const struct copier *copier, void *to, const void *from, size_t size)
{
	const uint32_t *locations = copier->locations.ids.items;
	for (size_t i = 0; i < size / sizeof(*locations); i++)
		((uint32_t *)to)[i] = locations[((const uint32_t *)from)[i]];
}

/* `translate` rewrites the ids in an entry. Strings have none, and bring their hashes along. */
static struct cprof_error *copy_listed(struct copier *copier, struct copied *copied,
                                       struct table *to, const struct table *from,
                                       void (*translate)(const struct copier *copier, void *to,
                                                         const void *from, size_t size))
{
	for (size_t done = 0; done < copied->listed.len; done += BATCH) {
		const uint32_t *listed = copied->listed.items + done;
		size_t count = MIN(copied->listed.len - done, BATCH);
		struct table_entry keys[BATCH];
		uint32_t ids[BATCH];
		arena_clear(&copier->keys);
		for (size_t i = 0; i < count; i++) {
			keys[i] = from->entries.items[listed[i]];
			if (!translate)
				continue;
			void *key = arena_alloc(&copier->keys, keys[i].size);
			TRY_ALLOC(key);
			translate(copier, key, keys[i].data, keys[i].size);
			keys[i].data = key;
		}
		for (size_t i = 0; i < count; i++)
			if (translate || listed[i] >= from->indexed)
				keys[i].hash = hash_bytes(keys[i].data, keys[i].size);
		TRY_ALLOC(table_intern_many(to, keys, count, ids));
		for (size_t i = 0; i < count; i++)
			copied->ids.items[listed[i]] = ids[i];
	}
	return NULL;
}

uint32_t copy_string(struct copier *copier, uint32_t id)
{
	uint32_t *copied = &copier->strings.ids.items[id];
	if (!*copied && id)
		*copied = profile_add_string(copier->to, profile_string(copier->from, id));
	return *copied;
}

static void copy_mapping(struct copier *copier, uint32_t id)
{
	if (copier->mappings.ids.items[id] != LISTED)
		return;
	struct mapping mapping = *profile_mapping(copier->from, id);
	mapping.file = copy_string(copier, mapping.file);
	mapping.build_id = copy_string(copier, mapping.build_id);
	/* Only a new mapping takes its note along, so that the target gains no unused string. */
	size_t count = copier->to->mappings.len;
	if ((copier->mappings.ids.items[id] = profile_add_mapping(copier->to, mapping)) == count)
		copier->to->mappings.items[count].note = copy_string(copier, mapping.note);
}

bool copier_drops_label(const struct copier *copier, struct span key)
{
	if (copier->drop_labels)
		vec_each (keys, copier->drop_labels)
			for (struct span dropped, rest = span_of(*keys); span_split(&rest, ',', &dropped);)
				if (span_equal(key, span_trim(dropped)))
					return true;
	return false;
}

static struct cprof_error *copy_labels(struct copier *copier, uint32_t id)
{
	struct labels labels = profile_labels(copier->from, id);
	arena_clear(&copier->keys);
	struct label *kept = arena_alloc(&copier->keys, labels.count * sizeof(*kept));
	TRY_ALLOC(kept);
	size_t count = 0;
	for (size_t i = 0; i < labels.count; i++) {
		struct label label = labels.items[i];
		if (copier_drops_label(copier, profile_string(copier->from, label.key)))
			continue;
		label.key = copy_string(copier, label.key);
		label.text = copy_string(copier, label.text);
		label.unit = copy_string(copier, label.unit);
		kept[count++] = label;
	}
	copier->label_sets.ids.items[id] = profile_add_labels(copier->to, kept, count);
	return NULL;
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
	list_used(copier);
	TRY(copy_listed(copier, &copier->strings, &to->strings, &from->strings, NULL));
	TRY(copy_listed(copier, &copier->functions, &to->functions, &from->functions,
	                translate_function));
	/* The main program stays the first mapping. */
	if (from->mappings.len > 1)
		copy_mapping(copier, 1);
	vec_each (id, &copier->mappings.listed)
		copy_mapping(copier, *id);
	TRY(copy_listed(copier, &copier->locations, &to->locations, &from->locations,
	                translate_location));
	TRY(copy_listed(copier, &copier->stacks, &to->stacks, &from->stacks, translate_stack));
	vec_each (id, &copier->label_sets.listed)
		TRY(copy_labels(copier, *id));
	return profile_error(to);
}
