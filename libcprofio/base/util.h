/* Attributes and small macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(fmt, args) __attribute__((format(printf, fmt, args)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
/* -1, 0 or 1, for sort callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Binary search: how many of `count` sorted items satisfy `is_before`, an expression in `index`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LOWER_BOUND(count, index, is_before)          \
	({                                                \
		size_t low_ = 0;                              \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t index = low_ + (high_ - low_) / 2; \
			if (is_before)                            \
				low_ = index + 1;                     \
			else                                      \
				high_ = index;                        \
		}                                             \
		low_;                                         \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

#define NS_PER_SECOND INT64_C(1000000000)

/* Calls fn with the variable's address when it leaves scope. */
#define CLEANUP(fn) __attribute__((cleanup(fn)))
#define AUTO_FREE CLEANUP(free_indirect)
#define AUTO_CLOSE CLEANUP(close_indirect)

/* Yields a pointer and leaves NULL behind, to move it out of a variable with a cleanup. */
#define TAKE(pointer)                           \
	({                                          \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void free_indirect(void *address)
{
	void *pointer;
	memcpy(&pointer, address, sizeof(pointer));
	free(pointer);
}

static inline void close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline uint64_t magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}
