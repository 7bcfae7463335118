#include "transform/diff.h"

#include "base/unit.h"
#include "model/copy.h"
#include "model/value.h"

#include <math.h>

struct cprof_error *diff_align(struct diff *diff)
{
	struct cprof_profile *profile = diff->profile, *base = diff->base;
	struct value_type *type = &profile->types.items[diff->type];
	const char *name = profile_text(profile, type->name);
	struct cprof_error *err = value_choose(base, name, &diff->base_type);
	if (err)
		return error_wrap(err, "cannot compare (--value picks a value that both have)");

	struct span unit = profile_string(profile, type->unit);
	struct span base_unit = profile_string(base, base->types.items[diff->base_type].unit);
	int64_t factor, base_factor;
	if (!unit_reconcile(unit, base_unit, &factor, &base_factor))
		return error_new(CPROF_ERR_INCOMPATIBLE,
		                 "cannot compare: '%s' is in %s in the base, but in %s in the input", name,
		                 base_unit.data, unit.data);
	if (factor != 1)
		type->unit = profile_add_string(profile, base_unit);
	TRY(profile_scale_type(profile, diff->type, factor));
	TRY(profile_scale_type(base, diff->base_type, base_factor));
	return profile_error(profile);
}

static double sum_of(const struct cprof_profile *profile, size_t type)
{
	__int128 sum = 0;
	for (size_t i = 0; i < profile->samples.len; i++)
		sum += profile_values(profile, i)[type];
	return (double)sum;
}

static double scaled(const struct diff *diff, size_t sample, double ratio)
{
	return round((double)profile_values(diff->profile, sample)[diff->type] * ratio);
}

/* Whether rounding each sample would leave the sum over 1% off. */
static bool is_too_coarse(const struct diff *diff, double ratio, double target)
{
	double sum = 0;
	for (size_t i = 0; i < diff->profile->samples.len; i++)
		sum += scaled(diff, i, ratio);
	return fabs(sum - target) > fabs(target) / 100;
}

struct cprof_error *diff_normalize(const struct diff *diff)
{
	struct cprof_profile *profile = diff->profile;
	double sum = sum_of(profile, diff->type), target = sum_of(diff->base, diff->base_type);
	double ratio = sum ? target / sum : 0;
	struct unit unit = unit_parse(value_unit(profile, diff->type));
	if (sum && unit.size > 1 && is_too_coarse(diff, ratio, target)) {
		TRY(value_refine(diff->base, diff->base_type, &(int64_t){0}));
		profile->types.items[diff->type].unit = profile_add_text(profile, unit_finest(unit.family));
		ratio *= (double)unit.size;
		target *= (double)unit.size;
	}
	if (sum && is_too_coarse(diff, ratio, target))
		profile_warn(profile,
		             "--normalize rounds each sample to whole %s, which leaves the total "
		             "over 1%% off the base's",
		             value_unit(profile, diff->type).data);
	for (size_t i = 0; ratio != 1 && i < profile->samples.len; i++) {
		double value = scaled(diff, i, ratio);
		if (fabs(value) >= 0x1p63)
			return value_overflow(profile, diff->type);
		profile_values(profile, i)[diff->type] = (int64_t)value;
	}
	return profile_error(profile);
}

int64_t diff_saved_base_total(const struct cprof_profile *profile, size_t type)
{
	uint32_t key = profile_find_text(profile, "pprof::base");
	int64_t total = 0;
	for (size_t i = 0; key != TABLE_NONE && i < profile->samples.len; i++) {
		const struct label *label =
		    labels_find(profile_labels(profile, profile->samples.items[i].labels), key);
		if (label && span_is(profile_string(profile, label->text), "true"))
			total += (int64_t)magnitude(profile_values(profile, i)[type]);
	}
	return total;
}

struct cprof_error *diff_join(const struct diff *diff)
{
	struct cprof_profile *profile = diff->profile;
	CLEANUP(copier_deinit) struct copier copier = {0};
	AUTO_VEC i64_vec values = {0};
	TRY_ALLOC(vec_resize(&values, profile->types.len));
	TRY(copier_start(&copier, profile, diff->base));
	for (size_t i = 0; i < diff->base->samples.len; i++) {
		int64_t value = profile_values(diff->base, i)[diff->base_type];
		if (__builtin_sub_overflow(0, value, &values.items[diff->type]))
			return value_overflow(profile, diff->type);
		if (value)
			TRY(profile_append_sample(profile, copy_sample(&copier, diff->base->samples.items[i]),
			                          values.items));
	}
	return NULL;
}
