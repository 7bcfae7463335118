/* What every view is about: one value of a profile, perhaps filtered, perhaps beside a base. */
#pragma once

#include "model/value.h"
#include "transform/filter.h"

/* The sums of the input or of the base. Each is of magnitudes. */
struct side {
	int64_t whole, kept;  /* before and after the filters */
	double sample_weight; /* the mean value of a sample taken; 0 if that is not known */
};

struct subject {
	struct cprof_profile *profile;
	size_t type;
	size_t count_type; /* samples, or entries for scopes; may be NO_TYPE */
	/* Whether the value, and the count, are execution counts. */
	bool value_stays, count_stays;
	bool compared, normalized, filtered, relative;
	size_t first_base; /* the samples from here on are the base's, negated */
	struct side input, base;
	int64_t count; /* of what the filters kept of the input */
};

struct subject_options {
	size_t type;
	struct cprof_profile *base; /* may be NULL */
	const char *base_name;      /* for messages */
	struct filter *filter;
	bool normalize, relative;
};

/* Takes a profile as it is. Once this or subject_prepare succeeds, no tally can overflow. */
MUST_CHECK struct cprof_error *subject_init(struct subject *subject, struct cprof_profile *profile,
                                            size_t type);

/* Applies drop_frames and the filter to the profile and the base, and then joins the two. */
MUST_CHECK struct cprof_error *subject_prepare(struct subject *subject,
                                               struct cprof_profile *profile,
                                               const struct subject_options *options);

static inline int64_t side_total(const struct subject *subject, const struct side *side)
{
	return subject->relative ? side->kept : side->whole;
}

/* What percentages refer to. */
static inline int64_t subject_total(const struct subject *subject)
{
	return side_total(subject, subject->compared ? &subject->base : &subject->input);
}

/* Percentages that the user gives are held in millionths of a percent. */
enum { PERCENT_DECIMALS = 6, ONE_PERCENT = 1000000 };

/* Below, at or above 0 as the part is under, at or over that percentage of the whole. */
static inline int percent_compare(int64_t part, int64_t whole, int64_t percent)
{
	return COMPARE((__int128)part * 100 * ONE_PERCENT, (__int128)percent * whole);
}

/* A sum over samples. Without a base, `before` is 0, so the change is the value itself. */
struct tally {
	int64_t after, before;
	int64_t count; /* the input's */
};

static inline struct tally tally_of_sample(const struct subject *subject, size_t sample)
{
	const int64_t *values = profile_values(subject->profile, sample);
	if (sample >= subject->first_base)
		return (struct tally){.before = -values[subject->type]};
	return (struct tally){
	    .after = values[subject->type],
	    .count = subject->count_type == NO_TYPE ? 0 : values[subject->count_type],
	};
}

/* The part of a sample's tally that its callers get too. */
static inline struct tally tally_for_callers(const struct subject *subject, struct tally tally)
{
	if (subject->count_stays)
		tally.count = 0;
	if (subject->value_stays)
		tally.after = tally.before = 0;
	return tally;
}

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->after += more.after;
	sum->before += more.before;
	sum->count += more.count;
}

static inline int64_t tally_change(struct tally tally)
{
	return tally.after - tally.before;
}

static inline bool tally_is_empty(struct tally tally)
{
	return !tally.after && !tally.before && !tally.count;
}

/* For sorting: the larger change comes first, whatever its sign. */
static inline int tally_compare(struct tally a, struct tally b)
{
	return COMPARE(magnitude(tally_change(b)), magnitude(tally_change(a)));
}

static inline bool subject_knows_noise(const struct subject *subject)
{
	return subject->input.sample_weight && subject->base.sample_weight;
}

/* Whether there is a change, and sampling alone could explain it. */
bool tally_is_noise(const struct subject *subject, struct tally tally);
