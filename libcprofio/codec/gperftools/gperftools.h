/* The profiles of gperftools: binary for the CPU profiler, text for the heap profiler. Both hold
 * stacks of run-time addresses, and end with the process's memory map. */
#pragma once

#include "model/profile.h"

struct memory_range {
	uint64_t start, limit;
	uint32_t mapping;
};

/* The code of the process, in order of address. */
typedef VEC(struct memory_range) memory_map;

/* Adds a mapping to the profile for each executable range that the text lists. */
MUST_CHECK struct cprof_error *memory_map_read(memory_map *map, struct cprof_profile *profile,
                                               struct span text);

/* The location of an address, with no mapping if none holds it. */
uint32_t memory_map_locate(const memory_map *map, struct cprof_profile *profile, uint64_t address);

bool gperftools_is_cpu(struct span head);
MUST_CHECK struct cprof_error *gperftools_read_cpu(struct span bytes,
                                                   struct cprof_profile *profile);

bool gperftools_is_heap(struct span head);
MUST_CHECK struct cprof_error *gperftools_read_heap(struct span text,
                                                    struct cprof_profile *profile);
