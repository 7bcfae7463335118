#include "base/vec.h"

bool vec_grow(void *items_address, size_t *cap, size_t want, size_t item_size)
{
	void *items;
	memcpy(&items, items_address, sizeof(items));
	size_t larger = MAX(want, MAX(*cap * 2, 16));
	if (!(items = reallocarray(items, larger, item_size)))
		return false;
	memcpy(items_address, &items, sizeof(items));
	*cap = larger;
	return true;
}
