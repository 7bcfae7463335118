/* The filters of cprof-filter, cprof-report and cprof-record. docs/filtering.md has their rules. */
#pragma once

#include "model/profile.h"

enum filter_kind {
	FILTER_SECTION,
	FILTER_HIDE_SECTION,
	FILTER_FOCUS_SECTION,
	FILTER_IGNORE_SECTION,
	FILTER_HIDE_SYSTEM,
	FILTER_FOCUS,
	FILTER_IGNORE,
	FILTER_HIDE,
	FILTER_SHOW,
	FILTER_SHOW_FROM,
	FILTER_PRUNE_FROM,
	FILTER_TAGFOCUS,
	FILTER_TAGIGNORE,
	FILTER_PROCESS,
	FILTER_THREAD,
	FILTER_TIME,
	FILTER_FOLD_RECURSION,
	FILTER_KINDS,
};

/* As their options are named. */
extern const char *const filter_names[FILTER_KINDS];

/* A set of rules. NULL is the empty one. */
struct filter;

/* Adds a rule, and creates *filter for the first. `argument` is NULL for kinds that take none. A
 * bad one gives CPROF_ERR_USAGE, with a message that points at the fault. */
MUST_CHECK struct cprof_error *filter_add(struct filter **filter, enum filter_kind kind,
                                          const char *argument);

/* Whether profiles must be loaded with keep_times. */
bool filter_needs_times(const struct filter *filter);

/* Rewrites the samples in place. Unused entries stay until profile_compact. The filter remembers
 * which of its rules have matched, over all the profiles that it is applied to. */
MUST_CHECK struct cprof_error *filter_apply(struct filter *filter, struct cprof_profile *profile);

/* Adds a warning to the profile for each rule that has matched nothing, with the nearest names or
 * paths that the profile has. Returns the number of those rules. */
size_t filter_warn_unmatched(const struct filter *filter, struct cprof_profile *profile);

/* Removes what could tell of the samples that are gone: unused entries, notes for people, and the
 * health of processes that have no samples left. */
MUST_CHECK struct cprof_error *filter_strip(struct cprof_profile *profile);

void filter_destroy(struct filter *filter);
