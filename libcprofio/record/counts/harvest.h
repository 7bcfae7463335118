/* Turns the memory that a program has counted in into samples. The program can write anything
 * there, at any time, so each cell is copied once and checked before it is used. */
#pragma once

#include "base/map.h"
#include "binary/symbolize.h"
#include "runtime/shared.h"

/* The values that samples are gathered with. The recording keeps those that turn out to be used. */
enum measure { MEASURE_ENTRIES, MEASURE_CALLS, MEASURE_EXECUTIONS, MEASURE_WALL, MEASURES };

/* A counter that is not zero. */
struct tally {
	uint32_t process; /* its cell */
	uint32_t labels;
	unsigned kinds;
	int64_t count;
	uint32_t locations[KEY_WORDS]; /* of its key; return addresses are moved inside their calls */
};

struct live_thread {
	uint32_t cell;
	const pthread_mutex_t *lifeline;
};

/* Set the first two fields, and call harvest_init. */
struct harvest {
	const char *memory;
	size_t size;

	struct cprof_profile *profile; /* also holds much that no sample uses */
	struct symbolizer symbolizer;
	bool used[MEASURES];
	size_t damaged_cells;

	uint32_t cells_seen;
	u32_vec unfinished; /* cells among those that have yet to get a type */
	struct map ids;     /* by type and cell: a mapping's id, or a process's labels */
	VEC(struct live_thread) live_threads;
	struct map thread_ends; /* from a thread's cell to when it was seen dead, on CLOCK_MONOTONIC */
	VEC(struct tally) tallies;
};

MUST_CHECK struct cprof_error *harvest_init(struct harvest *harvest, const text_vec *debug_dirs);
void harvest_deinit(struct harvest *harvest);

/* While the program runs: opens its binaries before they can be replaced, and notes the threads
 * that have died. */
MUST_CHECK struct cprof_error *harvest_watch(struct harvest *harvest);

/* Fills in `tallies`. */
MUST_CHECK struct cprof_error *harvest_tallies(struct harvest *harvest);

/* Copies a cell that harvest_watch has seen. False if there is none of this type. */
bool harvest_cell(const struct harvest *harvest, uint32_t number, enum cell_type type,
                  struct cell *ret);

/* The id of the text at an offset, cut to a sane length. 0 if the offset is out of range. */
uint32_t harvest_text(struct harvest *harvest, uint32_t offset);

static inline struct span task_name(const char name[TASK_NAME_BYTES])
{
	return (struct span){name, strnlen(name, TASK_NAME_BYTES)};
}

/* Adds to one value of a sample. The stack is leaf first. */
MUST_CHECK struct cprof_error *harvest_add(struct harvest *harvest, struct sample sample,
                                           enum measure measure, int64_t value);

/* The id of a stack of one location. */
static inline uint32_t harvest_lone_stack(struct harvest *harvest, uint32_t location)
{
	return profile_add_stack(harvest->profile, &location, 1);
}

/* A location at the place of another, with one frame. */
uint32_t harvest_narrow(struct harvest *harvest, uint32_t location, struct line frame);

/* ---- The three kinds of sample. The first two need the tallies. ---- */

MUST_CHECK struct cprof_error *harvest_calls(struct harvest *harvest);
MUST_CHECK struct cprof_error *harvest_lines(struct harvest *harvest);
MUST_CHECK struct cprof_error *harvest_scopes(struct harvest *harvest);
