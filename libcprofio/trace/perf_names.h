/* The names that perf gives to the events that every kernel knows. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>

/* Sets the type and config, and exclude_kernel or exclude_user for a suffix ":u" or ":k". An
 * unknown name gives CPROF_ERR_USAGE, with the list of names. */
MUST_CHECK struct cprof_error *perf_event_parse(const char *name, struct perf_event_attr *attr);

/* Appends the event's name, or its type and config if it has none. */
void perf_event_put_name(struct buffer *out, uint32_t type, uint64_t config);

/* Whether the event counts nanoseconds on a CPU. */
static inline bool perf_event_is_clock(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}
