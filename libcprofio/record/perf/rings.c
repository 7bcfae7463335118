#include "record/perf/rings.h"

#include "record/slices.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	SMALLEST_RING = 128 << 10, /* the largest record must fit */
	USUAL_RING = 512 << 10,    /* what every user may lock for each CPU */
	ALL_RINGS = 64 << 20,      /* rings grow past the usual size only up to this in all */
	/* Past this backlog the rings are left to overflow, and the kernel counts what is lost. */
	LARGEST_QUEUE = 128 << 20,
};

int perf_open(struct perf_event_attr attr, pid_t tid, int cpu)
{
	attr.size = sizeof(attr);
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The kernel writes a loss together with the record that follows it, but may date it later. */
static void keep_loss_first(struct perf_queue *queue, const struct perf_record *next)
{
	struct perf_record *last = queue->records.len ? &vec_last(&queue->records).record : NULL;
	if (last && last->type == PERF_RECORD_LOST && last->source == next->source)
		last->time = MIN(last->time, next->time);
}

static void drain(struct rings *rings, size_t index)
{
	struct perf_event_mmap_page *control = rings->rings.items[index].control;
	const char *data = (const char *)control + getpagesize();
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = control->data_tail;
	while (tail < head) {
		size_t at = tail & (rings->size - 1), before_end = rings->size - at;
		struct span bytes = {data + at, ((const struct perf_event_header *)(data + at))->size};
		if (bytes.size > before_end) {
			memcpy(rings->joined, bytes.data, before_end);
			memcpy(rings->joined + before_end, data, bytes.size - before_end);
			bytes.data = rings->joined;
		}
		struct perf_record record;
		if (perf_record_parse(rings->layout, bytes, &record)) {
			record.source = index;
			keep_loss_first(&rings->queue, &record);
			rings->out_of_memory |= !perf_queue_push(&rings->queue, &record, bytes.data);
		}
		tail = bytes.size ? tail + bytes.size : head;
	}
	__atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
}

static void drain_all(struct rings *rings)
{
	for (size_t i = 0; i < rings->rings.len; i++)
		drain(rings, i);
}

static void *keep_draining(void *argument)
{
	struct rings *rings = argument;
	ask_for_short_slices();
	while (TEMP_FAILURE_RETRY(poll(rings->watched.items, rings->watched.len, -1)) > 0 &&
	       !vec_last(&rings->watched).revents) {
		pthread_mutex_lock(&rings->lock);
		if (rings->queue.bytes.len < LARGEST_QUEUE)
			drain_all(rings);
		pthread_mutex_unlock(&rings->lock);
	}
	return NULL;
}

static void unmap_all(struct rings *rings)
{
	vec_each (ring, &rings->rings) {
		if (ring->control != MAP_FAILED)
			munmap(ring->control, getpagesize() + rings->size);
		close(ring->fd);
	}
	rings->rings.len = 0;
}

/* A ring belongs to an idle event on the recorder itself, so it outlives any recorded thread. */
static int map_all(struct rings *rings, int cpus)
{
	struct perf_event_attr owner = {
	    .type = PERF_TYPE_SOFTWARE,
	    .config = PERF_COUNT_SW_DUMMY,
	    .disabled = 1,
	    .exclude_kernel = 1,
	    .exclude_hv = 1,
	    .watermark = 1,
	    .wakeup_watermark = rings->size > USUAL_RING ? rings->size / 8 * 3 : rings->size / 8,
	};
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct ring ring = {cpu, perf_open(owner, 0, cpu)};
		if (ring.fd < 0 && errno == ENODEV) /* offline */
			continue;
		if (ring.fd < 0)
			return errno;
		ring.control =
		    mmap(NULL, getpagesize() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
		rings->rings.items[rings->rings.len++] = ring;
		if (ring.control == MAP_FAILED)
			return errno == EPERM ? ENOMEM : errno;
	}
	return rings->rings.len ? 0 : ENODEV;
}

static int start_thread(struct rings *rings)
{
	int end_fd = eventfd(0, EFD_CLOEXEC);
	if (end_fd < 0)
		return errno;
	vec_each (ring, &rings->rings)
		rings->watched.items[rings->watched.len++] = (struct pollfd){ring->fd, POLLIN};
	rings->watched.items[rings->watched.len++] = (struct pollfd){end_fd, POLLIN};
	int failure = pthread_create(&rings->thread, NULL, keep_draining, rings);
	rings->has_thread = !failure;
	return failure;
}

int rings_open(struct rings *rings, const struct perf_layout *layout, size_t wanted)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	rings->layout = layout;
	pthread_mutex_init(&rings->lock, NULL);
	if (!vec_reserve(&rings->rings, cpus) || !vec_reserve(&rings->watched, cpus + 1))
		return ENOMEM;
	size_t size = USUAL_RING;
	while (size < wanted && 2 * size * cpus <= ALL_RINGS)
		size *= 2;
	int failure;
	for (rings->size = size;
	     (failure = map_all(rings, cpus)) == ENOMEM && rings->size > SMALLEST_RING;
	     rings->size /= 2)
		unmap_all(rings);
	return failure ? failure : start_thread(rings);
}

struct cprof_error *rings_take(struct rings *rings, uint64_t until, struct perf_queue *due)
{
	pthread_mutex_lock(&rings->lock);
	drain_all(rings);
	bool complete = perf_queue_take(&rings->queue, until, due) && !rings->out_of_memory;
	pthread_mutex_unlock(&rings->lock);
	TRY_ALLOC(complete);
	perf_queue_sort(due);
	return NULL;
}

void rings_close(struct rings *rings)
{
	if (rings->has_thread) {
		eventfd_write(vec_last(&rings->watched).fd, 1);
		pthread_join(rings->thread, NULL);
	}
	if (rings->watched.len)
		close(vec_last(&rings->watched).fd);
	unmap_all(rings);
	vec_free(&rings->rings);
	vec_free(&rings->watched);
	perf_queue_deinit(&rings->queue);
}
