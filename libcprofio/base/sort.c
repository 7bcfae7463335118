/* Three-way quicksort on a few bytes of the keys at a time. */
#include "base/sort.h"

#include "base/hash.h"
#include "base/vec.h"

#include <endian.h>

enum { WORD_BYTES = 7, FEW = 8 };

/* Items whose keys agree before `depth`, and whose words are those at it. */
struct run {
	struct sort_item *items;
	size_t count, depth;
};

/* A word is the next bytes, and below them how many are left, up to one more than it holds. */
static struct run load_words(struct run run)
{
	for (struct sort_item *item = run.items; item < run.items + run.count; item++) {
		size_t left = item->key.size - run.depth;
		uint64_t bytes = 0;
		if (left > WORD_BYTES)
			memcpy(&bytes, item->key.data + run.depth, sizeof(bytes));
		else if (left)
			memcpy(&bytes, item->key.data + run.depth, left);
		item->word = (be64toh(bytes) & ~UINT64_C(0xff)) | MIN(left, WORD_BYTES + 1);
	}
	return run;
}

static void insertion_sort(struct run run)
{
	for (size_t i = 1; i < run.count; i++) {
		struct sort_item item = run.items[i], *at = &run.items[i];
		for (; at > run.items && at[-1].word >= item.word; at--) {
			if (at[-1].word == item.word &&
			    span_compare(span_from(at[-1].key, run.depth), span_from(item.key, run.depth)) <= 0)
				break;
			*at = at[-1];
		}
		*at = item;
	}
}

static ALWAYS_INLINE void swap(struct sort_item *a, struct sort_item *b)
{
	struct sort_item held = *a;
	*a = *b;
	*b = held;
}

/* Puts the items in three groups by their words, and returns those that equal the pivot. */
static struct run partition(struct run run, uint64_t pivot)
{
	struct sort_item *equal = run.items, *greater = run.items + run.count;
	for (struct sort_item *at = run.items; at < greater;) {
		if (at->word < pivot)
			swap(at++, equal++);
		else if (at->word > pivot)
			swap(at, --greater);
		else
			at++;
	}
	return (struct run){equal, greater - equal, run.depth};
}

bool sort_by_key(struct sort_item *items, size_t count)
{
	AUTO_VEC VEC(struct run) runs = {0};
	if (count > 1 && !vec_push(&runs, load_words((struct run){items, count, 0})))
		return false;
	for (uint64_t step = 0; runs.len; step++) {
		struct run run = runs.items[--runs.len];
		if (run.count <= FEW) {
			insertion_sort(run);
			continue;
		}
		uint64_t pivot = run.items[hash_u64(step) % run.count].word;
		struct run equal = partition(run, pivot);
		size_t less = equal.items - run.items, greater = run.count - less - equal.count;
		if (!vec_reserve(&runs, runs.len + 3))
			return false;
		runs.items[runs.len++] = (struct run){run.items, less, run.depth};
		runs.items[runs.len++] = (struct run){equal.items + equal.count, greater, run.depth};
		equal.depth += WORD_BYTES;
		if (equal.count > 1 && (pivot & 0xff) > WORD_BYTES)
			runs.items[runs.len++] = load_words(equal);
	}
	return true;
}
