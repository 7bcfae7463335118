#include "base/unit.h"

#include <strings.h>

static const struct {
	const char *names[3];
	struct unit unit;
} units[] = {
    {{"count"}, {UNIT_COUNT, 1000000}},
    {{UNIT_MICROCOUNT}, {UNIT_COUNT, 1}},
    {{"nanosecond", "ns"}, {UNIT_TIME, 1}},
    {{"microsecond", "us", "\u03bcs"}, {UNIT_TIME, 1000}},
    {{"millisecond", "ms"}, {UNIT_TIME, 1000000}},
    {{"second", "s", "sec"}, {UNIT_TIME, NS_PER_SECOND}},
    {{"hour", "hr"}, {UNIT_TIME, 3600 * NS_PER_SECOND}},
    {{"byte", "b"}, {UNIT_BYTES, 1}},
    {{"kilobyte", "kb", "kbyte"}, {UNIT_BYTES, INT64_C(1) << 10}},
    {{"megabyte", "mb", "mbyte"}, {UNIT_BYTES, INT64_C(1) << 20}},
    {{"gigabyte", "gb", "gbyte"}, {UNIT_BYTES, INT64_C(1) << 30}},
    {{"terabyte", "tb", "tbyte"}, {UNIT_BYTES, INT64_C(1) << 40}},
    {{"petabyte", "pb", "pbyte"}, {UNIT_BYTES, INT64_C(1) << 50}},
};

struct unit unit_parse(struct span name)
{
	if (name.size > 2 && (name.data[name.size - 1] | 0x20) == 's' && !span_is(name, "\u03bcs"))
		name.size--;
	for (size_t i = 0; i < COUNT_OF(units); i++)
		for (size_t n = 0; n < COUNT_OF(units[i].names) && units[i].names[n]; n++)
			if (strlen(units[i].names[n]) == name.size &&
			    !strncasecmp(units[i].names[n], name.data, name.size))
				return units[i].unit;
	return (struct unit){UNIT_OTHER, 1};
}

const char *unit_finest(enum unit_family family)
{
	return family == UNIT_COUNT ? UNIT_MICROCOUNT : family == UNIT_TIME ? "nanoseconds" : "bytes";
}

int unit_decimals(struct span name)
{
	struct unit unit = unit_parse(name);
	return unit.family == UNIT_COUNT && unit.size == 1 ? UNIT_MICROCOUNT_DECIMALS : 0;
}

bool unit_reconcile(struct span a, struct span b, int64_t *factor_a, int64_t *factor_b)
{
	*factor_a = *factor_b = 1;
	if (span_equal(a, b))
		return true;
	struct unit first = unit_parse(a), second = unit_parse(b);
	if (first.family != second.family || first.family == UNIT_OTHER)
		return false;
	*factor_a = first.size / MIN(first.size, second.size);
	*factor_b = second.size / MIN(first.size, second.size);
	return true;
}
