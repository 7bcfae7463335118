/* The sampling events on the recorded program: one for each CPU and for each thread that it had at
 * the start. Later threads and processes inherit them. */
#pragma once

#include "base/map.h"
#include "record/backend.h"
#include "record/perf/rings.h"

/* A zeroed one can be closed. */
struct events {
	struct perf_event_attr attr; /* as the kernel accepted it */
	struct perf_layout layout;
	struct rings rings;
	VEC(int) fds;
	struct map threads; /* the ids of those that have events of their own */
	/* A thread appeared while attaching, and may have inherited events as well as got its own. */
	bool may_repeat;
};

/* Events on a held command start at its exec; those on a running process, at once. */
MUST_CHECK struct cprof_error *events_open(struct events *events, const struct target *target);

struct event_totals {
	int64_t count; /* of what the event counts, sampled or not */
	int64_t lost;  /* records; 0 if the kernel is too old to tell */
};

/* Stops and closes the events. Their last records stay in the rings. */
struct event_totals events_stop(struct events *events);

void events_close(struct events *events);

/* The value of kernel.NAME, or the fallback. */
int64_t perf_setting(const char *name, int64_t fallback);
