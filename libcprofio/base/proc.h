/* The text files of /proc. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <sys/types.h>

/* Replaces the buffer's content with a file's. It is empty if the file cannot be read, as when its
 * task has gone, so the only error is a lack of memory. */
MUST_CHECK PRINTF_LIKE(2, 3) struct cprof_error *proc_read(struct buffer *text,
                                                           const char *path_fmt, ...);

/* The word with this index, from 0. */
struct span proc_word(struct span text, size_t index);

/* Of a process or a thread. Times are in clock ticks. */
struct proc_stat {
	struct span name;
	char state;
	uint64_t faults;
	uint64_t cpu; /* that it last ran on */
	uint64_t user, system;
	uint64_t children_user, children_system; /* of those that have been waited for */
};

bool proc_parse_stat(struct span text, struct proc_stat *ret);

/* The number after a key such as "\nTgid:" in a status file, or 0. */
uint64_t proc_status_number(struct span text, const char *key, unsigned base);

/* Replaces the content of *tids. */
MUST_CHECK struct cprof_error *proc_list_threads(pid_t pid, u32_vec *tids);
