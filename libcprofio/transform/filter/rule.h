/* The inside of a filter. Text is matched once for each string, frames once for each location. */
#pragma once

#include "base/pattern.h"
#include "base/unit.h"
#include "transform/filter.h"

struct rule {
	enum filter_kind kind;
	char *argument;
	bool matched;

	VEC(struct pattern *) patterns; /* several only for a tag */
	u8_vec memo;                    /* what the first one says of each string of the profile */

	/* Lines, times or a tag's numbers, both ends included. */
	bool has_range;
	int64_t first, last;
	struct unit first_unit, last_unit;
	struct span subject; /* a section's path, or a tag's key */
};

struct filter {
	VEC(struct rule) rules;
	unsigned kinds; /* a bit for each filter_kind */
};

#define KIND(kind) (1U << (kind))
#define SECTION_KINDS                                                                \
	(KIND(FILTER_SECTION) | KIND(FILTER_HIDE_SECTION) | KIND(FILTER_FOCUS_SECTION) | \
	 KIND(FILTER_IGNORE_SECTION))
#define LABEL_KINDS \
	(KIND(FILTER_TAGFOCUS) | KIND(FILTER_TAGIGNORE) | KIND(FILTER_PROCESS) | KIND(FILTER_THREAD))

static inline struct cprof_error *rule_add_pattern(struct rule *rule, struct span expression)
{
	TRY_ALLOC(vec_push(&rule->patterns, NULL));
	return pattern_create(expression, false, &vec_last(&rule->patterns));
}

/* Whether a text satisfies a rule that is about names or paths. */
bool rule_matches_text(const struct rule *rule, struct span text);

/* Likewise for a string of the profile. */
static inline bool rule_matches_string(struct rule *rule, const struct cprof_profile *profile,
                                       uint32_t id)
{
	enum { UNKNOWN, NO, YES };
	if (rule->memo.items[id] == UNKNOWN)
		rule->memo.items[id] = rule_matches_text(rule, profile_string(profile, id)) ? YES : NO;
	return rule->memo.items[id] == YES;
}

/* Whether labels with this key hold the id or the name that --process or --thread asks about. */
static inline bool rule_names_task(const struct rule *rule, struct span key)
{
	if (rule->kind == FILTER_PROCESS)
		return span_is(key, LABEL_PID) || span_is(key, LABEL_COMM);
	return span_is(key, LABEL_TID) || span_is(key, LABEL_THREAD);
}

/* section.c */
MUST_CHECK struct cprof_error *section_parse(struct rule *rule);
bool section_holds_path(const struct rule *rule, struct span path);
bool section_holds(struct rule *rule, const struct cprof_profile *profile, const struct line *line);

/* labels.c: rules about whole samples. */
MUST_CHECK struct cprof_error *tag_parse(struct rule *rule);
/* For each label set, whether its samples stay. */
MUST_CHECK struct cprof_error *labels_select(struct filter *filter,
                                             const struct cprof_profile *profile, u8_vec *ret);

/* frames.c: rules about frames. Edits locations and stacks in place, and gives each stack's fate.
 */
enum stack_fate { STACK_DROPPED, STACK_KEPT, STACK_LOST_LEAF };
MUST_CHECK struct cprof_error *frames_edit(struct filter *filter, struct cprof_profile *profile,
                                           u8_vec *ret);

/* system.c: for each mapping and each function, whether it is the system's. */
MUST_CHECK struct cprof_error *system_classify(const struct cprof_profile *profile,
                                               u8_vec *mappings, u8_vec *functions);

/* fold.c */
MUST_CHECK struct cprof_error *fold_recursion(struct cprof_profile *profile);
