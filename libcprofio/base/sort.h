/* Sorting by long keys that share their starts, as stacks and qualified names do. qsort would read
 * each shared start again in every comparison. */
#pragma once

#include "base/span.h"

struct sort_item {
	struct span key;
	int64_t value;
	uint64_t word; /* for the sort */
};

/* In bytewise order of the keys; equal ones come in no set order. False if memory runs out. */
MUST_CHECK bool sort_by_key(struct sort_item *items, size_t count);
