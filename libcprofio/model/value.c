#include "model/value.h"

#include "base/buffer.h"
#include "base/unit.h"

size_t value_find(const struct cprof_profile *profile, struct span name)
{
	for (size_t type = 0; type < profile->types.len; type++)
		if (span_equal(value_name(profile, type), name))
			return type;
	return NO_TYPE;
}

size_t value_default(const struct cprof_profile *profile)
{
	size_t type = profile->default_type
	                  ? value_find(profile, profile_string(profile, profile->default_type))
	                  : NO_TYPE;
	return type == NO_TYPE && profile->types.len ? profile->types.len - 1 : type;
}

struct cprof_error *value_choose(const struct cprof_profile *profile, const char *name, size_t *ret)
{
	if (!profile->types.len)
		return error_new(CPROF_ERR_INCOMPATIBLE, "the profile has no values");
	*ret = name ? value_find(profile, span_of(name)) : value_default(profile);
	if (*ret != NO_TYPE)
		return NULL;
	AUTO_BUFFER struct buffer names = {0};
	for (size_t type = 0; type < profile->types.len; type++)
		buffer_printf(&names, "%s%s", type ? ", " : "", value_name(profile, type).data);
	return error_new(CPROF_ERR_INCOMPATIBLE, "no value named '%s'; the profile has %s", name,
	                 buffer_text(&names));
}

bool value_is_execution_count(const struct cprof_profile *profile, size_t type)
{
	struct span name = value_name(profile, type);
	return span_is(name, VALUE_ENTRIES) || span_is(name, VALUE_CALLS) ||
	       span_is(name, VALUE_EXECUTIONS);
}

int value_decimals(const struct cprof_profile *profile, size_t type)
{
	return unit_decimals(value_unit(profile, type));
}

struct cprof_error *value_refine(struct cprof_profile *profile, size_t type, int64_t *ret)
{
	struct unit unit = unit_parse(value_unit(profile, type));
	if (unit.family == UNIT_OTHER)
		return error_new(CPROF_ERR_INCOMPATIBLE,
		                 "the unit '%s' cannot hold fractions, as counts, times and sizes can",
		                 value_unit(profile, type).data);
	profile->types.items[type].unit = profile_add_text(profile, unit_finest(unit.family));
	return profile_scale_type(profile, type, *ret = unit.size);
}

struct cprof_error *value_total(const struct cprof_profile *profile, size_t type, int64_t *ret)
{
	*ret = 0;
	for (size_t i = 0; i < profile->samples.len; i++)
		if (__builtin_add_overflow(*ret, magnitude(profile_values(profile, i)[type]), ret))
			return value_overflow(profile, type);
	return NULL;
}

struct cprof_error *value_overflow(const struct cprof_profile *profile, size_t type)
{
	return error_new(CPROF_ERR_LIMIT, "overflow: a sum of '%s' does not fit in 64 bits",
	                 value_name(profile, type).data);
}
