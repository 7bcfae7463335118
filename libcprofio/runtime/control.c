/* Starting, stopping, choosing, visiting and clearing. */
#include "runtime/state.h"

#include <errno.h>

struct snapshot {
	struct cprof_count *counts;
	size_t len, cap;
};

static enum cprof_status switch_to(bool collecting, bool closed)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	if (state.closed)
		return CPROF_CLOSED;
	if (collecting && !state.header && !state_use_private_memory())
		return CPROF_NO_MEMORY;
	state.own_counts |= collecting;
	state.collecting = collecting;
	state.closed = closed;
	state_tell(SEEN_CONTROL);
	state_apply();
	return CPROF_OK;
}

enum cprof_status cprof_collect_start(void)
{
	return switch_to(true, false);
}

enum cprof_status cprof_collect_stop(void)
{
	return switch_to(false, false);
}

enum cprof_status cprof_collect_close(void)
{
	return switch_to(false, true);
}

bool cprof_collecting(void)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	return state.collecting;
}

enum cprof_status cprof_counts_choose(unsigned kinds)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	if (state.closed)
		return CPROF_CLOSED;
	if (!kinds || kinds & ~ALL_KINDS)
		return CPROF_BAD_ARGUMENT;
	if (state.collecting)
		return CPROF_COLLECTING;
	state.chosen = kinds;
	return CPROF_OK;
}

/* The process's next counter after `cell`, or NULL. Its counters all follow its own cell. */
static struct cell *next_counter(struct cell *cell)
{
	while (cell && cell_number(++cell) < LOAD(state.header->cells_used))
		if (ACQUIRE(cell->type) == CELL_COUNTER && cell->owner == cell_number(state.process))
			return cell;
	return NULL;
}

/* Writing a zero could be undone by a thread that is counting, so the count is noted instead. */
enum cprof_status cprof_counts_clear(void)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	if (state.closed)
		return CPROF_CLOSED;
	for (struct cell *cell = state.process; (cell = next_counter(cell));)
		STORE(cell->counter.cleared, LOAD(cell->counter.count));
	state_tell(SEEN_CONTROL);
	return CPROF_OK;
}

/* Fills in as many counts as there is room for, and sets len to the number there are. */
static enum cprof_status take_snapshot(struct snapshot *snapshot)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	if (state.closed)
		return CPROF_CLOSED;
	snapshot->len = 0;
	for (struct cell *cell = state.process; (cell = next_counter(cell));) {
		const uint64_t *key = cell->counter.key;
		uint64_t count = LOAD(cell->counter.count) - cell->counter.cleared;
		unsigned kinds = count ? cell->tag & (state.chosen ?: CPROF_FUNCTIONS) : 0;
		for (unsigned kind = CPROF_FUNCTIONS; kind <= CPROF_LINES; kind *= 2) {
			if (!(kinds & kind) || snapshot->len++ >= snapshot->cap)
				continue;
			uint64_t address = key[kind == CPROF_CALLS ? CALL_SITE : HOOK_SITE];
			snapshot->counts[snapshot->len - 1] =
			    (struct cprof_count){kind, (void *)key[FUNCTION],
			                         kind == CPROF_FUNCTIONS ? NULL : (void *)address, count};
		}
	}
	return LOAD(state.full) ? CPROF_INCOMPLETE : CPROF_OK;
}

static int compare_counts(const void *left, const void *right)
{
	const struct cprof_count *a = left, *b = right;
	return COMPARE(a->kind, b->kind)
	           ?: COMPARE((uintptr_t)a->function, (uintptr_t)b->function)
	           ?: COMPARE((uintptr_t)a->address, (uintptr_t)b->address);
}

static void visit_sums(const struct snapshot *snapshot, cprof_count_visitor *visitor, void *context)
{
	qsort(snapshot->counts, snapshot->len, sizeof(*snapshot->counts), compare_counts);
	for (size_t i = 0; i < snapshot->len;) {
		struct cprof_count sum = snapshot->counts[i++];
		for (; i < snapshot->len && !compare_counts(&sum, &snapshot->counts[i]); i++)
			sum.count += snapshot->counts[i].count;
		visitor(&sum, context);
	}
}

/* Memory is taken without the lock, which a thread inside the program's own malloc may want. */
enum cprof_status cprof_counts_visit(cprof_count_visitor *visitor, void *context)
{
	if (!visitor)
		return CPROF_BAD_ARGUMENT;
	int saved_errno = errno;
	struct snapshot snapshot = {0};
	enum cprof_status status;
	while ((status = take_snapshot(&snapshot)) != CPROF_CLOSED && snapshot.len > snapshot.cap) {
		free(snapshot.counts);
		snapshot.cap = snapshot.len * 2;
		if (!(snapshot.counts = calloc(snapshot.cap, sizeof(*snapshot.counts)))) {
			status = CPROF_NO_MEMORY;
			break;
		}
	}
	if (snapshot.counts && status != CPROF_CLOSED)
		visit_sums(&snapshot, visitor, context);
	free(snapshot.counts);
	errno = saved_errno;
	return status;
}
