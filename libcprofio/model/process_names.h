/* The name of each sample's process. That is its comm label, except in perf's output, where each
 * thread has a command of its own, and the process goes by that of its first thread. */
#pragma once

#include "model/profile.h"

/* By label set: a comm label of the profile, or NULL. */
typedef VEC(const struct label *) process_names;

MUST_CHECK struct cprof_error *process_names_find(const struct cprof_profile *profile,
                                                  process_names *ret);
