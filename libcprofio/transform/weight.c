#include "transform/weight.h"

#include "base/number.h"
#include "model/value.h"

struct cprof_error *weight_parse(struct span text, int64_t *ret)
{
	if (!number_parse_times(text, WEIGHT_ONE, ret) || *ret <= 0)
		return error_new(CPROF_ERR_USAGE, "the weight '%.*s' is not a positive number",
		                 SPAN_ARGS(text));
	return NULL;
}

static bool makes_fractions(const struct cprof_profile *profile, size_t type, int64_t weight)
{
	for (size_t i = 0; i < profile->samples.len; i++)
		if (profile_values(profile, i)[type] % WEIGHT_ONE * (weight % WEIGHT_ONE) % WEIGHT_ONE)
			return true;
	return false;
}

struct cprof_error *weight_apply(struct cprof_profile *profile, int64_t weight)
{
	for (size_t type = 0; weight != WEIGHT_ONE && type < profile->types.len; type++) {
		if (makes_fractions(profile, type, weight))
			TRY(value_refine(profile, type, &(int64_t){0}));
		for (size_t i = 0; i < profile->samples.len; i++) {
			int64_t *value = &profile_values(profile, i)[type];
			if (!number_scale(*value, weight, WEIGHT_ONE, value))
				return value_overflow(profile, type);
		}
	}
	return profile_error(profile);
}
