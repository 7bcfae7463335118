#pragma once

#include "base/util.h"

#include <time.h>

/* The reading of a clock in nanoseconds, or -1 if it cannot be read. */
static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) ? -1 : now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
