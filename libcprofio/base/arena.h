/* Memory that is handed out in pieces, never moves, and is released all at once. A zeroed arena
 * is empty. */
#pragma once

#include "base/span.h"

struct arena {
	struct arena_block *block; /* the newest */
	char *next;
	size_t left;
};

MUST_CHECK bool arena_grow(struct arena *arena, size_t size);

/* Uninitialised memory, aligned to 8 bytes; NULL if there is none. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
	if (unlikely(size >= arena->left) && !arena_grow(arena, size))
		return NULL;
	void *memory = arena->next;
	size = (size + 7) & ~(size_t)7;
	arena->next += size;
	arena->left -= size;
	return memory;
}

/* A copy with a NUL after it, or NULL. */
static inline char *arena_copy(struct arena *arena, struct span bytes)
{
	char *copy = arena_alloc(arena, bytes.size + 1);
	if (likely(copy)) {
		if (bytes.size)
			memcpy(copy, bytes.data, bytes.size);
		copy[bytes.size] = '\0';
	}
	return copy;
}

/* Forgets every piece, and keeps some memory for the next ones. */
void arena_clear(struct arena *arena);
void arena_deinit(struct arena *arena);
