#include "analysis/cpu_use.h"

#define CONTENDED_SHARE 0.2

bool cpu_use_of(const struct cpu_interval *intervals, size_t count, struct cpu_use *ret)
{
	double length = 0, capacity = 0, user = 0, system = 0, machine = 0;
	struct moving_utilisation moving = {0};
	for (size_t i = 0; i < count; i++) {
		const struct cpu_interval *interval = &intervals[i];
		if (interval->length_ns <= 0 || interval->capacity_ns <= 0)
			continue;
		length += (double)interval->length_ns;
		capacity += (double)interval->capacity_ns;
		user += (double)interval->user_ns;
		system += (double)interval->system_ns;
		machine += (double)interval->machine_ns;
		moving_utilisation_add(&moving, interval);
	}
	if (!capacity)
		return false;
	*ret = (struct cpu_use){
	    .cpus = capacity / length,
	    .user = user / capacity,
	    .system = system / capacity,
	    .mean = {(user + system) / capacity, machine / capacity},
	    .recent = moving.average,
	};
	return true;
}

bool cpu_use_is_contended(const struct cpu_use *use)
{
	return use->mean.machine - use->mean.process > CONTENDED_SHARE;
}
