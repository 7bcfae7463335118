#include "runtime/state.h"

#include "base/clock.h"
#include "runtime/index.h"
#include "runtime/scopes.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>

struct state state = {.counting = ALL_KINDS};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool holds_mutex;
static bool looked_for_recorder;
static pthread_key_t thread_key;
static bool has_thread_key;

/* Takes `amount` from a supply that other processes draw on too. Gives its start, or 0. */
static uint32_t take(uint32_t *used, size_t amount, size_t capacity)
{
	uint32_t start = LOAD(*used);
	do {
		if (start + amount >= capacity) {
			STORE(state.full, true);
			return 0;
		}
	} while (!__atomic_compare_exchange_n(used, &start, start + amount, true, __ATOMIC_RELAXED,
	                                      __ATOMIC_RELAXED));
	return start;
}

struct cell *state_new_cell(void)
{
	uint32_t number = take(&state.header->cells_used, 1, state.half_size / sizeof(struct cell));
	return number ? &state.cells[number] : NULL;
}

void *state_new_bytes(size_t size)
{
	uint32_t offset = take(&state.header->bytes_used, (size + 7) & ~(size_t)7, state.half_size);
	return offset ? state.bytes + offset : NULL;
}

uint32_t state_new_text(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = state_new_bytes(size);
	return copy ? (uint32_t)((char *)memcpy(copy, text, size) - state.bytes) : 0;
}

/* Makes the clock run or stand, from the time that it shows. */
static void set_clock(struct process_cell *process)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC), shown = collected_time(process->clock, now);
	STORE(process->clock, state.collecting ? now - shown : -shown);
}

struct cell *state_process(void)
{
	struct cell *cell = state.process ? NULL : state_new_cell();
	if (cell) {
		cell->process.pid = getpid();
		prctl(PR_GET_NAME, cell->process.comm);
		set_clock(&cell->process);
		PUBLISH(cell->type, CELL_PROCESS);
		state.process = cell;
	}
	return state.process;
}

void state_tell(unsigned seen)
{
	if (state.header)
		__atomic_fetch_or(&state.header->seen, seen, __ATOMIC_RELAXED);
}

void state_apply(void)
{
	unsigned kinds = 0;
	if (state.wants & WANT_COUNTS)
		kinds = state.chosen ?: ALL_KINDS;
	else if (state.own_counts)
		kinds = state.chosen ?: CPROF_FUNCTIONS;
	if (state.process)
		set_clock(&state.process->process);
	if (state.collecting)
		state_tell(SEEN_COLLECTING);
	STORE(state.counting, state.collecting ? kinds : 0);
	STORE(cprof_timing_, state.collecting && (state.wants & WANT_SCOPES));
}

static void on_thread_end(UNUSED void *value)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	scopes_end_thread();
	index_release();
}

void state_watch_thread(void)
{
	if (has_thread_key)
		pthread_setspecific(thread_key, &state);
}

/* The child goes on in the same memory, with cells of its own. */
static void on_fork_in_child(void)
{
	mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	AUTO_UNLOCK struct lock lock = state_lock();
	state.process = NULL;
	if (state.wants)
		state_process();
	index_forget_all();
	scopes_reopen_in_child();
}

static void use_memory(void *memory, size_t size)
{
	madvise(memory, size, MADV_DONTDUMP);
	state.header = memory;
	state.half_size = size / 2;
	state.bytes = (char *)memory + state.half_size;
	has_thread_key = !pthread_key_create(&thread_key, on_thread_end);
}

bool state_use_private_memory(void)
{
	struct shared_header *header = mmap(NULL, SHARED_DEFAULT_BYTES, PROT_READ | PROT_WRITE,
	                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (header == MAP_FAILED)
		return false;
	*header = SHARED_EMPTY_HEADER;
	use_memory(header, SHARED_DEFAULT_BYTES);
	return true;
}

/* The variable may have outlived its recorder, so the segment has to prove what it is. */
static void attach_to_recorder(void)
{
	const char *variable = secure_getenv(SHARED_VARIABLE);
	struct shmid_ds segment;
	int id = variable ? (int)strtol(variable, NULL, 10) : -1;
	if (id < 0 || shmctl(id, IPC_STAT, &segment))
		return;
	struct shared_header *header = shmat(id, NULL, 0);
	if (header == (void *)-1)
		return;
	if (header->magic == SHARED_MAGIC && header->version == SHARED_VERSION) {
		use_memory(header, segment.shm_segsz);
		state.wants = header->wants;
		state.collecting = !(state.wants & WANT_PAUSED);
		state_tell(SEEN_RUNTIME);
		state_process(); /* now, while this thread's name is the process's */
		return;
	}
	if (header->magic == SHARED_MAGIC)
		__atomic_fetch_or(&header->seen, SEEN_OTHER_VERSION, __ATOMIC_RELAXED);
	shmdt(header);
}

struct lock state_lock(void)
{
	struct lock lock = {.held = !holds_mutex, .saved_errno = errno};
	if (!lock.held)
		return lock;
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &lock.saved_signals);
	holds_mutex = true;
	pthread_mutex_lock(&mutex);
	/* The dynamic linker may call a program's own malloc before libc has the environment. */
	if (!looked_for_recorder && environ) {
		looked_for_recorder = true;
		attach_to_recorder();
		state_apply();
	}
	return lock;
}

void state_unlock(const struct lock *lock)
{
	if (!lock->held)
		return;
	pthread_mutex_unlock(&mutex);
	holds_mutex = false;
	pthread_sigmask(SIG_SETMASK, &lock->saved_signals, NULL);
	errno = lock->saved_errno;
}

/* Priority 101 is the first to start and the last to end that a program may use. */
__attribute__((constructor(101))) static void on_load(void)
{
	pthread_atfork(NULL, NULL, on_fork_in_child);
	AUTO_UNLOCK struct lock lock = state_lock();
	looked_for_recorder = true;
	state_apply();
}

/* The key must not outlive its destructor, which goes when a library that holds this copy of the
 * runtime is unloaded. The memory stays, since at exit other threads are still counting in it. */
__attribute__((destructor(101))) static void on_unload(void)
{
	AUTO_UNLOCK struct lock lock = state_lock();
	scopes_end_thread();
	if (has_thread_key)
		pthread_key_delete(thread_key);
	has_thread_key = false;
}
