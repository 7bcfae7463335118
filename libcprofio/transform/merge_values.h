/* Which values a merge keeps, and in which units. */
#pragma once

#include "model/profile.h"

/* What became of a value of the first input. The names of inputs are kept for messages. */
struct value_fate {
	uint32_t name;         /* in the sum */
	const char *needed_by; /* the first input whose default it is */
	const char *lost_to;   /* the first input that lacks it */
};

/* Start with only `chosen` set. */
struct merge_values {
	const char *chosen; /* see merge_options.value */
	const char *first_input;
	VEC(struct value_fate) fates;
	struct arena names;
	VEC(size_t) in_sum, in_input; /* the values that the two share */
};

/* Gives the sum and the next input the same values, in the same order and units. */
MUST_CHECK struct cprof_error *merge_values_align(struct merge_values *values,
                                                  struct cprof_profile *sum,
                                                  struct cprof_profile *input, const char *name);

/* Likewise for another sum, with what became of its values. */
MUST_CHECK struct cprof_error *merge_values_join(struct merge_values *values,
                                                 struct cprof_profile *sum,
                                                 const struct merge_values *others,
                                                 struct cprof_profile *other_sum);

void merge_values_deinit(struct merge_values *values);
