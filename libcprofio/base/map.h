/* A map from 64-bit keys to 64-bit values, kept in the order of insertion. A zeroed one is empty.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct map_entry {
	uint64_t key, value;
};

struct map {
	VEC(struct map_entry) entries;
	struct hash_index index;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline bool map_is_key(const void *map, uint32_t id, const void *key)
{
	return ((const struct map *)map)->entries.items[id].key == *(const uint64_t *)key;
}

/* The key's value, or NULL. The pointer lasts until the next key is added. */
static inline uint64_t *map_get(const struct map *map, uint64_t key)
{
	if (!map->entries.len)
		return NULL;
	uint32_t entry = hash_find(&map->index, hash_u64(key), map_is_key, map, &key)->entry;
	return entry ? &map->entries.items[entry - 1].value : NULL;
}

/* The key's value, which starts as 0 for a new key. NULL if memory runs out. */
static inline uint64_t *map_put(struct map *map, uint64_t key)
{
	if (!hash_reserve(&map->index, map->entries.len + 1))
		return NULL;
	uint32_t hash = hash_u64(key);
	struct hash_slot *slot = hash_find(&map->index, hash, map_is_key, map, &key);
	if (!slot->entry) {
		if (!vec_push(&map->entries, (struct map_entry){key, 0}))
			return NULL;
		hash_fill(&map->index, slot, hash, map->entries.len - 1);
	}
	return &map->entries.items[slot->entry - 1].value;
}

/* The key must be in the map. The last entry takes the place of its. */
static inline void map_remove(struct map *map, uint64_t key)
{
	struct hash_slot *slot = hash_find(&map->index, hash_u64(key), map_is_key, map, &key);
	struct map_entry last = vec_last(&map->entries);
	uint32_t entry = slot->entry;
	hash_find(&map->index, hash_u64(last.key), map_is_key, map, &last.key)->entry = entry;
	map->entries.items[entry - 1] = last;
	map->entries.len--;
	hash_remove(&map->index, slot);
}

static inline void map_clear(struct map *map)
{
	map->entries.len = 0;
	hash_clear(&map->index);
}

static inline void map_deinit(struct map *map)
{
	vec_free(&map->entries);
	hash_deinit(&map->index);
}
