#include "model/utilisation.h"

#include <math.h>

struct utilisation interval_utilisation(const struct cpu_interval *interval)
{
	if (interval->capacity_ns <= 0)
		return (struct utilisation){0};
	double capacity = (double)interval->capacity_ns;
	return (struct utilisation){
	    .process = ((double)interval->user_ns + (double)interval->system_ns) / capacity,
	    .machine = (double)interval->machine_ns / capacity,
	};
}

void moving_utilisation_add(struct moving_utilisation *moving, const struct cpu_interval *interval)
{
	if (interval->length_ns <= 0)
		return;
	double length = (double)interval->length_ns;
	struct utilisation latest = interval_utilisation(interval);
	if (moving->interval_ns == 0) {
		*moving = (struct moving_utilisation){latest, length};
		return;
	}
	double weight = 1 - exp2(-length / moving->interval_ns);
	moving->average.process += weight * (latest.process - moving->average.process);
	moving->average.machine += weight * (latest.machine - moving->average.machine);
	moving->interval_ns = (moving->interval_ns + length) / 2;
}
