/* The memory that the recorder shares with every process of the profiled program.
 *
 * It is a System V segment, so it needs no descriptor, cannot shrink, and vanishes with its last
 * user. The first half is an array of cells, of which the header is number 0. The second half holds
 * texts, and whatever else is not a cell. Both halves only grow. A cell's type is written last and
 * a cell refers only to earlier ones, so one pass reads them all, however a process has ended. */
#pragma once

#include "base/util.h"

#include <cprof/runtime.h>
#include <pthread.h>

/* Holds the segment's id. */
#define SHARED_VARIABLE "CPROF_RUNTIME"
#define SHARED_MAGIC UINT64_C(0x747266666f727063)
#define SHARED_VERSION 1
#define SHARED_DEFAULT_BYTES (UINT64_C(1) << 30)
/* Texts are found by 32-bit offsets into the second half. */
#define SHARED_MAX_BYTES (UINT64_C(8) << 30)

#define ALL_KINDS (CPROF_FUNCTIONS | CPROF_CALLS | CPROF_LINES)

enum { WANT_COUNTS = 1, WANT_SCOPES = 2, WANT_PAUSED = 4 };

/* What processes tell the recorder about themselves. */
enum {
	SEEN_RUNTIME = 1,
	SEEN_OTHER_VERSION = 2,
	SEEN_COLLECTING = 4,
	SEEN_CONTROL = 8, /* a call that may explain why nothing was collected */
};

enum loss { LOST_ENTRIES, LOST_BLOCKS, LOST_SCOPES, LOSSES };

struct shared_header {
	/* These three keep their places in every version. */
	uint64_t magic;
	uint16_t version;
	uint16_t seen;

	uint32_t wants;
	uint32_t cells_used, bytes_used;
	uint64_t lost[LOSSES]; /* events that found the memory full */
	uint64_t unmatched_ends;
};

/* Cell 0 and offset 0 mean "none", so both supplies start past them. */
#define SHARED_EMPTY_HEADER \
	((struct shared_header){SHARED_MAGIC, SHARED_VERSION, .cells_used = 1, .bytes_used = 8})

enum cell_type {
	CELL_UNFINISHED,
	CELL_PROCESS,
	CELL_MAPPING,
	CELL_COUNTER,
	CELL_THREAD,
	CELL_SITE,
	CELL_SCOPE,
};

enum { TASK_NAME_BYTES = 16, BUILD_ID_BYTES = 20 };

/* A process from its start, fork or exec until its end or next exec. */
struct process_cell {
	int64_t clock; /* see collected_time */
	int32_t pid;
	char comm[TASK_NAME_BYTES];
};

/* A segment of a loaded binary. */
struct mapping_cell {
	uint64_t start, limit, file_offset;
	uint32_t path;
	uint32_t load; /* the offset of what only the runtime needs */
	uint8_t build_id_size;
	uint8_t build_id[BUILD_ID_BYTES];
};

/* A counter's addresses. A basic block has only the first. Where a function has been inlined, the
 * compiler passes the call site of the function around it; the hook site tells the two apart. */
enum { HOOK_SITE, CALL_SITE, FUNCTION, KEY_WORDS };

/* In a counter's tag: one of its addresses is in a binary that may be unloaded. */
#define TAG_UNLOADABLE 8

/* Only one thread at a time counts in a counter. Several may have equal keys. */
struct counter_cell {
	uint64_t key[KEY_WORDS];
	uint64_t count;
	uint64_t cleared;             /* the count when it was last cleared */
	uint32_t mappings[KEY_WORDS]; /* 0 for an address outside every binary */
};

struct thread_cell {
	int32_t tid;
	char name[TASK_NAME_BYTES];
	/* The offset of a robust mutex that the thread holds for ever. The kernel marks it when the
	 * thread dies or its process calls exec, which ends the scopes that were open. */
	uint32_t lifeline;
};

struct site_cell {
	uint32_t name, file, line;
};

union scope_key {
	struct {
		uint64_t parent; /* a scope, or the thread */
		uint64_t depth;  /* untimed scopes included */
		uint64_t id;     /* the site, mixed with a hash of a name made at run time */
	};
	uint64_t words[KEY_WORDS];
};

/* A node of a thread's tree of scopes. Several may have the same path. */
struct scope_cell {
	union scope_key key;
	uint64_t entries;
	/* Nanoseconds, with those of inner scopes. The time of entry is subtracted and that of leaving
	 * added, so it is negative just while the scope is open. */
	int64_t time;
	uint32_t site;
	uint32_t name; /* 0 for the site's */
};

struct cell {
	union {
		struct process_cell process;
		struct mapping_cell mapping;
		struct counter_cell counter;
		struct thread_cell thread;
		struct site_cell site;
		struct scope_cell scope;
		uint64_t key[KEY_WORDS]; /* of a counter or a scope */
	};
	uint32_t owner; /* the process of a counter or thread; the thread of a scope */
	uint16_t tag;   /* a counter's kinds */
	uint16_t type;
};

_Static_assert(sizeof(struct cell) == 64, "threads must not share a cache line");
_Static_assert(sizeof(struct shared_header) <= sizeof(struct cell), "the header is cell 0");

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* Scopes are timed by a clock that stands still while their process is not collecting. `clock` is
 * how far it is behind CLOCK_MONOTONIC or, if negative, minus the time at which it stands. */
static inline int64_t collected_time(int64_t clock, int64_t monotonic_ns)
{
	return clock < 0 ? -clock : monotonic_ns - clock;
}
