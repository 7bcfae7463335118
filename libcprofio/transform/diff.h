/* Comparing one value of a profile with that of a base. docs/reports.md has the rules. */
#pragma once

#include "model/profile.h"

struct diff {
	struct cprof_profile *profile, *base;
	size_t type, base_type;
};

/* Sets base_type to the base's value of the same name, and brings both to the finer unit. */
MUST_CHECK struct cprof_error *diff_align(struct diff *diff);

/* Scales the profile's value to the base's sum, and rounds each sample as pprof does. Where that
 * would move the sum by over 1%, both profiles first take the finest unit of the kind. */
MUST_CHECK struct cprof_error *diff_normalize(const struct diff *diff);

/* The total of a profile that pprof saved with -diff_base is that of the base's samples, which have
 * a label for it. This gives that sum of magnitudes, or 0. value_total must have succeeded. */
int64_t diff_saved_base_total(const struct cprof_profile *profile, size_t type);

/* Appends the base's samples to the profile, with the value negated and all others 0. */
MUST_CHECK struct cprof_error *diff_join(const struct diff *diff);
