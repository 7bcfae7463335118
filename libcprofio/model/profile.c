#include "model/profile.h"

#include "base/buffer.h"
#include "base/limits.h"

enum { PAGE = 4096, USUAL_INLINES = 16 };

/* Adds the entries with id 0. */
static void seed(struct cprof_profile *profile)
{
	profile_add_string(profile, SPAN(""));
	/* A spare byte keeps these two apart from a real entry about which nothing is known. */
	const struct function no_function[2] = {0};
	const uint64_t no_location[3] = {NO_ADDRESS};
	profile_id(profile,
	           table_intern(&profile->functions, no_function, sizeof(struct function) + 1));
	profile_id(profile,
	           table_intern(&profile->locations, no_location, sizeof(struct location) + 1));
	profile_add_stack(profile, NULL, 0);
	profile_add_labels(profile, NULL, 0);
	profile_check(profile, vec_push(&profile->mappings, (struct mapping){0}));
	profile->indexed_mappings = 1;
}

struct cprof_profile *profile_create(void)
{
	struct cprof_profile *profile = calloc(1, sizeof(*profile));
	if (!profile)
		return NULL;
	profile->functions.binary = profile->locations.binary = true;
	profile->stacks.binary = profile->label_sets.binary = true;
	seed(profile);
	/* With this, profile_values never starts from a null pointer. */
	if (profile->failure || !vec_reserve(&profile->values, 1))
		profile_destroy(TAKE(profile));
	return profile;
}

void profile_destroy(struct cprof_profile *profile)
{
	if (!profile)
		return;
	table_deinit(&profile->strings);
	table_deinit(&profile->functions);
	table_deinit(&profile->locations);
	table_deinit(&profile->stacks);
	table_deinit(&profile->label_sets);
	vec_free(&profile->mappings);
	vec_free(&profile->samples);
	vec_free(&profile->values);
	vec_free(&profile->types);
	vec_free(&profile->comments);
	vec_free(&profile->processes);
	vec_free(&profile->intervals);
	vec_free(&profile->warnings);
	hash_deinit(&profile->mapping_index);
	hash_deinit(&profile->sample_index);
	free(profile);
}

void profile_samples_changed(struct cprof_profile *profile)
{
	hash_clear(&profile->sample_index);
	profile->indexed_samples = 0;
	profile->values.len = profile->samples.len * profile->types.len;
}

void profile_drop_indexes(struct cprof_profile *profile)
{
	table_drop_index(&profile->functions);
	table_drop_index(&profile->locations);
	table_drop_index(&profile->stacks);
	hash_deinit(&profile->sample_index);
	profile->indexed_samples = 0;
}

void profile_clear_samples(struct cprof_profile *profile)
{
	profile->samples.len = 0;
	profile_samples_changed(profile);
	table_clear(&profile->stacks);
	profile_add_stack(profile, NULL, 0);
}

struct cprof_error *profile_error(const struct cprof_profile *profile)
{
	if (likely(!profile->failure))
		return NULL;
	return profile->failure == PROFILE_NO_MEMORY ? &error_no_memory : profile_too_deep();
}

struct cprof_error *profile_too_deep(void)
{
	return error_new(CPROF_ERR_LIMIT, "a stack is deeper than the limit of %d frames",
	                 LIMIT_STACK_DEPTH);
}

/* What makes two mappings one. */
struct mapping_key {
	uint64_t pages, file_offset;
	uint32_t identity, flags;
};

static struct mapping_key key_of_mapping(const struct mapping *mapping)
{
	return (struct mapping_key){
	    (mapping->limit - mapping->start + PAGE - 1) / PAGE, mapping->file_offset,
	    mapping->build_id ? mapping->build_id : mapping->file, mapping->flags};
}

static bool is_mapping(const void *profile, uint32_t id, const void *key)
{
	struct mapping_key own = key_of_mapping(profile_mapping(profile, id));
	return !memcmp(&own, key, sizeof(own));
}

/* The id of the equal mapping, or else `id`, which is then indexed. */
static uint32_t index_mapping(struct cprof_profile *profile, const struct mapping *mapping,
                              size_t id)
{
	struct mapping_key key = key_of_mapping(mapping);
	/* The flags stay out of the hash, because symbolizing changes them in place. */
	uint32_t hash = hash_bytes(&key, offsetof(struct mapping_key, flags));
	struct hash_slot *slot = hash_find(&profile->mapping_index, hash, is_mapping, profile, &key);
	if (!slot->entry)
		hash_fill(&profile->mapping_index, slot, hash, id);
	return slot->entry - 1;
}

uint32_t profile_add_mapping(struct cprof_profile *profile, struct mapping mapping)
{
	size_t count = profile->mappings.len;
	if (!profile_check(profile, vec_reserve(&profile->mappings, count + 1) &&
	                                hash_reserve(&profile->mapping_index, count + 1)))
		return 0;
	for (size_t id = profile->indexed_mappings; id < count; id++)
		index_mapping(profile, profile_mapping(profile, id), id);
	uint32_t id = index_mapping(profile, &mapping, count);
	if (id == count)
		profile->mappings.items[profile->mappings.len++] = mapping;
	profile->indexed_mappings = profile->mappings.len;
	return id;
}

/* Interns the location or, if `replace` is an id, stores it there. */
static uint32_t put_location(struct cprof_profile *profile, const struct location *head,
                             const struct line *lines, uint32_t replace)
{
	_Alignas(struct location) char usual[sizeof(*head) + USUAL_INLINES * sizeof(*lines)];
	size_t size = sizeof(*head) + head->line_count * sizeof(*lines);
	AUTO_FREE char *large = size > sizeof(usual) ? malloc(size) : NULL;
	char *bytes = size > sizeof(usual) ? large : usual;
	if (!profile_check(profile, bytes))
		return 0;
	memcpy(bytes, head, sizeof(*head));
	if (lines)
		memcpy(bytes + sizeof(*head), lines, size - sizeof(*head));
	if (!replace)
		return profile_id(profile, table_intern(&profile->locations, bytes, size));
	profile_check(profile, table_replace(&profile->locations, replace, bytes, size));
	return replace;
}

uint32_t profile_add_location(struct cprof_profile *profile, struct location head,
                              const struct line *lines)
{
	return put_location(profile, &head, lines, 0);
}

void profile_set_lines(struct cprof_profile *profile, uint32_t location, const struct line *lines,
                       size_t count)
{
	struct location head = *profile_location(profile, location);
	head.line_count = count;
	put_location(profile, &head, lines, location);
}

void profile_set_mapping(struct cprof_profile *profile, uint32_t id, struct mapping mapping)
{
	profile->mappings.items[id] = mapping;
	hash_clear(&profile->mapping_index);
	profile->indexed_mappings = 1;
}

void profile_set_function(struct cprof_profile *profile, uint32_t id, struct function function)
{
	profile_check(profile, table_replace(&profile->functions, id, &function, sizeof(function)));
}

void profile_set_stack(struct cprof_profile *profile, uint32_t id, struct stack stack)
{
	profile_check(profile, table_replace(&profile->stacks, id, stack.locations,
	                                     stack.depth * sizeof(*stack.locations)));
}

uint32_t profile_add_frame(struct cprof_profile *profile, struct function function, int64_t line)
{
	struct line frame = {.function = profile_add_function(profile, function), .line = line};
	return profile_add_location(profile, (struct location){.offset = NO_ADDRESS, .line_count = 1},
	                            &frame);
}

uint32_t profile_append_frame(struct cprof_profile *profile, struct function function)
{
	struct function *entry = table_append(&profile->functions, sizeof(function));
	if (!profile_check(profile, entry))
		return 0;
	*entry = function;
	struct location *location =
	    table_append(&profile->locations, sizeof(*location) + sizeof(struct line));
	if (!profile_check(profile, location))
		return 0;
	*location = (struct location){.offset = NO_ADDRESS, .line_count = 1};
	location->lines[0] = (struct line){table_len(&profile->functions) - 1};
	return table_len(&profile->locations) - 1;
}

uint32_t profile_add_stack(struct cprof_profile *profile, const uint32_t *locations, size_t depth)
{
	if (unlikely(depth > LIMIT_STACK_DEPTH)) {
		profile->failure = PROFILE_TOO_DEEP;
		return 0;
	}
	return profile_id(profile,
	                  table_intern(&profile->stacks, locations, depth * sizeof(*locations)));
}

static int compare_keys(const struct cprof_profile *profile, const struct label *a,
                        const struct label *b)
{
	return span_compare(profile_string(profile, a->key), profile_string(profile, b->key));
}

/* While labels are sorted, their padding holds their first place, which keeps the sort stable. */
static int compare_labels(const void *first, const void *second, void *profile)
{
	const struct label *a = first, *b = second;
	int order = compare_keys(profile, a, b);
	return order ? order : COMPARE(a->padding, b->padding);
}

uint32_t profile_add_labels(struct cprof_profile *profile, struct label *labels, size_t count)
{
	size_t sorted = 1;
	while (sorted < count && compare_keys(profile, &labels[sorted - 1], &labels[sorted]) <= 0)
		sorted++;
	if (sorted < count) {
		for (size_t i = 0; i < count; i++)
			labels[i].padding = i;
		qsort_r(labels, count, sizeof(*labels), compare_labels, profile);
		for (size_t i = 0; i < count; i++)
			labels[i].padding = 0;
	}
	return profile_id(profile, table_intern(&profile->label_sets, labels, count * sizeof(*labels)));
}

static struct label text_label(struct cprof_profile *profile, const char *key, struct span text)
{
	struct label label = {.key = profile_add_text(profile, key)};
	label.text = profile_add_string(profile, text);
	return label;
}

static struct label id_label(struct cprof_profile *profile, const char *key, int64_t id)
{
	struct label label = {.key = profile_add_text(profile, key), .number = id};
	label.unit = profile_add_text(profile, LABEL_ID_UNIT);
	return label;
}

size_t profile_task_labels(struct cprof_profile *profile, struct task task,
                           struct label ret[TASK_LABELS])
{
	size_t count = 0;
	if (task.comm.size)
		ret[count++] = text_label(profile, LABEL_COMM, task.comm);
	if (task.pid != NO_TASK_ID)
		ret[count++] = id_label(profile, LABEL_PID, task.pid);
	if (task.thread.size)
		ret[count++] = text_label(profile, LABEL_THREAD, task.thread);
	if (task.tid != NO_TASK_ID)
		ret[count++] = id_label(profile, LABEL_TID, task.tid);
	return count;
}

uint32_t profile_add_task(struct cprof_profile *profile, struct task task)
{
	struct label labels[TASK_LABELS];
	return profile_add_labels(profile, labels, profile_task_labels(profile, task, labels));
}

void profile_warn(struct cprof_profile *profile, const char *fmt, ...)
{
	AUTO_BUFFER struct buffer text = {0};
	BUFFER_PRINT_ARGUMENTS(&text, fmt);
	uint32_t id = profile_add_string(profile, buffer_span(&text));
	profile_check(profile, !text.failure && vec_push(&profile->warnings, id));
}
