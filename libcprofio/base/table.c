#include "base/table.h"

static ALWAYS_INLINE bool is_entry(const void *table, uint32_t id, const void *key)
{
	struct span a = table_get(table, id), b = *(const struct span *)key;
	/* Most keys are this long, and comparisons of a fixed size need no call. */
	if (a.size == b.size && a.size >= 16 && a.size <= 32)
		return !memcmp(a.data, b.data, 16) && !memcmp(span_end(a) - 16, span_end(b) - 16, 16);
	return span_equal(a, b);
}

/* Indexes the entries that were appended or replaced. Of equal ones, the first is found. */
static void catch_up(struct table *table)
{
	for (; table->indexed < table->entries.len; table->indexed++) {
		struct span key = table_get(table, table->indexed);
		uint32_t hash = table->entries.items[table->indexed].hash = hash_bytes(key.data, key.size);
		struct hash_slot *slot = hash_find(&table->index, hash, is_entry, table, &key);
		if (!slot->entry)
			hash_fill(&table->index, slot, hash, table->indexed);
	}
}

static uint32_t intern_hashed(struct table *table, struct span key, uint32_t hash)
{
	if (!hash_reserve(&table->index, table->entries.len + 1))
		return TABLE_NONE;
	if (unlikely(table->indexed < table->entries.len))
		catch_up(table);
	struct hash_slot *slot = hash_find(&table->index, hash, is_entry, table, &key);
	if (!slot->entry) {
		void *copy = table_append(table, key.size);
		if (!copy)
			return TABLE_NONE;
		if (key.size)
			memcpy(copy, key.data, key.size);
		vec_last(&table->entries).hash = hash;
		hash_fill(&table->index, slot, hash, table->indexed++);
	}
	return slot->entry - 1;
}

uint32_t table_intern(struct table *table, const void *data, size_t size)
{
	return intern_hashed(table, (struct span){data, size}, hash_bytes(data, size));
}

/* The entry that a search for this hash most likely ends at. */
static ALWAYS_INLINE const struct table_entry *likely_entry(const struct table *table,
                                                            uint32_t hash)
{
	struct hash_slot slot = table->index.slots[hash & (table->index.cap - 1)];
	return &table->entries.items[slot.entry - (slot.entry != 0)];
}

bool table_intern_many(struct table *table, const struct table_entry *keys, size_t count,
                       uint32_t *ids)
{
	if (!hash_reserve(&table->index, table->entries.len + count))
		return false;
	/* A search reads a slot, an entry and its bytes, each found through the one before. */
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&table->index.slots[keys[i].hash & (table->index.cap - 1)]);
	for (size_t i = 0; table->entries.len && i < count; i++)
		__builtin_prefetch(likely_entry(table, keys[i].hash));
	for (size_t i = 0; table->entries.len && i < count; i++)
		__builtin_prefetch(likely_entry(table, keys[i].hash)->data);
	for (size_t i = 0; i < count; i++)
		if ((ids[i] = intern_hashed(table, (struct span){keys[i].data, keys[i].size},
		                            keys[i].hash)) == TABLE_NONE)
			return false;
	return true;
}

uint32_t table_find(const struct table *table, const void *data, size_t size)
{
	if (!table->index.len)
		return TABLE_NONE;
	struct span key = {data, size};
	return hash_find(&table->index, hash_bytes(data, size), is_entry, table, &key)->entry - 1;
}

bool table_replace(struct table *table, uint32_t id, const void *data, size_t size)
{
	const char *copy =
	    size < UINT32_MAX ? arena_copy(&table->arena, (struct span){data, size}) : NULL;
	if (!copy)
		return false;
	table->entries.items[id] = (struct table_entry){copy, (uint32_t)size, 0};
	table_drop_index(table);
	return true;
}

void table_drop_index(struct table *table)
{
	hash_deinit(&table->index);
	table->indexed = 0;
}

void table_clear(struct table *table)
{
	table->entries.len = table->indexed = 0;
	arena_clear(&table->arena);
	hash_clear(&table->index);
}

void table_deinit(struct table *table)
{
	vec_free(&table->entries);
	arena_deinit(&table->arena);
	table_drop_index(table);
}
