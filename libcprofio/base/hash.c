#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t hash_bytes(const void *data, size_t size)
{
	return (uint32_t)XXH3_64bits(data, size);
}

bool hash_grow(struct hash_index *index, size_t total)
{
	if (total > INT32_MAX)
		return false;
	/* While it is small, growing less often is worth more than the memory. */
	size_t cap = MAX(MIN(index->cap * 4, 4096), 16);
	while (total * 8 > cap * 5)
		cap *= 2;
	struct hash_slot *slots = calloc(cap, sizeof(*slots));
	if (!slots)
		return false;
	for (size_t i = 0; i < index->cap; i++) {
		if (!index->slots[i].entry)
			continue;
		size_t at = index->slots[i].hash;
		while (slots[at & (cap - 1)].entry)
			at++;
		slots[at & (cap - 1)] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->cap = cap;
	return true;
}

/* A search ends at a free slot, so each entry that was displaced past this one moves back. */
void hash_remove(struct hash_index *index, struct hash_slot *slot)
{
	struct hash_slot *slots = index->slots;
	size_t mask = index->cap - 1, hole = slot - slots;
	for (size_t at = (hole + 1) & mask; slots[at].entry; at = (at + 1) & mask) {
		if (((at - slots[at].hash) & mask) >= ((at - hole) & mask)) {
			slots[hole] = slots[at];
			hole = at;
		}
	}
	slots[hole] = (struct hash_slot){0};
	index->len--;
}

void hash_clear(struct hash_index *index)
{
	if (!index->len)
		return;
	/* Wiping a large index after each of many small uses would cost more than the uses. */
	if (index->cap > 1024 && index->len < index->cap / 64) {
		hash_deinit(index);
		return;
	}
	memset(index->slots, 0, index->cap * sizeof(*index->slots));
	index->len = 0;
}

void hash_deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){0};
}
