/* Running work on several threads, the caller's among them. `jobs` is the most threads to use;
 * 0 means the CPUs available. The result never depends on it. */
#pragma once

#include "base/error.h"

unsigned parallel_jobs(unsigned jobs);

/* Calls run for each item below count. `worker` is below parallel_jobs(jobs), and no two calls
 * that overlap share one. Returns the error of the lowest item that failed. */
MUST_CHECK struct cprof_error *parallel_for(unsigned jobs, size_t count,
                                            struct cprof_error *(*run)(void *context, size_t item,
                                                                       unsigned worker),
                                            void *context);

/* Items that are worked on side by side and then committed one at a time, in order. Each item
 * under way has a slot, below pipeline_slots(jobs), which is reused after its commit. */
struct pipeline {
	/* Prepares the next item in a slot. False when there are no more. Calls never overlap. */
	bool (*claim)(void *context, unsigned slot);
	void (*work)(void *context, unsigned slot, unsigned worker);
	/* An error ends the pipeline. Later items may have been worked on, but are not committed. */
	struct cprof_error *(*commit)(void *context, unsigned slot);
	void *context;
};

unsigned pipeline_slots(unsigned jobs);
MUST_CHECK struct cprof_error *pipeline_run(const struct pipeline *pipeline, unsigned jobs);
