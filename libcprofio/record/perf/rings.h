/* The buffers that the kernel writes perf's records to, one for each CPU. With stack copies they
 * hold only milliseconds of samples, so a thread that does nothing else empties any that fills
 * while the recorder is busy opening a binary or writing. */
#pragma once

#include "trace/perf_queue.h"

#include <poll.h>
#include <pthread.h>

struct ring {
	int cpu;
	int fd; /* an event on this CPU sends its records here with PERF_EVENT_IOC_SET_OUTPUT */
	struct perf_event_mmap_page *control;
};

/* A zeroed one can be closed. */
struct rings {
	VEC(struct ring) rings;
	size_t size; /* of each one's data */
	const struct perf_layout *layout;

	pthread_t thread;
	bool has_thread;
	VEC(struct pollfd) watched; /* the rings, and last the descriptor that ends the thread */

	pthread_mutex_t lock; /* for the rest, and for the rings' tails */
	struct perf_queue queue;
	bool out_of_memory;
	char joined[UINT16_MAX]; /* a record that wrapped round the end */
};

/* The system call, with the clock that all events of a ring must share. */
int perf_open(struct perf_event_attr attr, pid_t tid, int cpu);

/* Maps rings of the wanted size, or the largest that this user may lock. Returns 0 or an errno
 * value, which is ENOMEM if even the smallest are too much. The layout must outlive the rings, and
 * hold before any event is connected. */
int rings_open(struct rings *rings, const struct perf_layout *layout, size_t wanted);

/* Replaces the content of `due` with the records up to a time on CLOCK_MONOTONIC, in order. Their
 * source is the index of their ring. */
MUST_CHECK struct cprof_error *rings_take(struct rings *rings, uint64_t until,
                                          struct perf_queue *due);

void rings_close(struct rings *rings);
