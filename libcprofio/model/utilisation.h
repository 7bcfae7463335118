/* CPU utilisation over the intervals of a recording. */
#pragma once

#include "model/health.h"

/* Fractions of capacity. */
struct utilisation {
	double process, machine;
};

struct utilisation interval_utilisation(const struct cpu_interval *interval);

/* Averages that favour recent intervals. A zeroed one has seen none. */
struct moving_utilisation {
	struct utilisation average;
	double interval_ns; /* the average length, which moves halfway to each new one */
};

/* The interval weighs 1 - 0.5^(its length / the average length so far), so that one of the usual
 * length counts as much as all before it. The first sets the averages. */
void moving_utilisation_add(struct moving_utilisation *moving, const struct cpu_interval *interval);
