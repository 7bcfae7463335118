/* How busy the CPUs were, over a run of a recording's intervals. */
#pragma once

#include "model/utilisation.h"

struct cpu_use {
	double cpus;
	double user, system; /* the parts of mean.process */
	struct utilisation mean;
	struct utilisation recent; /* the moving averages after the last interval */
};

/* False if the intervals have no capacity at all. */
bool cpu_use_of(const struct cpu_interval *intervals, size_t count, struct cpu_use *ret);

/* Whether other work took enough of the CPUs to disturb the program. */
bool cpu_use_is_contended(const struct cpu_use *use);
