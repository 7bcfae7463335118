/* The CPU quota of control groups, version 1 or 2. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* The least quota, in CPUs, of a process's group and of those above it that are mounted; INFINITY
 * if there is none. `groups` is the text of /proc/PID/cgroup, `mounts` of /proc/self/mountinfo. */
MUST_CHECK struct cprof_error *cgroup_cpu_quota(struct span groups, struct span mounts,
                                                double *ret);
