/* The units of values and labels. Case and a plural "s" do not matter. */
#pragma once

#include "base/span.h"

enum unit_family { UNIT_OTHER, UNIT_COUNT, UNIT_TIME, UNIT_BYTES };

/* The unit of counts with fractions, and the decimals that it keeps. */
#define UNIT_MICROCOUNT "microcount"
#define UNIT_MICROCOUNT_DECIMALS 6

struct unit {
	enum unit_family family;
	int64_t size; /* in the family's finest unit: microcounts, nanoseconds or bytes; else 1 */
};

struct unit unit_parse(struct span name);

/* The name of the finest unit of a family other than UNIT_OTHER. */
const char *unit_finest(enum unit_family family);

/* The decimals with which a number in this unit is shown: 6 for microcounts, else 0. */
int unit_decimals(struct span name);

/* The factors that bring numbers in units a and b to the finer of the two; at least one is 1.
 * False if the units measure different things. */
bool unit_reconcile(struct span a, struct span b, int64_t *factor_a, int64_t *factor_b);
