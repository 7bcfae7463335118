/* Reads any number of inputs, side by side, into one profile. */
#pragma once

#include "codec/codec.h"
#include "transform/merge.h"

struct load_input {
	const char *path; /* a file, a pipe, "-" or a folder */
	int64_t weight;   /* see weight.h; 0 is taken as WEIGHT_ONE */
	bool is_list;     /* the file holds the names of inputs, one on each line */
};

struct load_options {
	VEC(struct load_input) inputs;
	const char *output; /* a file to leave out of folders; may be NULL */
	struct read_options read;
	struct merge_options merge;
	bool always_merge; /* a single input is otherwise taken as it is, with its repeats */
	bool keep_times;
	bool keep_times_if_single;
	bool skip_bad;

	/* Each may be NULL. Calls come from any thread, one at a time, in the order of the inputs. */
	void (*warn)(const char *message);
	void (*progress)(size_t inputs_done);
};

/* Errors name the file. Warnings go to `warn` or, without it, stay with the profile. */
MUST_CHECK struct cprof_error *load_profile(const struct load_options *options,
                                            struct cprof_profile **ret);
