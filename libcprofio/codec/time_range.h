/* For formats whose samples carry the readings of a clock with an arbitrary start. */
#pragma once

#include "model/profile.h"

/* A zeroed range is empty. */
struct time_range {
	int64_t first, last;
	bool known;
};

/* Readings are in nanoseconds and not negative. */
static inline void time_range_add(struct time_range *range, int64_t time)
{
	range->first = range->known ? MIN(range->first, time) : time;
	range->last = MAX(range->last, time);
	range->known = true;
}

/* Makes the times of the profile's samples count from the start of the range, which becomes the
 * profile's duration. */
static inline void time_range_apply(const struct time_range *range, struct cprof_profile *profile)
{
	profile->duration_ns = range->last - range->first;
	if (!profile->keep_times)
		return;
	vec_each (sample, &profile->samples)
		if (sample->time != NO_TIME)
			sample->time -= range->first;
	profile_samples_changed(profile);
}
