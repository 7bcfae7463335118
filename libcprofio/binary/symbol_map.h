/* Names for a JIT's code, from its perf map. Addresses are absolute. A zeroed map is empty. A file
 * that is missing or unreadable adds nothing, and neither does a line that makes no sense, so the
 * only error is a lack of memory. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"

#include <sys/types.h>

struct map_symbol {
	uint64_t start, size;
	struct span name; /* followed by a NUL */
};

struct symbol_map {
	VEC(struct map_symbol) symbols; /* in the order they were added */
	struct arena names;
	struct map cells; /* the newest link in each cell of each grid */
	VEC(struct symbol_link) links;
	uint32_t grids; /* a bit for each that is in use */
	uint64_t bytes_read;
};

/* Where a running process keeps its perf map, allowing for its mount and pid namespaces. */
enum { SYMBOL_MAP_PATH_SIZE = 64 };
void symbol_map_perf_path(pid_t pid, char ret[SYMBOL_MAP_PATH_SIZE]);

/* Adds the whole lines that a perf map has gained since the last call. The file has to belong to
 * `owner`, to this user or to root, since anyone can create one in /tmp. */
MUST_CHECK struct cprof_error *symbol_map_read_perf(struct symbol_map *map, const char *path,
                                                    uid_t owner);

/* The last added symbol that covers the address, or NULL. Valid until the next read. */
const struct map_symbol *symbol_map_find(const struct symbol_map *map, uint64_t address);

void symbol_map_deinit(struct symbol_map *map);
