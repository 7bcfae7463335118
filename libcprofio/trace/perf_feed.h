/* Tells a tracker what perf's records say. They must come in order of time. */
#pragma once

#include "trace/perf_record.h"

enum { PERF_BUILD_ID_BYTES = 20, PERF_BUILD_ID_TEXT = 2 * PERF_BUILD_ID_BYTES + 1 };

/* Set the first fields and zero the rest. */
struct perf_feed {
	struct tracker *tracker;
	bool hide_kernel; /* one FRAME_KERNEL stands for the frames of the kernel */
	/* If not 0, the most frames that the kernel follows. A chain then counts as cut if it has that
	 * many, or leads out of the program's code, and it only helps out where there is a copy of the
	 * stack. Otherwise chains are taken as they are. */
	size_t chain_limit;
	/* For mappings whose records have no build id. May be NULL, and may give NULL. */
	const char *(*build_id_of)(void *context, const char *path);
	void *context;

	bool reached_limit;
	u64_vec kernel, user;
};

/* Follows a record about a mapping, a name, a fork or an exit, and ignores any other. One that is
 * too short gives CPROF_ERR_CORRUPT. */
MUST_CHECK struct cprof_error *perf_feed_task(struct perf_feed *feed,
                                              const struct perf_layout *layout,
                                              const struct perf_record *record, const char *bytes);

/* Adds a sample record with this time and these values. `user_chain` holds the frames that the
 * kernel deferred to a later record, and is otherwise NULL. */
MUST_CHECK struct cprof_error *perf_feed_sample(struct perf_feed *feed,
                                                const struct perf_layout *layout,
                                                const struct perf_record *record, const char *bytes,
                                                const struct cursor *user_chain, int64_t time,
                                                const int64_t *values);

void perf_feed_deinit(struct perf_feed *feed);

/* Writes the first PERF_BUILD_ID_BYTES, at most, as hex. */
void perf_build_id_text(struct span id, char ret[PERF_BUILD_ID_TEXT]);
