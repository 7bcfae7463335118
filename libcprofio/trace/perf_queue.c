#include "trace/perf_queue.h"

bool perf_queue_push(struct perf_queue *queue, const struct perf_record *record, const char *bytes)
{
	size_t offset = queue->bytes.len;
	buffer_put(&queue->bytes, (struct span){bytes, record->size});
	return !queue->bytes.failure &&
	       vec_push(&queue->records, (struct perf_queued){*record, offset});
}

bool perf_queue_take(struct perf_queue *queue, uint64_t until, struct perf_queue *due)
{
	/* Most records are due, so all move at once and the others are copied back. */
	struct perf_queue spare = *due;
	*due = *queue;
	*queue = spare;
	queue->records.len = queue->bytes.len = 0;

	size_t kept = 0;
	vec_each (queued, &due->records) {
		if (queued->record.time <= until)
			due->records.items[kept++] = *queued;
		else if (!perf_queue_push(queue, &queued->record, perf_queue_bytes(due, queued)))
			return false;
	}
	due->records.len = kept;
	return true;
}

static int compare_queued(const void *left, const void *right)
{
	const struct perf_queued *a = left, *b = right;
	return a->record.time != b->record.time ? COMPARE(a->record.time, b->record.time)
	                                        : COMPARE(a->offset, b->offset);
}

void perf_queue_sort(struct perf_queue *queue)
{
	vec_sort(&queue->records, compare_queued);
}

void perf_queue_deinit(struct perf_queue *queue)
{
	vec_free(&queue->records);
	buffer_deinit(&queue->bytes);
}
