/* Puts perf's records in order. Each CPU has a buffer of its own, so a sample can arrive before the
 * mapping that it needs. A zeroed queue is empty. */
#pragma once

#include "base/buffer.h"
#include "trace/perf_record.h"

struct perf_queued {
	struct perf_record record;
	size_t offset; /* of its bytes; later arrivals have greater ones */
};

struct perf_queue {
	VEC(struct perf_queued) records;
	struct buffer bytes;
};

static inline const char *perf_queue_bytes(const struct perf_queue *queue,
                                           const struct perf_queued *queued)
{
	return queue->bytes.data + queued->offset;
}

/* Copies the record. */
MUST_CHECK bool perf_queue_push(struct perf_queue *queue, const struct perf_record *record,
                                const char *bytes);

/* Replaces the content of `due` with the records whose time is at most `until`. */
MUST_CHECK bool perf_queue_take(struct perf_queue *queue, uint64_t until, struct perf_queue *due);

/* By time, and then by arrival. */
void perf_queue_sort(struct perf_queue *queue);

void perf_queue_deinit(struct perf_queue *queue);
