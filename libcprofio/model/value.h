/* Choosing among a profile's values, and what their names mean. */
#pragma once

#include "model/profile.h"

#define NO_TYPE SIZE_MAX

/* The number of samples taken. */
#define VALUE_SAMPLES "samples"
/* Execution counts: of a function or scope, of a call site, and of a line or source section. */
#define VALUE_ENTRIES "entries"
#define VALUE_CALLS "calls"
#define VALUE_EXECUTIONS "executions"

static inline struct span value_name(const struct cprof_profile *profile, size_t type)
{
	return profile_string(profile, profile->types.items[type].name);
}

static inline struct span value_unit(const struct cprof_profile *profile, size_t type)
{
	return profile_string(profile, profile->types.items[type].unit);
}

/* The type with this name, or NO_TYPE. */
size_t value_find(const struct cprof_profile *profile, struct span name);

/* The type that the profile prefers, or NO_TYPE if it has none at all. */
size_t value_default(const struct cprof_profile *profile);

/* The type that the user named, or the default for NULL. The error lists the types there are. */
MUST_CHECK struct cprof_error *value_choose(const struct cprof_profile *profile, const char *name,
                                            size_t *ret);

/* An execution count belongs to the sample's leaf frame. It leaves with that frame, and is never
 * added to a caller. */
bool value_is_execution_count(const struct cprof_profile *profile, size_t type);

/* The decimals with which the type's numbers are shown: see buffer_put_decimal. */
int value_decimals(const struct cprof_profile *profile, size_t type);

/* Moves a value to the finest unit of its kind, to make room for fractions, and gives the factor.
 * A unit of no known kind is an error. */
MUST_CHECK struct cprof_error *value_refine(struct cprof_profile *profile, size_t type,
                                            int64_t *ret);

/* The sum of the magnitudes of one value, which percentages refer to. If this succeeds, no sum
 * that takes each sample at most once can overflow. */
MUST_CHECK struct cprof_error *value_total(const struct cprof_profile *profile, size_t type,
                                           int64_t *ret);

MAKES_ERROR struct cprof_error *value_overflow(const struct cprof_profile *profile, size_t type);
