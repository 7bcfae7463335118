/* The source frames of addresses in one compilation unit. */
#pragma once

#include "binary/scopes.h"

struct source_frame {
	struct span name, file; /* empty if unknown */
	uint32_t line, column, start_line, end_line;
};

struct source_query {
	uint64_t address;
	struct source_frame *frames; /* innermost first */
	size_t frame_count;
};

/* A thread's working memory. Zero it, and set `end_lines` to have those found too. */
struct unit_frames {
	bool end_lines;
	struct arena results; /* holds the frames and their texts */

	probe_vec probes;
	struct line_table lines;
	struct scopes scopes;
	struct map end_line_of; /* by function and file */
	VEC(struct span) names; /* by function, once copied */
};

/* `root` is in the main file. `content` has the functions: it is the root again, or that of the
 * split unit. The queries are sorted by address. */
MUST_CHECK struct cprof_error *unit_frames_find(struct unit_frames *work, const struct unit *unit,
                                                struct die root, struct die content,
                                                struct source_query *const *queries, size_t count);

void unit_frames_deinit(struct unit_frames *work);
