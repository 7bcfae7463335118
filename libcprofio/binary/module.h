/* The binaries that profiled processes have mapped. A module stays readable after its file is
 * deleted or replaced, and holds no file descriptor. One thread at a time may use a set and its
 * modules. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

struct module;
struct module_set;

/* Binaries and debug files are looked for in debug_dirs before the usual places. It may be NULL,
 * and must outlive the set. NULL if memory runs out. */
struct module_set *module_set_create(const text_vec *debug_dirs);
/* Accepts NULL. Ends the life of the set's modules. */
void module_set_destroy(struct module_set *set);

static inline void module_set_cleanup(struct module_set **set)
{
	module_set_destroy(*set);
}

/* What is known about a mapped file. All but the path may be zero. */
struct module_query {
	const char *path;    /* as the process sees it, or "[vdso]"; may end in " (deleted)" */
	const char *id;      /* a build id in lower-case hex, or an earlier answer of module_id */
	uint64_t inode;      /* tells a replaced file from the mapped one where there is no id */
	uint32_t generation; /* of that inode, or 0 */
	/* For a process of this machine that may still be running: /proc then reaches files that are
	 * deleted or in another mount namespace. */
	pid_t pid;
	uint64_t start, limit; /* the mapping's addresses in that process */
};

/* Finds or opens the module. A file that is not the one asked for is never used. If there is no
 * right one, the module is unreadable: it has no unwind rules or symbols, and remembers why. So
 * the only error is a lack of memory. Asking again costs about one stat. */
MUST_CHECK struct cprof_error *module_open(struct module_set *set, const struct module_query *query,
                                           struct module **ret);

/* What belongs in a mapping's build_id, so that the symbolizer finds this very module again: the
 * build id or, for a binary without one, a hash of its content. For an unreadable module, the id
 * that was asked for, or "". */
const char *module_id(const struct module *module);

bool module_is_readable(const struct module *module);
