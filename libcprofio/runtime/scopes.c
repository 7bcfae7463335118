/* Scope timers. A signal handler may open and close scopes between any two steps of entering or
 * leaving one, and may never return, so the tree is sound after each step. */
#include "runtime/scopes.h"

#include "base/clock.h"
#include "runtime/index.h"

#include <sys/prctl.h>

/* One scope of cprof_scope_begin, in both halves of cprof_thread_.nesting. */
#define ONE_BEGUN (UINT64_C(1) << 32 | 1)

#define IN_THIS_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

THREAD_LOCAL struct cprof_thread_ cprof_thread_;
int cprof_timing_ = true;

/* The number of the thread's cell, which is the root of its tree. */
static THREAD_LOCAL uint32_t root;

static ALWAYS_INLINE int64_t now(void)
{
	int64_t monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	return collected_time(LOAD(state.process->process.clock), monotonic_ns);
}

/* FNV-1a, which is never 0 in practice. */
static uint64_t hash_name(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325;
	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return hash;
}

static ALWAYS_INLINE struct cell key_for(uint32_t site, uint32_t depth, uint64_t name_hash)
{
	const struct cell *parent = cprof_thread_.timed;
	return (struct cell){
	    .scope.key = {parent ? cell_number(parent) : root, site, depth, name_hash}};
}

static bool add_thread(void)
{
	pthread_mutex_t *lifeline = state_process() ? state_new_bytes(sizeof(*lifeline)) : NULL;
	struct cell *cell = lifeline ? state_new_cell() : NULL;
	if (!cell)
		return false;
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lifeline, &kind);
	/* It is free. Only trying keeps it out of the lock orders that race detectors check. */
	(void)pthread_mutex_trylock(lifeline);
	cell->thread = (struct thread_cell){gettid(), .lifeline = (char *)lifeline - state.bytes};
	cell->owner = cell_number(state.process);
	PUBLISH(cell->type, CELL_THREAD);
	root = cell_number(cell);
	return true;
}

static bool add_site(struct cprof_site_ *site)
{
	uint32_t name = state_new_text(site->name), file = state_new_text(site->file);
	struct cell *cell = name && file ? state_new_cell() : NULL;
	if (!cell)
		return false;
	cell->site = (struct site_cell){name, file, site->line};
	PUBLISH(cell->type, CELL_SITE);
	STORE(site->id, cell_number(cell));
	return true;
}

/* Threads are often named after they start, so this is done whenever it costs little. */
static void note_thread_name(void)
{
	prctl(PR_GET_NAME, state.cells[root].thread.name);
}

static bool prepare_thread(void)
{
	return index_claim() && (root || add_thread());
}

static struct cell *add_scope(struct cell key, uint32_t name)
{
	struct cell *cell = index_add(key.key);
	if (cell) {
		cell->scope.name = name;
		cell->owner = root;
		PUBLISH(cell->type, CELL_SCOPE);
		note_thread_name();
	}
	return cell;
}

static struct cell *find_or_add_scope(struct cprof_site_ *site, const char *name, uint64_t hash)
{
	if (!prepare_thread() || (!site->id && !add_site(site)))
		return NULL;
	struct cell key = key_for(site->id, cprof_scope_depth(), hash);
	struct cell *cell = index_find(key.key, 0, has_tag);
	if (cell)
		return cell;
	uint32_t copy = name ? state_new_text(name) : 0;
	return name && !copy ? NULL : add_scope(key, copy);
}

/* The time of a scope that there is no room for stays with the scope around it. */
__attribute__((noinline)) static struct cell *find_slowly(struct cprof_site_ *site,
                                                          const char *name, uint64_t hash)
{
	struct cell *cell = NULL;
	if (!index_is_final()) {
		AUTO_UNLOCK struct lock lock = state_lock();
		if (!lock.held || !cprof_timing_ || !state.header)
			return NULL;
		cell = find_or_add_scope(site, name, hash);
	}
	if (!cell)
		state_lose(LOST_SCOPES);
	return cell;
}

static ALWAYS_INLINE void start_timing(struct cell *cell)
{
	cprof_thread_.timed = cell;
	IN_THIS_ORDER();
	int64_t time = now();
	STORE(cell->scope.time, cell->scope.time - time);
}

static ALWAYS_INLINE void enter(struct cprof_site_ *site, const char *name, uint64_t hash)
{
	struct cell key = key_for(LOAD(site->id), (uint32_t)cprof_thread_.nesting, hash);
	struct cell *cell = index_find(key.key, 0, has_tag);
	if (likely(cell) || (cell = find_slowly(site, name, hash))) {
		increment(&cell->scope.entries);
		start_timing(cell);
	}
}

static ALWAYS_INLINE struct cell *parent_of(const struct cell *cell)
{
	return cell->scope.key.parent == cell->owner ? NULL : &state.cells[cell->scope.key.parent];
}

void cprof_scope_enter_(struct cprof_site_ *site)
{
	enter(site, NULL, 0);
}

void cprof_scope_leave_(uint32_t depth)
{
	for (struct cell *cell; (cell = cprof_thread_.timed) && cell->scope.key.depth > depth;) {
		int64_t time = now();
		if (likely(cell->scope.time < 0))
			STORE(cell->scope.time, MAX(cell->scope.time + time, 0));
		IN_THIS_ORDER();
		cprof_thread_.timed = parent_of(cell);
	}
}

void cprof_scope_begin_(struct cprof_site_ *site, const char *name)
{
	cprof_thread_.nesting += ONE_BEGUN;
	IN_THIS_ORDER();
	if (LOAD(cprof_timing_)) {
		name = name ?: "(null)";
		enter(site, name, hash_name(name));
	}
}

enum cprof_status cprof_scope_end(void)
{
	if (unlikely(cprof_thread_.nesting < ONE_BEGUN)) {
		AUTO_UNLOCK struct lock lock = state_lock();
		if (state.header)
			__atomic_fetch_add(&state.header->unmatched_ends, 1, __ATOMIC_RELAXED);
		return CPROF_UNMATCHED_END;
	}
	uint64_t outer = cprof_thread_.nesting - ONE_BEGUN;
	cprof_block_close_(&outer);
	return CPROF_OK;
}

unsigned cprof_scope_depth(void)
{
	return (uint32_t)cprof_thread_.nesting;
}

void scopes_end_thread(void)
{
	cprof_scope_leave_(0);
	if (root)
		note_thread_name();
}

/* The parent counted the entries. The links lead outwards, but the outermost must be added first,
 * so the path is noted in a list. */
void scopes_reopen_in_child(void)
{
	const struct cell *innermost = TAKE(cprof_thread_.timed);
	root = 0;
	size_t count = 0;
	for (const struct cell *cell = innermost; cell; cell = parent_of(cell))
		count++;
	const struct cell **path = count ? state_new_bytes(count * sizeof(*path)) : NULL;
	if (!path || !prepare_thread())
		return;
	for (size_t i = count; i--; innermost = parent_of(innermost))
		path[i] = innermost;
	for (size_t i = 0; i < count; i++) {
		const struct scope_cell *old = &path[i]->scope;
		struct cell *cell =
		    add_scope(key_for(old->key.site, old->key.depth, old->key.name_hash), old->name);
		if (cell)
			start_timing(cell);
	}
}
