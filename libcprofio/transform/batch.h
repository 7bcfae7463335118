/* A run of inputs that one thread reads and sums. Each is read into a profile of its own first, so
 * a bad one leaves no trace. */
#pragma once

#include "transform/load.h"

struct batch_input {
	const char *path;
	int64_t weight;
	struct cprof_error *err; /* in place of a path, for a name that could not be listed */
};

/* A zeroed one is empty. */
struct batch {
	VEC(struct batch_input) inputs;
	struct arena paths;

	/* What batch_read leaves: the profile of a batch of one, or else the sum; neither if no input
	 * could be read. */
	struct cprof_profile *profile;
	struct merger *merger;
	struct buffer warnings; /* each ends with a NUL */
	struct cprof_error *err;
};

/* Takes over the input's error, also on failure, and copies its path. */
void batch_add(struct batch *batch, struct batch_input input);

void batch_read(struct batch *batch, const struct load_options *options);

/* How messages name the input. */
const char *batch_input_name(const struct batch_input *input);

/* Leaves it empty. */
void batch_deinit(struct batch *batch);
