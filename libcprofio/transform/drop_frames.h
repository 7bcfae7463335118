#pragma once

#include "model/profile.h"

/* Cuts stacks as the profile's drop_frames and keep_frames ask, and clears the two. */
MUST_CHECK struct cprof_error *drop_frames_apply(struct cprof_profile *profile);

/* A function's name as drop_frames and --prune-from see it: with no leading dot or arguments. */
struct span drop_frames_short_name(struct span name);
