/* What a profile is made of: its processes, threads and modules. A base is left out. */
#pragma once

#include "analysis/subject.h"

struct census_task {
	int64_t pid, tid;    /* or NO_TASK_ID */
	uint32_t comm, name; /* of the process, and of the thread */
	struct tally tally;
};

typedef VEC(struct census_task) census_tasks;

/* The threads that the samples' labels name, the busiest first. */
MUST_CHECK struct cprof_error *census_threads(const struct subject *subject, census_tasks *ret);

/* Likewise the processes, in the order of their first samples. */
MUST_CHECK struct cprof_error *census_processes(const struct subject *subject, census_tasks *ret);

struct census_module {
	uint32_t mapping;
	struct tally self;
	/* The locations that samples use, and those of them that have a function, and a line. */
	size_t locations, named, with_lines;
};

typedef VEC(struct census_module) census_module_list;

/* The binaries that samples use, the busiest first. */
MUST_CHECK struct cprof_error *census_modules(const struct subject *subject,
                                              census_module_list *ret);

/* Warns, with the keys that there are, if no label has this one. Accepts NULL. */
void census_warn_of_missing_label(struct cprof_profile *profile, const char *key);

/* Warns if the sampler missed, or cut the stacks of, over 1% of the samples. */
void census_warn_of_losses(struct cprof_profile *profile);
