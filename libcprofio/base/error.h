/* Making errors. Codecs give the place and the cause; whoever opened the file adds its name. */
#pragma once

#include "base/util.h"

#include <cprof/error.h>

#define MAKES_ERROR __attribute__((returns_nonnull, warn_unused_result, cold))

struct cprof_error {
	enum cprof_errc code;
	int os_code; /* errno, for CPROF_ERR_OS */
	enum error_place { ERROR_NO_PLACE, ERROR_AT_BYTE, ERROR_AT_LINE } place;
	uint64_t pos; /* bytes count from 0, lines from 1 */
	bool has_path;
	char *message; /* the parts that are known, joined */
};

/* Static, so that reporting it needs no memory. */
extern struct cprof_error error_no_memory;

/* Returns from the calling function if the call fails. */
#define TRY(call)                              \
	do {                                       \
		struct cprof_error *failure_ = (call); \
		if (unlikely(failure_))                \
			return failure_;                   \
	} while (0)

/* Returns &error_no_memory from the calling function unless the allocation gave true or a pointer.
 */
#define TRY_ALLOC(allocated)         \
	do {                             \
		if (unlikely(!(allocated)))  \
			return &error_no_memory; \
	} while (0)

MAKES_ERROR PRINTF_LIKE(2, 3) struct cprof_error *error_new(enum cprof_errc code, const char *fmt,
                                                            ...);

/* The text, then ": " and what the errno value means. ENOMEM gives &error_no_memory. */
MAKES_ERROR PRINTF_LIKE(2, 3) struct cprof_error *error_os(int os_code, const char *fmt, ...);

/* CPROF_ERR_CORRUPT, at a place. */
MAKES_ERROR PRINTF_LIKE(2, 3) struct cprof_error *error_at_byte(uint64_t pos, const char *fmt, ...);
MAKES_ERROR PRINTF_LIKE(2, 3) struct cprof_error *error_at_line(uint64_t pos, const char *fmt, ...);

/* CPROF_ERR_USAGE, with the text of an argument on a second line and a caret under one byte. */
MAKES_ERROR PRINTF_LIKE(4, 5) struct cprof_error *error_fault_in(const char *text, size_t size,
                                                                 size_t offset, const char *fmt,
                                                                 ...);

/* These consume err and return it with more context. NULL passes through. A place or a path is
 * added only to an error that has none. */
MUST_CHECK struct cprof_error *error_add_place(struct cprof_error *err, enum error_place place,
                                               uint64_t pos);
MUST_CHECK struct cprof_error *error_add_path(struct cprof_error *err, const char *path);
/* Puts the text and ": " in front. */
MUST_CHECK PRINTF_LIKE(2, 3) struct cprof_error *error_wrap(struct cprof_error *err,
                                                            const char *fmt, ...);

/* The first that is not NULL. The other is destroyed. */
MUST_CHECK struct cprof_error *error_first(struct cprof_error *a, struct cprof_error *b);
