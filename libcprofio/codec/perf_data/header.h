/* What a perf.data file says about its recording: the events, and the build ids and other features.
 * A file has this before and after its records, and a pipe among them. */
#pragma once

#include "base/map.h"
#include "io/input.h"
#include "trace/perf_record.h"

struct perf_event {
	struct perf_layout layout;
	uint32_t type;
	uint64_t config;
	uint32_t name; /* in the profile; 0 if the file gives none */
};

/* Set the profile and zero the rest. */
struct perf_header {
	struct cprof_profile *profile;
	bool big_endian;
	bool unfinished;   /* perf died before it could write the size of the data */
	uint64_t data_end; /* UINT64_MAX if the records go on to the end of the input */

	VEC(struct perf_event) events;
	struct map event_of_id; /* an index in `events` */

	struct table paths;
	u32_vec build_ids; /* by path: a string of the profile, or 0 if there are several */
	bool other_machine, other_kernel;
	int64_t epoch_offset; /* from perf's clock to the calendar; 0 if unknown */
};

/* The kinds of record that perf itself writes. */
enum {
	PERF_TOOL_FIRST = 64,
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
};

bool perf_header_probe(struct span head);

/* Leaves the input at the first record. */
MUST_CHECK struct cprof_error *perf_header_read(struct perf_header *header, struct input *in);

/* Takes in one of perf's own records, if it is of a kind that belongs to the header. */
MUST_CHECK struct cprof_error *perf_header_follow(struct perf_header *header, struct span record);

/* The context is the header. NULL if it has none for the file. */
const char *perf_header_build_id(void *context, const char *path);

void perf_header_deinit(struct perf_header *header);

static inline struct cursor perf_header_cursor(const struct perf_header *header, struct span bytes)
{
	struct cursor cur = cursor_over(bytes);
	cur.big_endian = header->big_endian;
	return cur;
}

/* ---- features.c ---- */

enum { PERF_FEATURE_BUILD_ID = 2, PERF_FEATURES = 256 };

MUST_CHECK struct cprof_error *perf_feature_read(struct perf_header *header, uint64_t feature,
                                                 struct span bytes);
