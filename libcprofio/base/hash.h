/* The one hash table: an index from hashes to ids, whose owner keeps the keys. base/table.h and
 * base/map.h build on it. A zeroed index is empty. */
#pragma once

#include "base/util.h"

uint32_t hash_bytes(const void *data, size_t size);

static inline uint32_t hash_u64(uint64_t key)
{
	unsigned __int128 product = (unsigned __int128)(key ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
	uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
	return (uint32_t)(folded ^ folded >> 32);
}

struct hash_slot {
	uint32_t hash;
	uint32_t entry; /* the id plus one; 0 in a free slot */
};

struct hash_index {
	struct hash_slot *slots;
	size_t cap, len;
};

MUST_CHECK bool hash_grow(struct hash_index *index, size_t total);

/* Makes room for `total` entries. */
MUST_CHECK static inline bool hash_reserve(struct hash_index *index, size_t total)
{
	return likely(total * 8 <= index->cap * 5) || hash_grow(index, total);
}

/* The slot whose id satisfies is_key, or else the free slot where it belongs. Something must have
 * been reserved. */
static ALWAYS_INLINE struct hash_slot *hash_find(const struct hash_index *index, uint32_t hash,
                                                 bool (*is_key)(const void *owner, uint32_t id,
                                                                const void *key),
                                                 const void *owner, const void *key)
{
	for (size_t at = hash;; at++) {
		struct hash_slot *slot = &index->slots[at & (index->cap - 1)];
		if (!slot->entry || (slot->hash == hash && is_key(owner, slot->entry - 1, key)))
			return slot;
	}
}

/* Fills a free slot that hash_find returned. */
static inline void hash_fill(struct hash_index *index, struct hash_slot *slot, uint32_t hash,
                             size_t id)
{
	*slot = (struct hash_slot){hash, (uint32_t)id + 1};
	index->len++;
}

/* Frees a slot that hash_find returned. Others may move. */
void hash_remove(struct hash_index *index, struct hash_slot *slot);

void hash_clear(struct hash_index *index);
void hash_deinit(struct hash_index *index);
