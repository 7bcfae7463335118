/* Bytes being written. A zeroed buffer grows in memory; one from io/output.h drains into a file.
 * As with stdio, a failure is remembered and later writes do no harm, so check once, at the end. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <stdarg.h>

struct buffer {
	char *data;
	size_t len, cap;
	/* If set, takes the bytes whenever the buffer is full, and gives 0 or an errno value. */
	int (*drain)(struct buffer *buffer, struct span bytes);
	uint64_t drained; /* bytes that it has taken */
	int failure;      /* the first errno value */
};

MUST_CHECK bool buffer_grow(struct buffer *buffer, size_t size);

/* Room for `size` more bytes, or NULL. The caller adds what it used to len. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
	return likely(size < buffer->cap - buffer->len) || buffer_grow(buffer, size)
	           ? buffer->data + buffer->len
	           : NULL;
}

static inline void buffer_put(struct buffer *buffer, struct span bytes)
{
	char *room = bytes.size ? buffer_room(buffer, bytes.size) : NULL;
	if (room) {
		memcpy(room, bytes.data, bytes.size);
		buffer->len += bytes.size;
	}
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, span_of(text));
}

static inline void buffer_putc(struct buffer *buffer, char c)
{
	buffer_put(buffer, (struct span){&c, 1});
}

void buffer_repeat(struct buffer *buffer, char c, size_t count);
void buffer_put_i64(struct buffer *buffer, int64_t value);
/* value / 10^decimals, exactly, with no zeros at the end of the fraction. */
void buffer_put_decimal(struct buffer *buffer, int64_t value, int decimals);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *fmt, ...);
PRINTF_LIKE(2, 0) void buffer_vprintf(struct buffer *buffer, const char *fmt, va_list args);

/* Prints fmt with the further arguments of the enclosing function. */
#define BUFFER_PRINT_ARGUMENTS(buffer, fmt) \
	do {                                    \
		va_list args_;                      \
		va_start(args_, fmt);               \
		buffer_vprintf(buffer, fmt, args_); \
		va_end(args_);                      \
	} while (0)

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){buffer->data ? buffer->data : "", buffer->len};
}

/* The number of bytes written in all. */
static inline uint64_t buffer_offset(const struct buffer *buffer)
{
	return buffer->drained + buffer->len;
}

/* The content with a NUL after it, valid until the next write; "" after a failure. */
const char *buffer_text(struct buffer *buffer);

/* Hands the content to the drain, if there is one. */
void buffer_flush(struct buffer *buffer);

/* The error for the first failure, if there was one. */
MUST_CHECK struct cprof_error *buffer_error(const struct buffer *buffer);

void buffer_deinit(struct buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_deinit)
