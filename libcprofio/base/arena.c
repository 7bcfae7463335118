#include "base/arena.h"

enum { FIRST_BLOCK = 4 << 10, LARGEST_BLOCK = 64 << 10 };

struct arena_block {
	struct arena_block *older;
	size_t size;
	char data[];
};

static void start_block(struct arena *arena, struct arena_block *block)
{
	*arena = (struct arena){block, block->data, block->size};
}

bool arena_grow(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return false;
	size_t usual = arena->block ? MIN(arena->block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
	size = MAX(usual, (size + 8) & ~(size_t)7);
	struct arena_block *block = malloc(sizeof(*block) + size);
	if (!block)
		return false;
	*block = (struct arena_block){arena->block, size};
	start_block(arena, block);
	return true;
}

static void free_blocks(struct arena_block *block)
{
	for (struct arena_block *older; block; block = older) {
		older = block->older;
		free(block);
	}
}

void arena_clear(struct arena *arena)
{
	if (!arena->block)
		return;
	free_blocks(TAKE(arena->block->older));
	start_block(arena, arena->block);
}

void arena_deinit(struct arena *arena)
{
	free_blocks(arena->block);
	*arena = (struct arena){0};
}
