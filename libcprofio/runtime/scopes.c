/* Scope timers. A signal handler may open and close scopes between any two steps of entering or
 * leaving one, and may never return, so the tree is sound after each step. */
#include "runtime/scopes.h"

#include "base/clock.h"
#include "runtime/index.h"

#include <sys/prctl.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

/* The key of a scope inside the innermost one. */
static ALWAYS_INLINE union scope_key key_for(uint64_t depth, uint64_t id)
{
	const struct cell *parent = cprof_thread_.timed;
	return (union scope_key){{parent ? cell_number(parent) : root, depth, id}};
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

static struct cell *add_scope(union scope_key key, uint32_t site, uint32_t name)
{
	struct cell *cell = index_add(key.words);
	if (cell) {
		cell->scope.site = site;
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
	union scope_key key = key_for(cprof_scope_depth(), site->id ^ hash);
	struct cell *cell = index_find(key.words, 0, has_tag);
	if (cell)
		return cell;
	uint32_t copy = name ? state_new_text(name) : 0;
	return name && !copy ? NULL : add_scope(key, site->id, copy);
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
	union scope_key key = key_for((uint32_t)cprof_thread_.nesting, LOAD(site->id) ^ hash);
	struct cell *cell = index_find(key.words, 0, has_tag);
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

void cprof_scope_enter_named_(struct cprof_site_ *site, const char *name)
{
	name = name ?: "(null)";
	enter(site, name, XXH3_64bits(name, strlen(name)));
}

enum cprof_status cprof_scope_unmatched_(void)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	if (state.header)
		__atomic_fetch_add(&state.header->unmatched_ends, 1, __ATOMIC_RELAXED);
	return CPROF_UNMATCHED_END;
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
		struct cell *cell = add_scope(key_for(old->key.depth, old->key.id), old->site, old->name);
		if (cell)
			start_timing(cell);
	}
}
