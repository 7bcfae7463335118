#pragma once

#include "model/profile.h"

/* Weights are kept in millionths. */
#define WEIGHT_ONE INT64_C(1000000)

/* A positive decimal. Anything else gives CPROF_ERR_USAGE. */
MUST_CHECK struct cprof_error *weight_parse(struct span text, int64_t *ret);

/* Multiplies every value. Where that makes fractions, the value moves to the finest unit of its
 * kind, and what is still left over is rounded. */
MUST_CHECK struct cprof_error *weight_apply(struct cprof_profile *profile, int64_t weight);
