/* Turns the kernel's records of a perf.data file into the profile. */
#pragma once

#include "codec/codec.h"
#include "codec/perf_data/header.h"
#include "codec/time_range.h"
#include "trace/perf_feed.h"
#include "trace/perf_queue.h"

/* Set the first two fields and zero the rest. */
struct perf_samples {
	struct perf_header *header;
	const struct read_options *options;

	struct perf_feed feed; /* has a tracker from the first record on */
	VEC(size_t) types;     /* by event: its value, or NO_TYPE */
	size_t count_type;     /* the value that counts samples, or NO_TYPE */
	i64_vec values;        /* all 0 between samples */
	struct map counters;   /* by id: the last reading */
	struct time_range times;
	uint64_t lost_records, lost_samples;

	/* Samples whose user frames come in a later record, each linked to the one before it that has
	 * the same cookie. Links are indexes plus one. */
	struct perf_queue deferred;
	u32_vec earlier;
	struct map last_of_cookie;
	size_t waiting;
};

/* Records come in order of time. Their source is the index of their event. */
MUST_CHECK struct cprof_error *perf_samples_follow(struct perf_samples *samples,
                                                   const struct perf_record *record,
                                                   const char *bytes);

MUST_CHECK struct cprof_error *perf_samples_finish(struct perf_samples *samples);

void perf_samples_deinit(struct perf_samples *samples);
