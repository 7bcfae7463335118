/* The part of profile.h that deals with samples and their values. */
#include "base/limits.h"
#include "base/map.h"
#include "model/profile.h"
#include "model/value.h"

struct cprof_error *profile_add_type(struct cprof_profile *profile, struct span name,
                                     struct span unit)
{
	struct value_type type = {.name = profile_add_string(profile, name)};
	type.unit = profile_add_string(profile, unit);
	return profile_append_type(profile, type);
}

struct cprof_error *profile_append_type(struct cprof_profile *profile, struct value_type type)
{
	size_t width = profile->types.len;
	if (width >= LIMIT_VALUE_TYPES)
		return error_new(CPROF_ERR_LIMIT, "more than the limit of %d value types",
		                 LIMIT_VALUE_TYPES);
	TRY_ALLOC(vec_resize(&profile->values, profile->samples.len * (width + 1)) &&
	          vec_push(&profile->types, type));
	for (size_t i = profile->samples.len; i--;) {
		int64_t *values = profile_values(profile, i);
		memmove(values, profile->values.items + i * width, width * sizeof(*values));
		values[width] = 0;
	}
	return profile_error(profile);
}

struct cprof_error *profile_keep_types(struct cprof_profile *profile, const size_t *types,
                                       size_t count)
{
	size_t in_place = 0;
	while (in_place < count && types[in_place] == in_place)
		in_place++;
	if (in_place == count && count == profile->types.len)
		return NULL;
	AUTO_VEC VEC(struct value_type) kept = {0};
	AUTO_VEC i64_vec values = {0};
	TRY_ALLOC(vec_reserve(&values, profile->samples.len * count) && vec_reserve(&kept, count));
	for (size_t i = 0; i < profile->samples.len; i++)
		for (size_t n = 0; n < count; n++)
			values.items[values.len++] = profile_values(profile, i)[types[n]];
	for (size_t n = 0; n < count; n++)
		kept.items[n] = profile->types.items[types[n]];
	TRY_ALLOC(vec_resize(&profile->types, count));
	for (size_t n = 0; n < count; n++)
		profile->types.items[n] = kept.items[n];
	i64_vec old = profile->values;
	profile->values = values;
	values = old;
	return NULL;
}

struct cprof_error *profile_scale_type(struct cprof_profile *profile, size_t type, int64_t factor)
{
	for (size_t i = 0; factor != 1 && i < profile->samples.len; i++) {
		int64_t *value = &profile_values(profile, i)[type];
		if (__builtin_mul_overflow(*value, factor, value))
			return value_overflow(profile, type);
	}
	return NULL;
}

static struct sample with_kept_time(struct cprof_profile *profile, struct sample sample)
{
	if (!profile->keep_times && sample.time != NO_TIME) {
		profile->lost_times = true;
		sample.time = NO_TIME;
	}
	return sample;
}

struct cprof_error *profile_append_sample(struct cprof_profile *profile, struct sample sample,
                                          const int64_t *values)
{
	TRY(profile_error(profile));
	size_t width = profile->types.len;
	TRY_ALLOC(vec_reserve(&profile->values, profile->values.len + width) &&
	          vec_push(&profile->samples, with_kept_time(profile, sample)));
	for (size_t n = 0; n < width; n++)
		profile->values.items[profile->values.len++] = values[n];
	return NULL;
}

static ALWAYS_INLINE bool is_sample(const void *profile, uint32_t id, const void *key)
{
	return !memcmp(&((const struct cprof_profile *)profile)->samples.items[id], key,
	               sizeof(struct sample));
}

static uint32_t hash_sample(const struct sample *sample)
{
	uint64_t time = (uint64_t)sample->time * 0xff51afd7ed558ccd;
	return hash_u64(map_pair(sample->stack, sample->labels) ^ time);
}

struct cprof_error *profile_add_sample(struct cprof_profile *profile, struct sample sample,
                                       const int64_t *values)
{
	struct hash_index *index = &profile->sample_index;
	TRY_ALLOC(hash_reserve(index, profile->samples.len + 1));
	/* The index lags, by the samples that were appended and by the last new one. */
	for (; profile->indexed_samples < profile->samples.len; profile->indexed_samples++) {
		const struct sample *known = &profile->samples.items[profile->indexed_samples];
		uint32_t hash = hash_sample(known);
		struct hash_slot *slot = hash_find(index, hash, is_sample, profile, known);
		if (!slot->entry)
			hash_fill(index, slot, hash, profile->indexed_samples);
	}
	sample = with_kept_time(profile, sample);
	uint32_t entry = hash_find(index, hash_sample(&sample), is_sample, profile, &sample)->entry;
	if (!entry)
		return profile_append_sample(profile, sample, values);
	TRY(profile_error(profile));
	int64_t *sums = profile_values(profile, entry - 1);
	for (size_t n = 0; n < profile->types.len; n++)
		if (__builtin_add_overflow(sums[n], values[n], &sums[n]))
			return value_overflow(profile, n);
	return NULL;
}
