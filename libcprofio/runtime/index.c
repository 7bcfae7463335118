#include "runtime/index.h"

enum { FIRST_SLOTS = 64 };

struct stored_index {
	struct index index;
	struct stored_index *next_spare;
	struct cell *slots[];
};

static struct cell *no_cell;
static struct index no_index = {.slots = &no_cell};
static struct stored_index *spares;

THREAD_LOCAL struct index *thread_index = &no_index;

static void insert(struct index *index, struct cell *cell)
{
	size_t at = index_hash(cell->key);
	while (index->slots[at & index->mask])
		at++;
	index->slots[at & index->mask] = cell;
	index->used++;
}

static bool grow(size_t slots)
{
	struct stored_index *bigger = state_new_bytes(sizeof(*bigger) + slots * sizeof(struct cell *));
	if (!bigger)
		return false;
	bigger->index = (struct index){bigger->slots, slots - 1};
	for (size_t at = 0; at <= thread_index->mask; at++)
		if (thread_index->slots[at])
			insert(&bigger->index, thread_index->slots[at]);
	thread_index = &bigger->index;
	return true;
}

bool index_claim(void)
{
	if (thread_index != &no_index)
		return true;
	state_watch_thread();
	if (!spares)
		return grow(FIRST_SLOTS);
	thread_index = &spares->index;
	spares = spares->next_spare;
	return true;
}

struct cell *index_add(const uint64_t key[KEY_WORDS])
{
	size_t slots = thread_index->mask + 1;
	struct cell *cell = thread_index->used < slots / 2 || grow(slots * 2) ? state_new_cell() : NULL;
	if (cell) {
		memcpy(cell->key, key, sizeof(cell->key));
		insert(thread_index, cell);
	}
	return cell;
}

void index_release(void)
{
	if (thread_index == &no_index)
		return;
	struct stored_index *stored = (struct stored_index *)thread_index;
	stored->next_spare = spares;
	spares = stored;
	thread_index = &no_index;
}

void index_forget_all(void)
{
	spares = NULL;
	thread_index = &no_index;
}
