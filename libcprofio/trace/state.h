/* The inside of a tracker, for the files of this folder. */
#pragma once

#include "base/map.h"
#include "binary/symbolize.h"
#include "trace/kernel.h"
#include "trace/space.h"
#include "trace/tracker.h"

/* One program of one pid: an exec starts another. Its threads own it together. */
struct process {
	pid_t pid;
	uint32_t comm;
	size_t health; /* the index in the profile */
	struct space space;
	struct jit *jit; /* NULL until it has run code that has no file */
	size_t threads, running_threads;
	bool replaced; /* by an exec */
};

struct thread {
	pid_t tid;
	uint32_t name;
	struct process *process;
	u32_vec first_stack, stack; /* the locations of its first sample, and of its last */
	bool exited;
	bool expiring; /* the last sweep found it gone, and the next one releases it */

	/* Its last set of labels, or 0, and what else went into that. */
	uint32_t labels, labels_comm;
	struct label labels_extra;
};

struct tracker {
	struct cprof_profile *profile;
	struct tracker_options options;
	struct symbolizer symbolizer;

	struct map threads; /* by tid; a process is found through its first thread */
	size_t exits;       /* since the last sweep */
	bool has_main;      /* the main program has been mapped */
	struct process kernel;
	struct kernel_names kernel_names;

	VEC(struct map) locations; /* for each mapping of the profile, by offset */
	struct map unreadable;     /* the sampled mappings whose binaries were not to be had */
	u64_vec addresses;         /* scratch */
};

/* ---- tasks.c ---- */

/* NULL if the thread is not known. */
struct thread *thread_find(const struct tracker *tracker, struct thread_id id);
/* These create what is not known, and give NULL if memory runs out. */
struct thread *thread_get(struct tracker *tracker, struct thread_id id);
struct process *process_get(struct tracker *tracker, pid_t pid);
void threads_release(struct tracker *tracker);

static inline struct thread *thread_of(const struct map_entry *entry)
{
	return (struct thread *)(uintptr_t)entry->value;
}

/* ---- code.c. Failures are remembered in the profile. ---- */

/* The region's binary, which is opened on first use; NULL if it has none. */
struct module *code_module(struct tracker *tracker, const struct process *process,
                           struct region *region);
uint32_t code_location(struct tracker *tracker, struct process *process, uint64_t address);
uint32_t code_add_mapping(struct tracker *tracker, struct mapping mapping);
/* A mapping that is only a name. */
uint32_t code_pseudo_mapping(struct tracker *tracker, const char *name);
/* A location whose one frame has this name, which stays as it is written. */
uint32_t code_named_location(struct cprof_profile *profile, struct location head, struct span name);

/* Gives such a frame to a location that had none. */
void code_name_later(struct cprof_profile *profile, uint32_t location, struct span name);

/* ---- jit.c, likewise ---- */

uint32_t jit_location(struct tracker *tracker, struct process *process, uint64_t address);
/* Names the locations that the perf map did not cover when they were sampled. */
void jit_catch_up(struct tracker *tracker, struct jit *jit);
void jit_destroy(struct jit *jit);
