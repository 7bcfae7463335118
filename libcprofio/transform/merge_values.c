#include "transform/merge_values.h"

#include "base/unit.h"
#include "model/value.h"

static struct value_fate *fate_of(const struct merge_values *values,
                                  const struct cprof_profile *sum, struct span value)
{
	vec_each (fate, &values->fates)
		if (span_equal(profile_string(sum, fate->name), value))
			return fate;
	return NULL;
}

static struct cprof_error *adopt(struct merge_values *values, struct cprof_profile *sum,
                                 const struct merge_values *others,
                                 const struct cprof_profile *input)
{
	TRY_ALLOC(values->first_input = arena_copy(&values->names, span_of(others->first_input)));
	for (size_t type = 0; type < input->types.len; type++) {
		TRY(profile_add_type(sum, value_name(input, type), value_unit(input, type)));
		TRY_ALLOC(vec_push(&values->fates, (struct value_fate){vec_last(&sum->types).name}));
	}
	vec_each (fate, &others->fates) {
		if (!fate->lost_to)
			continue;
		struct value_fate lost = {profile_add_string(sum, profile_string(input, fate->name)),
		                          .lost_to = arena_copy(&values->names, span_of(fate->lost_to))};
		TRY_ALLOC(lost.lost_to && vec_push(&values->fates, lost));
	}
	sum->default_type = profile_add_string(
	    sum, values->chosen ? span_of(values->chosen) : profile_string(input, input->default_type));
	return profile_error(sum);
}

static struct cprof_error *refuse(const struct merge_values *values, struct span value,
                                  const char *has, const char *lacks)
{
	return error_new(CPROF_ERR_INCOMPATIBLE,
	                 "cannot merge %s with %s: the value '%.*s' of the first would be lost, as the "
	                 "second has none of that name and kind of unit%s",
	                 has, lacks, SPAN_ARGS(value),
	                 values->chosen ? "" : "; --value NAME picks a value that all inputs have");
}

/* The input's counterpart of a value of the sum, or NO_TYPE. */
static size_t counterpart(const struct cprof_profile *sum, size_t type,
                          const struct cprof_profile *input)
{
	bool in_place =
	    type < input->types.len && span_equal(value_name(sum, type), value_name(input, type));
	size_t other = in_place ? type : value_find(input, value_name(sum, type));
	int64_t factors[2];
	return other != NO_TYPE && unit_reconcile(value_unit(sum, type), value_unit(input, other),
	                                          &factors[0], &factors[1])
	           ? other
	           : NO_TYPE;
}

static struct cprof_error *find_shared(struct merge_values *values, const struct cprof_profile *sum,
                                       const struct merge_values *others,
                                       const struct cprof_profile *input)
{
	values->in_sum.len = values->in_input.len = 0;
	for (size_t type = 0; type < sum->types.len; type++) {
		size_t other = counterpart(sum, type, input);
		if (other != NO_TYPE) {
			TRY_ALLOC(vec_push(&values->in_sum, type) && vec_push(&values->in_input, other));
			continue;
		}
		struct value_fate *fate = fate_of(values, sum, value_name(sum, type));
		const struct value_fate *theirs = fate_of(others, input, value_name(sum, type));
		const char *name = theirs && theirs->lost_to ? theirs->lost_to : others->first_input;
		if (fate->needed_by)
			return refuse(values, value_name(sum, type), fate->needed_by, name);
		TRY_ALLOC(fate->lost_to = arena_copy(&values->names, span_of(name)));
	}
	return NULL;
}

/* Claims the value that this input must not lose. */
static struct cprof_error *require(struct merge_values *values, const struct cprof_profile *sum,
                                   struct span value, const char *name)
{
	struct value_fate *fate = fate_of(values, sum, value);
	if (!fate || fate->lost_to)
		return refuse(values, value, name, fate ? fate->lost_to : values->first_input);
	TRY_ALLOC(fate->needed_by || (fate->needed_by = arena_copy(&values->names, span_of(name))));
	return NULL;
}

/* Keeps the values that find_shared found, in the finer units. */
static struct cprof_error *convert(const struct merge_values *values, struct cprof_profile *sum,
                                   struct cprof_profile *input)
{
	TRY(profile_keep_types(sum, values->in_sum.items, values->in_sum.len));
	TRY(profile_keep_types(input, values->in_input.items, values->in_input.len));
	for (size_t type = 0; type < sum->types.len; type++) {
		int64_t for_sum, for_input;
		unit_reconcile(value_unit(sum, type), value_unit(input, type), &for_sum, &for_input);
		if (for_sum > 1)
			sum->types.items[type].unit = profile_add_string(sum, value_unit(input, type));
		TRY(profile_scale_type(sum, type, for_sum));
		TRY(profile_scale_type(input, type, for_input));
	}
	return NULL;
}

struct cprof_error *merge_values_join(struct merge_values *values, struct cprof_profile *sum,
                                      const struct merge_values *others,
                                      struct cprof_profile *other_sum)
{
	if (!other_sum->types.len)
		return NULL;
	if (!values->first_input)
		TRY(adopt(values, sum, others, other_sum));
	TRY(find_shared(values, sum, others, other_sum));
	vec_each (fate, &others->fates)
		if (fate->needed_by)
			TRY(require(values, sum, profile_string(other_sum, fate->name), fate->needed_by));
	return error_add_path(convert(values, sum, other_sum), others->first_input);
}

struct cprof_error *merge_values_align(struct merge_values *values, struct cprof_profile *sum,
                                       struct cprof_profile *input, const char *name)
{
	size_t needed;
	if (!input->types.len)
		return NULL;
	TRY(error_add_path(value_choose(input, values->chosen, &needed), name));
	struct value_fate fate = {input->types.items[needed].name, name};
	return merge_values_join(
	    values, sum, &(struct merge_values){.first_input = name, .fates = {&fate, 1}}, input);
}

void merge_values_deinit(struct merge_values *values)
{
	vec_free(&values->fates);
	arena_deinit(&values->names);
	vec_free(&values->in_sum);
	vec_free(&values->in_input);
}
