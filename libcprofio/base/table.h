/* Interning: a table gives each distinct run of bytes a dense id, counting from 0. Entries never
 * move, are aligned to 8 bytes and, unless `binary` is set, are followed by a NUL. A struct used as
 * an entry must have no padding. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

/* No such entry, or no memory for it. */
#define TABLE_NONE UINT32_MAX

struct table_entry {
	const void *data;
	uint32_t size;
	uint32_t hash; /* set in the first `indexed` entries */
};

struct table {
	VEC(struct table_entry) entries;
	struct arena arena;
	struct hash_index index;
	size_t indexed; /* the index catches up when an entry is next interned */
	bool binary;
};

static inline size_t table_len(const struct table *table)
{
	return table->entries.len;
}

static inline struct span table_get(const struct table *table, uint32_t id)
{
	return (struct span){table->entries.items[id].data, table->entries.items[id].size};
}

/* The id of these bytes, which are added if they are new; it then equals the earlier length. */
uint32_t table_intern(struct table *table, const void *data, size_t size);

/* Interns keys whose hash_bytes is known. In a large table this is much faster than one by one. */
MUST_CHECK bool table_intern_many(struct table *table, const struct table_entry *keys, size_t count,
                                  uint32_t *ids);

/* Looks among the entries that were there when one was last interned. */
uint32_t table_find(const struct table *table, const void *data, size_t size);

/* Makes room in the list of entries, where their number is known. */
MUST_CHECK static inline bool table_reserve(struct table *table, size_t more)
{
	return vec_reserve(&table->entries, table->entries.len + more);
}

/* Adds an entry without looking for its equal, and returns its bytes to fill in, or NULL. For
 * readers whose input is already free of repeats. */
static inline void *table_append(struct table *table, size_t size)
{
	char *data = size < UINT32_MAX ? arena_alloc(&table->arena, size + !table->binary) : NULL;
	if (!data || !vec_push(&table->entries, (struct table_entry){data, (uint32_t)size, 0}))
		return NULL;
	if (!table->binary)
		data[size] = '\0';
	return data;
}

/* Gives an id other bytes, which another id may have too. The old bytes stay readable. The next
 * table_intern rebuilds the index, so replace in bulk. */
MUST_CHECK bool table_replace(struct table *table, uint32_t id, const void *data, size_t size);

/* Frees the index, until an entry is next interned. */
void table_drop_index(struct table *table);

void table_clear(struct table *table);
void table_deinit(struct table *table);
