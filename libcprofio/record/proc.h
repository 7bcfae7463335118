/* The text files of /proc. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vec.h"

#include <sys/types.h>

/* Takes the first word off *rest. It is empty once there are no more. */
struct span proc_next_word(struct span *rest);

/* The word with this index, from 0. */
struct span proc_word(struct span text, size_t index);

/* Of a process or a thread. Times are in clock ticks. */
struct proc_stat {
	struct span name;
	char state;
	uint64_t parent, faults;
	uint64_t user, system;
	uint64_t children_user, children_system; /* of those that have been waited for */
};

bool proc_parse_stat(struct span text, struct proc_stat *ret);

/* The number after a key such as "\nTgid:" in a status file, or 0. */
uint64_t proc_status_number(struct span text, const char *key, unsigned base);

/* Replaces the content of *tids. */
MUST_CHECK struct cprof_error *proc_list_threads(pid_t pid, u32_vec *tids);
