/* The one in-memory profile, and the calls that build it.
 *
 * Entries refer to each other by dense 32-bit ids. Id 0 always exists and means "none": the empty
 * string, no function, no mapping, no location, the empty stack, no labels. Equal strings share an
 * id. Other equal entries usually do, but readers may append repeats, so compare those by content
 * where it matters. Strings, functions, locations, stacks and label sets never move in memory.
 *
 * The calls that return an id give 0 when they fail and remember the failure, so a reader need not
 * check each one: the next profile_add_sample or profile_error reports it. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "model/health.h"

struct value_type {
	uint32_t name, unit;
};

struct function {
	uint32_t name;        /* as shown */
	uint32_t system_name; /* as the linker knows it; 0 for a name that must stay as written */
	uint32_t file;
	uint32_t end_line; /* 0 if unknown */
	int64_t start_line;
};

/* How far a mapping has been symbolized. */
enum {
	MAPPING_HAS_FUNCTIONS = 1,
	MAPPING_HAS_FILES = 2,
	MAPPING_HAS_LINES = 4,
	MAPPING_HAS_INLINES = 8,
};

struct mapping {
	uint64_t start, limit, file_offset;
	uint32_t file;
	uint32_t build_id; /* lower-case hex */
	uint32_t flags;
	uint32_t note; /* for people: where the symbols came from, or why there are none */
};

struct line {
	uint32_t function;
	int32_t column;
	/* 0 if unknown. A frame with no line whose function has an end_line stands for the whole range.
	 */
	int64_t line;
};

#define NO_ADDRESS UINT64_MAX

struct location {
	/* The address less the mapping's start, so that it does not depend on where a binary was
	 * loaded; or NO_ADDRESS. A caller's address points inside its call instruction. */
	uint64_t offset;
	uint32_t mapping;
	uint32_t line_count : 31;
	uint32_t folded : 1;
	struct line lines[]; /* the innermost inlined frame first; none if unsymbolized */
};

struct stack {
	const uint32_t *locations; /* leaf first */
	size_t depth;
};

/* A label is text if `text` is not 0, and a number otherwise. */
struct label {
	uint32_t key, text;
	int64_t number;
	uint32_t unit;
	uint32_t padding; /* 0 */
};

struct labels {
	const struct label *items; /* by the bytes of their keys; one key's keep their order */
	size_t count;
};

/* The labels that say who was running. The ids are numbers, in a unit so that pprof keeps a 0. */
#define LABEL_COMM "comm"
#define LABEL_THREAD "thread"
#define LABEL_PID "pid"
#define LABEL_TID "tid"
#define LABEL_ID_UNIT "id"

#define NO_TIME INT64_MIN

struct sample {
	uint32_t stack, labels;
	int64_t time; /* nanoseconds after time_ns, or NO_TIME */
};

struct cprof_profile {
	struct table strings, functions, locations, stacks, label_sets;
	VEC(struct mapping) mappings; /* id 1 is the main program */
	VEC(struct sample) samples;
	i64_vec values; /* for each sample, one for each type */
	VEC(struct value_type) types;

	uint32_t default_type; /* a type's name; if there is no such type, the last is the default */
	struct value_type period_type;
	int64_t period;
	int64_t time_ns; /* since the epoch; 0 if unknown */
	int64_t duration_ns;
	uint32_t drop_frames, keep_frames, doc_url;
	u32_vec comments;

	VEC(struct process_health) processes; /* in the order they started */
	VEC(struct cpu_interval) intervals;   /* in order of time */

	/* Unless this is set, samples lose their time as they are added, and equal ones are summed. */
	bool keep_times;
	bool lost_times; /* that has happened */
	/* Strings for the user to read, from whatever read or changed the profile. Never saved. */
	u32_vec warnings;

	struct hash_index mapping_index, sample_index;
	size_t indexed_mappings, indexed_samples;
	enum { PROFILE_SOUND, PROFILE_NO_MEMORY, PROFILE_TOO_DEEP } failure;
};

/* NULL if memory runs out. */
struct cprof_profile *profile_create(void);
/* Accepts NULL. */
void profile_destroy(struct cprof_profile *profile);
/* Frees what only building needs. It comes back, at a cost, if building goes on. */
void profile_drop_indexes(struct cprof_profile *profile);
/* Forgets the samples and their stacks, as a stream does once they are written. */
void profile_clear_samples(struct cprof_profile *profile);

static inline void profile_cleanup(struct cprof_profile **profile)
{
	profile_destroy(*profile);
}
#define AUTO_PROFILE CLEANUP(profile_cleanup)

/* The error for a remembered failure, if there is one. */
MUST_CHECK struct cprof_error *profile_error(const struct cprof_profile *profile);

/* The error for a stack past LIMIT_STACK_DEPTH. */
MAKES_ERROR struct cprof_error *profile_too_deep(void);

/* Remembers that an allocation failed, if it did. */
static inline bool profile_check(struct cprof_profile *profile, bool allocated)
{
	if (unlikely(!allocated))
		profile->failure = PROFILE_NO_MEMORY;
	return allocated;
}

/* A table's answer as an id of the profile. */
static inline uint32_t profile_id(struct cprof_profile *profile, uint32_t id)
{
	return profile_check(profile, id != TABLE_NONE) ? id : 0;
}

/* ---- Building ---- */

static inline uint32_t profile_add_string(struct cprof_profile *profile, struct span text)
{
	return profile_id(profile, table_intern(&profile->strings, text.data, text.size));
}

static inline uint32_t profile_add_text(struct cprof_profile *profile, const char *text)
{
	return profile_add_string(profile, span_of(text));
}

static inline uint32_t profile_add_function(struct cprof_profile *profile, struct function function)
{
	return profile_id(profile, table_intern(&profile->functions, &function, sizeof(function)));
}

/* Mappings are one if they agree in size (in pages), file offset, flags, and build id or, where
 * there is none, file name. The first keeps its start, name and note. */
uint32_t profile_add_mapping(struct cprof_profile *profile, struct mapping mapping);

/* `head` gives all but the lines, line_count included. */
uint32_t profile_add_location(struct cprof_profile *profile, struct location head,
                              const struct line *lines);

/* A location with one frame, and neither mapping nor address. */
uint32_t profile_add_frame(struct cprof_profile *profile, struct function function, int64_t line);

/* The same with no line, for a function that is known to be new. */
uint32_t profile_append_frame(struct cprof_profile *profile, struct function function);

/* Locations are leaf first. */
uint32_t profile_add_stack(struct cprof_profile *profile, const uint32_t *locations, size_t depth);

/* Sorts the labels in place. */
uint32_t profile_add_labels(struct cprof_profile *profile, struct label *labels, size_t count);

/* Who was running. Empty names and NO_TASK_ID are left out. */
#define NO_TASK_ID INT64_MIN
struct task {
	struct span comm, thread; /* the names of the process and of the thread */
	int64_t pid, tid;
};
/* Fills in the labels for a task, and returns how many there are. */
enum { TASK_LABELS = 4 };
size_t profile_task_labels(struct cprof_profile *profile, struct task task,
                           struct label ret[TASK_LABELS]);
uint32_t profile_add_task(struct cprof_profile *profile, struct task task);

/* Adds a value type as the last. Samples that exist get 0 for it. */
MUST_CHECK struct cprof_error *profile_add_type(struct cprof_profile *profile, struct span name,
                                                struct span unit);
MUST_CHECK struct cprof_error *profile_append_type(struct cprof_profile *profile,
                                                   struct value_type type);

/* Adds one value for each type to the equal sample, or makes a new one. Overflow is an error. */
MUST_CHECK struct cprof_error *profile_add_sample(struct cprof_profile *profile,
                                                  struct sample sample, const int64_t *values);

/* Makes a new sample without looking for an equal one. */
MUST_CHECK struct cprof_error *profile_append_sample(struct cprof_profile *profile,
                                                     struct sample sample, const int64_t *values);

/* Multiplies one value of every sample. Overflow is an error. */
MUST_CHECK struct cprof_error *profile_scale_type(struct cprof_profile *profile, size_t type,
                                                  int64_t factor);

/* Keeps only these types, in this order. */
MUST_CHECK struct cprof_error *profile_keep_types(struct cprof_profile *profile,
                                                  const size_t *types, size_t count);

PRINTF_LIKE(2, 3) void profile_warn(struct cprof_profile *profile, const char *fmt, ...);

/* ---- Changing in place. Ids stay, so whatever refers to the entry sees the change. The next
 * profile_add_* of that kind is slow, so group the changes. ---- */

void profile_set_mapping(struct cprof_profile *profile, uint32_t id, struct mapping mapping);
void profile_set_function(struct cprof_profile *profile, uint32_t id, struct function function);
void profile_set_lines(struct cprof_profile *profile, uint32_t location, const struct line *lines,
                       size_t count);
void profile_set_stack(struct cprof_profile *profile, uint32_t id, struct stack stack);
/* Call this after changing or removing items of `samples` directly. */
void profile_samples_changed(struct cprof_profile *profile);

/* ---- Reading ---- */

/* The bytes are followed by a NUL. */
static inline struct span profile_string(const struct cprof_profile *profile, uint32_t id)
{
	return table_get(&profile->strings, id);
}

static inline const char *profile_text(const struct cprof_profile *profile, uint32_t id)
{
	return profile_string(profile, id).data;
}

/* The id of a string, or TABLE_NONE if the profile does not hold it. */
static inline uint32_t profile_find_text(const struct cprof_profile *profile, const char *text)
{
	return table_find(&profile->strings, text, strlen(text));
}

static inline const struct function *profile_function(const struct cprof_profile *profile,
                                                      uint32_t id)
{
	return profile->functions.entries.items[id].data;
}

static inline const struct location *profile_location(const struct cprof_profile *profile,
                                                      uint32_t id)
{
	return profile->locations.entries.items[id].data;
}

static inline const struct mapping *profile_mapping(const struct cprof_profile *profile,
                                                    uint32_t id)
{
	return &profile->mappings.items[id];
}

/* The run-time address, or 0 if there is none. */
static inline uint64_t profile_address(const struct cprof_profile *profile,
                                       const struct location *location)
{
	return location->offset == NO_ADDRESS
	           ? 0
	           : profile_mapping(profile, location->mapping)->start + location->offset;
}

static inline struct stack profile_stack(const struct cprof_profile *profile, uint32_t id)
{
	const struct table_entry *entry = &profile->stacks.entries.items[id];
	return (struct stack){entry->data, entry->size / sizeof(uint32_t)};
}

static inline struct labels profile_labels(const struct cprof_profile *profile, uint32_t id)
{
	const struct table_entry *entry = &profile->label_sets.entries.items[id];
	return (struct labels){entry->data, entry->size / sizeof(struct label)};
}

/* The first label with this key, or NULL. */
static inline const struct label *labels_find(struct labels labels, uint32_t key)
{
	for (size_t i = 0; i < labels.count; i++)
		if (labels.items[i].key == key)
			return &labels.items[i];
	return NULL;
}

static inline int64_t *profile_values(const struct cprof_profile *profile, size_t sample)
{
	return profile->values.items + sample * profile->types.len;
}

static inline bool profile_sample_is_zero(const struct cprof_profile *profile, size_t sample)
{
	for (size_t type = 0; type < profile->types.len; type++)
		if (profile_values(profile, sample)[type])
			return false;
	return true;
}
