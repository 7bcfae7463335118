/* The growable array. A zeroed one is empty. The macros take the vector's address and may
 * evaluate it more than once; those that allocate give false on failure and change nothing. */
#pragma once

#include "base/util.h"

#define VEC(type)                                             \
	struct {                                                  \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t len, cap;                                      \
	}

typedef VEC(uint8_t) u8_vec;
typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(int64_t) i64_vec;
typedef VEC(const char *) text_vec;

/* Frees a local vector when it leaves scope. */
#define AUTO_VEC CLEANUP(free_indirect)

MUST_CHECK bool vec_grow(void *items_address, size_t *cap, size_t want, size_t item_size);

/* Makes room for `total` items in all. Afterwards `items` is not NULL, even for none. */
#define vec_reserve(v, total)                             \
	(likely((v)->items && (size_t)(total) <= (v)->cap) || \
	 vec_grow(&(v)->items, &(v)->cap, total, sizeof(*(v)->items)))

#define vec_push(v, ...) \
	(vec_reserve(v, (v)->len + 1) && ((v)->items[(v)->len] = (__VA_ARGS__), (v)->len++, true))

/* Sets the length. Items that this adds are zeroed. */
#define vec_resize(v, total)                                                             \
	({                                                                                   \
		size_t total_ = (total);                                                         \
		bool room_ = vec_reserve(v, total_);                                             \
		if (room_ && total_ > (v)->len)                                                  \
			memset((v)->items + (v)->len, 0, (total_ - (v)->len) * sizeof(*(v)->items)); \
		if (room_)                                                                       \
			(v)->len = total_;                                                           \
		room_;                                                                           \
	})

#define vec_last(v) ((v)->items[(v)->len - 1])
#define vec_free(v) (free((v)->items), (v)->items = NULL, (void)((v)->len = (v)->cap = 0))

#define vec_sort(v, compare) \
	((v)->len > 1 ? qsort((v)->items, (v)->len, sizeof(*(v)->items), compare) : (void)0)
#define vec_sort_with(v, compare, context) \
	((v)->len > 1 ? qsort_r((v)->items, (v)->len, sizeof(*(v)->items), compare, context) : (void)0)

/* Loops with `item` pointing at each item. The body must not grow the vector. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define vec_each(item, v) \
	for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->len; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
