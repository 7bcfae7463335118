/* Sums profiles. docs/merging.md has the rules. */
#pragma once

#include "codec/codec.h"
#include "model/copy.h"

struct merge_options {
	/* The value that must survive, and becomes the default. If NULL, each input's default must. */
	const char *value;
	text_vec drop_labels;
	enum aggregate aggregate;
	/* How to find names where drop_frames must be applied during the merge; NULL for not at all. */
	const struct read_options *names;
};

struct merger;

/* The options must outlive the merger. */
MUST_CHECK struct cprof_error *merger_create(const struct merge_options *options, bool keep_times,
                                             struct merger **ret);

/* Adds a profile, which this may change. `name` is for messages. After an error the merger can
 * only be destroyed. */
MUST_CHECK struct cprof_error *merger_add(struct merger *merger, struct cprof_profile *profile,
                                          const char *name);

/* Frees what only adding needs, for a merger that has to wait. */
void merger_rest(struct merger *merger);

/* Adds all that another merger has, which can then only be destroyed. */
MUST_CHECK struct cprof_error *merger_join(struct merger *merger, struct merger *other);

/* Hands over the sum, without samples whose values are all zero. */
MUST_CHECK struct cprof_error *merger_finish(struct merger *merger, struct cprof_profile **ret);

/* Accepts NULL. */
void merger_destroy(struct merger *merger);

static inline void merger_cleanup(struct merger **merger)
{
	merger_destroy(*merger);
}

/* A copy with equal samples summed, and only the entries that they use. */
MUST_CHECK struct cprof_error *profile_clone(const struct cprof_profile *profile,
                                             struct cprof_profile **ret);

/* Sums equal samples, and removes every entry that no sample uses. Ids change. */
MUST_CHECK struct cprof_error *profile_compact(struct cprof_profile *profile);
