/* The runtime's state, and the lock around everything but counting and timing what is known. */
#pragma once

#include "runtime/shared.h"

#include <signal.h>

/* This model never allocates, as the others may when a thread first uses a variable. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct state {
	/* The kinds being counted. Until the runtime has looked for a recorder, this and cprof_timing_
	 * are on, so that the first event comes to state_lock even before any constructor has run. */
	unsigned counting;

	union {
		struct shared_header *header; /* NULL while there is nowhere to collect */
		struct cell *cells;
	};
	char *bytes;
	size_t half_size;
	struct cell *process; /* NULL until it is needed */

	unsigned wants;  /* the recorder's */
	unsigned chosen; /* the program's kinds, or 0 */
	bool own_counts; /* the program has started collection itself */
	bool collecting, closed;
	bool full; /* a request for memory has failed */
};

extern struct state state;

struct lock {
	bool held;
	int saved_errno;
	sigset_t saved_signals;
};

/* Takes the lock with signals blocked, and looks for a recorder if nobody has yet. `held` is false
 * if this thread has the lock already: the runtime has called a function of libc that the program
 * replaces with an instrumented one. Unlocking restores errno. */
struct lock state_lock(void);
void state_unlock(const struct lock *lock);
#define AUTO_UNLOCK CLEANUP(state_unlock) UNUSED

static inline uint32_t cell_number(const struct cell *cell)
{
	return (uint32_t)(cell - state.cells);
}

/* Tells the recorder of an event that there was no room for. */
static inline void state_lose(enum loss loss)
{
	__atomic_fetch_add(&state.header->lost[loss], 1, __ATOMIC_RELAXED);
}

/* Adds 1 to a number that only this thread and its signal handlers change. */
static ALWAYS_INLINE void increment(uint64_t *number)
{
#ifdef __x86_64__
	__asm__("incq %0" : "+m"(*number)); /* one instruction, without the cost of a bus lock */
#else
	__atomic_fetch_add(number, 1, __ATOMIC_RELAXED);
#endif
}

/* ---- With the lock held ---- */

/* Makes the hooks and the scopes' clock follow the fields above. */
void state_apply(void);
void state_tell(unsigned seen);
/* For a program that collects with no recorder. */
bool state_use_private_memory(void);
/* Has the thread's index and scopes released when it ends. */
void state_watch_thread(void);

/* These give zeroed memory, or NULL or 0 if there is no room. */
struct cell *state_new_cell(void);
void *state_new_bytes(size_t size);
uint32_t state_new_text(const char *text);
struct cell *state_process(void);
