/* What cprof-merge, cprof-filter and cprof-convert share: load the inputs, change the profile,
 * and save it. */
#pragma once

#include "common/inputs.h"

struct job {
	struct load_options load;
	const struct codec *format; /* NULL: by the extension */
};

/* For a struct job. */
extern const struct option_spec output_options[];

/* Runs the job and returns the exit status. `change` may be NULL. */
int job_run(struct job *job,
            struct cprof_error *(*change)(struct cprof_profile *profile, void *context),
            void *context);
