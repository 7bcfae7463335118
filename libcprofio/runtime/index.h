/* Each thread's hash index of its counters and scopes. A signal handler may add to it in the middle
 * of a search, so cells never move, and an index that has been outgrown stays readable. A thread
 * that ends leaves its index, with the counters, to the next that starts. */
#pragma once

#include "runtime/state.h"

struct index {
	struct cell **slots;
	size_t mask, used;
};

extern THREAD_LOCAL struct index *thread_index;

static ALWAYS_INLINE size_t index_hash(const uint64_t key[KEY_WORDS])
{
	return (key[0] + (key[1] << 17) + (key[2] << 7)) * 0x9e3779b97f4a7c15 >> 36;
}

/* The first of the thread's cells that has this key and that `accept` agrees to, or NULL. */
static ALWAYS_INLINE struct cell *index_find(const uint64_t key[KEY_WORDS], unsigned tag,
                                             bool (*accept)(const struct cell *cell, unsigned tag))
{
	const struct index *index = LOAD(thread_index);
	for (size_t at = index_hash(key);; at++) {
		struct cell *cell = LOAD(index->slots[at & index->mask]);
		if (unlikely(!cell) || likely(cell->key[0] == key[0] && cell->key[1] == key[1] &&
		                              cell->key[2] == key[2] && accept(cell, tag)))
			return cell;
	}
}

static ALWAYS_INLINE bool has_tag(const struct cell *cell, unsigned tag)
{
	return cell->tag == tag;
}

/* Whether the thread's index can gain nothing, so that a new key need not wait for the lock. */
static inline bool index_is_final(void)
{
	return thread_index->mask && LOAD(state.full);
}

/* ---- With the lock held ---- */

/* Makes sure that the thread has an index, which may come with cells. False if memory is full. */
bool index_claim(void);
/* A new cell with this key in the claimed index, or NULL. */
struct cell *index_add(const uint64_t key[KEY_WORDS]);
void index_release(void);
/* After a fork, the indexes are the parent's. */
void index_forget_all(void);
