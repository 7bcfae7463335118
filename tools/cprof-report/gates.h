/* --fail-over and --fail-growth. They look at every row, whatever the view and its limit. */
#pragma once

#include "cprof-report/arguments.h"

static inline bool gates_are_set(struct gates gates)
{
	return gates.over != NOT_GIVEN || gates.growth != NOT_GIVEN;
}

/* Names each row that is past a threshold on standard error, and tells whether there was one. */
MUST_CHECK struct cprof_error *gates_check(struct gates gates, const struct subject *subject,
                                           const struct view_options *options, bool *ret);
