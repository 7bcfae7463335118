#include "analysis/subject.h"

#include "transform/diff.h"
#include "transform/drop_frames.h"

/* Three, not two, because a table has many rows and a gate looks at them all. */
enum { NOISE_DEVIATIONS = 3 };

static size_t count_type_for(const struct cprof_profile *profile, size_t type)
{
	if (value_is_execution_count(profile, type))
		return type;
	size_t samples = value_find(profile, SPAN(VALUE_SAMPLES));
	return samples != NO_TYPE ? samples : value_find(profile, SPAN(VALUE_ENTRIES));
}

struct cprof_error *subject_init(struct subject *subject, struct cprof_profile *profile,
                                 size_t type)
{
	size_t count_type = count_type_for(profile, type);
	*subject = (struct subject){
	    .profile = profile,
	    .type = type,
	    .count_type = count_type,
	    .value_stays = value_is_execution_count(profile, type),
	    .count_stays = count_type != NO_TYPE && value_is_execution_count(profile, count_type),
	    .first_base = profile->samples.len,
	};
	TRY(value_total(profile, type, &subject->input.whole));
	subject->input.kept = subject->input.whole;
	return count_type == NO_TYPE ? NULL : value_total(profile, count_type, &subject->count);
}

/* How many samples stand behind a value, or 0 if it does not come from counting samples. */
static struct cprof_error *samples_taken(const struct cprof_profile *profile, size_t type,
                                         int64_t *ret)
{
	size_t count_type = count_type_for(profile, type);
	*ret = 0;
	if (count_type == NO_TYPE || value_is_execution_count(profile, count_type) ||
	    value_decimals(profile, count_type))
		return NULL;
	return value_total(profile, count_type, ret);
}

static struct cprof_error *total_of(const struct cprof_profile *profile, size_t type, int64_t *ret)
{
	TRY(value_total(profile, type, ret));
	*ret = diff_saved_base_total(profile, type) ?: *ret;
	return NULL;
}

static struct cprof_error *prepare_side(struct cprof_profile *profile, size_t type,
                                        struct filter *filter, int64_t samples, struct side *ret)
{
	TRY(drop_frames_apply(profile));
	TRY(total_of(profile, type, &ret->whole));
	ret->sample_weight = samples ? (double)ret->whole / (double)samples : 0;
	TRY(filter_apply(filter, profile));
	return total_of(profile, type, &ret->kept);
}

static struct cprof_error *prepare_alone(struct subject *subject, struct cprof_profile *profile,
                                         const struct subject_options *options)
{
	struct side input;
	TRY(prepare_side(profile, options->type, options->filter, 0, &input));
	TRY(subject_init(subject, profile, options->type));
	subject->input = input;
	return NULL;
}

static struct cprof_error *prepare_compared(struct subject *subject, struct cprof_profile *profile,
                                            const struct subject_options *options)
{
	struct diff diff = {.profile = profile, .base = options->base, .type = options->type};
	int64_t samples, base_samples;
	TRY(samples_taken(profile, diff.type, &samples));
	TRY(error_add_path(diff_align(&diff), options->base_name));
	TRY(samples_taken(diff.base, diff.base_type, &base_samples));
	if (options->normalize)
		TRY(diff_normalize(&diff));

	struct side input, base;
	TRY(prepare_side(profile, diff.type, options->filter, samples, &input));
	TRY(prepare_side(diff.base, diff.base_type, options->filter, base_samples, &base));
	TRY(subject_init(subject, profile, diff.type));
	subject->input = input;
	subject->base = base;
	subject->compared = true;
	subject->normalized = options->normalize;
	TRY(diff_join(&diff));
	int64_t both; /* if this fits, so does any tally */
	return value_total(profile, diff.type, &both);
}

struct cprof_error *subject_prepare(struct subject *subject, struct cprof_profile *profile,
                                    const struct subject_options *options)
{
	TRY((options->base ? prepare_compared : prepare_alone)(subject, profile, options));
	subject->filtered = options->filter;
	subject->relative = options->relative;
	return NULL;
}

/* A count of samples is taken as Poisson, so n samples of weight w have the variance n w^2. */
bool tally_is_noise(const struct subject *subject, struct tally tally)
{
	double change = (double)tally_change(tally);
	double variance = subject->input.sample_weight * (double)magnitude(tally.after) +
	                  subject->base.sample_weight * (double)magnitude(tally.before);
	return subject_knows_noise(subject) && change &&
	       change * change <= NOISE_DEVIATIONS * NOISE_DEVIATIONS * variance;
}
