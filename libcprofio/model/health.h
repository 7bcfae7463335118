/* What a recording says about itself: how well the sampler did, and how busy the CPUs were. */
#pragma once

#include "base/util.h"

/* Measurements in nanoseconds. A count of 0 means that there were none. */
struct timing {
	int64_t count, min, max, sum;
};

/* False on overflow. */
static inline bool timing_merge(struct timing *into, struct timing more)
{
	if (!more.count)
		return true;
	into->min = into->count ? MIN(into->min, more.min) : more.min;
	into->max = into->count ? MAX(into->max, more.max) : more.max;
	return !__builtin_add_overflow(into->count, more.count, &into->count) &&
	       !__builtin_add_overflow(into->sum, more.sum, &into->sum);
}

static inline void timing_add(struct timing *timing, int64_t ns)
{
	timing_merge(timing, (struct timing){1, ns, ns, ns});
}

struct process_health {
	int64_t pid; /* 0 once pids have been dropped */
	uint32_t comm;
	int64_t samples;
	int64_t missed; /* lost, throttled or late */
	int64_t truncated;
	int64_t interval_ns;    /* 0 where sampling is not by time */
	struct timing bias;     /* from when a sample was due until its stack was captured */
	struct timing duration; /* the stack walk */
};

/* A valid interval of a recording, reconciled: user + system <= machine <= capacity. */
struct cpu_interval {
	int64_t start_ns; /* on the axis of sample times */
	int64_t length_ns;
	int64_t capacity_ns; /* the length times the CPUs that the program may use */
	int64_t user_ns, system_ns, machine_ns;
};
