/* Regular expressions. They are case sensitive and match anywhere unless anchored. */
#pragma once

#include "base/error.h"
#include "base/span.h"

struct pattern;

/* A bad expression gives CPROF_ERR_USAGE, with a message that points at the fault. With `whole`,
 * the expression has to match all of a text. */
MUST_CHECK struct cprof_error *pattern_create(struct span expression, bool whole,
                                              struct pattern **ret);

/* A pattern for all of a path. Only "**" matches across a slash. The error has no caret; `fault`
 * gets the place instead. */
MUST_CHECK struct cprof_error *pattern_create_glob(struct span glob, size_t *fault,
                                                   struct pattern **ret);

/* The text may be any bytes. One thread at a time. */
bool pattern_matches(struct pattern *pattern, struct span text);

/* An error if a match was given up, because it took too much time or memory. */
MUST_CHECK struct cprof_error *pattern_error(const struct pattern *pattern);

/* Accepts NULL. */
void pattern_destroy(struct pattern *pattern);

static inline void pattern_cleanup(struct pattern **pattern)
{
	pattern_destroy(*pattern);
}
