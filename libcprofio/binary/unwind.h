/* Walks a stack from a thread's registers and a copy of its memory. It follows the modules' call
 * frame information, and frame pointers through code that has none. */
#pragma once

#include "base/span.h"
#include "binary/machine.h"
#include "binary/module.h"

/* A copy of the process's memory from `start` on. */
struct unwind_memory {
	uint64_t start;
	struct span bytes;
};

/* An executable mapping. */
struct unwind_mapping {
	uint64_t start, limit, file_offset;
	struct module *module; /* NULL for code that has no file, such as a JIT's */
};

struct unwind_input {
	struct registers registers; /* MACHINE_PC and MACHINE_SP must be known */
	struct unwind_memory stack;
	/* May be empty: the callers that the kernel found by frame pointers, in the form of the result.
	 * They carry on where such frames lead out of the copy. */
	const uint64_t *chain;
	size_t chain_depth;
	bool frame_pointers; /* from a caller on, follow these wherever they lead to code */

	/* False if no executable mapping holds the address. */
	bool (*find_mapping)(void *context, uint64_t address, struct unwind_mapping *ret);
	/* May be NULL. Called for a word outside the copy, which after a signal may be on another
	 * stack. Replaces *memory with a copy that holds the word, or gives false. The earlier copy is
	 * not read again. */
	bool (*fetch_memory)(void *context, uint64_t address, struct unwind_memory *memory);
	void *context;
};

/* Appends the frames' addresses, leaf first and at least one. A caller's is its return address less
 * one, so it points inside the call; the leaf's, a signal trampoline's and an interrupted frame's
 * are exact. *whole tells whether the walk reached the thread's first frame. Rules are cached in
 * the modules. The only error is a lack of memory. */
MUST_CHECK struct cprof_error *unwind_stack(const struct unwind_input *input, u64_vec *addresses,
                                            bool *whole);
