#include "trace/space.h"

/* The index of the first region that ends after the address. */
static size_t first_ending_after(const struct space *space, uint64_t address)
{
	return LOWER_BOUND(space->regions.len, i, space->regions.items[i].limit <= address);
}

struct region *space_find(const struct space *space, uint64_t address)
{
	size_t at = first_ending_after(space, address);
	return at < space->regions.len && space->regions.items[at].start <= address
	           ? &space->regions.items[at]
	           : NULL;
}

bool space_insert(struct space *space, const struct region *region)
{
	size_t len = space->regions.len;
	if (!vec_reserve(&space->regions, len + 2))
		return false;
	struct region *items = space->regions.items;
	size_t first = first_ending_after(space, region->start), end = first;
	while (end < len && items[end].start < region->limit)
		end++;

	/* The regions from first to end give way to the new one and to what sticks out on each side. */
	struct region pieces[3];
	size_t count = 0;
	if (first < end && items[first].start < region->start) {
		pieces[count] = items[first];
		pieces[count++].limit = region->start;
	}
	pieces[count++] = *region;
	if (first < end && items[end - 1].limit > region->limit) {
		pieces[count] = items[end - 1];
		pieces[count++].start = region->limit;
	}
	memmove(items + first + count, items + end, (len - end) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	space->regions.len = first + count + (len - end);
	return true;
}

bool space_copy(struct space *to, const struct space *from)
{
	if (!vec_reserve(&to->regions, from->regions.len))
		return false;
	to->regions.len = 0;
	vec_each (region, &from->regions)
		to->regions.items[to->regions.len++] = *region;
	return true;
}
