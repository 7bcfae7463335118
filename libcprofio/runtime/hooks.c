/* The calls that the compiler adds. */
#include "runtime/binaries.h"
#include "runtime/index.h"

/* glibc has empty hooks, which would win over those of a library that has libcprofrt.a inside.
 * Protected ones bind within that library. They count through cprof_count_entry_, which is not
 * protected, so that the copies of the runtime in a process still act as one. */
#define PROTECTED __attribute__((visibility("protected")))
#define PUBLIC __attribute__((visibility("default")))

static bool is_current(const struct cell *cell, unsigned kinds)
{
	if ((cell->tag & ~TAG_UNLOADABLE) != kinds)
		return false;
	const struct counter_cell *counter = &cell->counter;
	for (int i = 0; i < KEY_WORDS; i++)
		if ((i == HOOK_SITE || counter->mappings[i] != counter->mappings[HOOK_SITE]) &&
		    !binaries_unchanged(counter->key[i], counter->mappings[i]))
			return false;
	return true;
}

static struct cell *add_counter(const uint64_t key[KEY_WORDS], unsigned kinds)
{
	if (!state_process() || !index_claim())
		return NULL;
	struct cell *cell = index_find(key, kinds, is_current);
	if (cell)
		return cell;
	uint32_t mappings[KEY_WORDS];
	bool unloadable = false;
	for (int i = 0; i < KEY_WORDS; i++)
		if (!binaries_note(key[i], &mappings[i], &unloadable))
			return NULL;
	if (!(cell = index_add(key)))
		return NULL;
	memcpy(cell->counter.mappings, mappings, sizeof(mappings));
	cell->owner = cell_number(state.process);
	cell->tag = kinds | (unloadable ? TAG_UNLOADABLE : 0);
	PUBLISH(cell->type, CELL_COUNTER);
	return cell;
}

/* For a new key, and for every count in a binary that dlclose could have replaced. */
__attribute__((noinline)) static void count_slowly(uint64_t hook_site, uint64_t call_site,
                                                   uint64_t function, unsigned kinds)
{
	const uint64_t key[KEY_WORDS] = {hook_site, call_site, function};
	struct cell *cell = index_find(key, kinds, is_current);
	if (!cell && !index_is_final()) {
		AUTO_UNLOCK struct lock lock = state_lock();
		kinds &= state.counting;
		if (!lock.held || !kinds || !state.header)
			return;
		cell = add_counter(key, kinds);
	}
	if (cell)
		increment(&cell->counter.count);
	else
		state_lose(kinds == CPROF_LINES ? LOST_BLOCKS : LOST_ENTRIES);
}

static ALWAYS_INLINE void count(void *hook_site, void *call_site, void *function, unsigned kinds)
{
	kinds &= LOAD(state.counting);
	if (!kinds)
		return;
	const uint64_t key[KEY_WORDS] = {(uintptr_t)hook_site, (uintptr_t)call_site,
	                                 (uintptr_t)function};
	struct cell *cell = index_find(key, kinds, has_tag);
	if (likely(cell))
		increment(&cell->counter.count);
	else
		count_slowly(key[HOOK_SITE], key[CALL_SITE], key[FUNCTION], kinds);
}

void cprof_count_entry_(void *function, void *call_site, void *hook_site)
{
	count(hook_site, call_site, function, CPROF_FUNCTIONS | CPROF_CALLS);
}

PROTECTED void __cyg_profile_func_enter(void *function, void *call_site)
{
	cprof_count_entry_(function, call_site, __builtin_return_address(0));
}

PROTECTED void __cyg_profile_func_exit(UNUSED void *function, UNUSED void *call_site)
{
}

PUBLIC void __sanitizer_cov_trace_pc(void)
{
	count(__builtin_return_address(0), NULL, NULL, CPROF_LINES);
}
