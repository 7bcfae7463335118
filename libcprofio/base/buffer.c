#include "base/buffer.h"

#include "base/vec.h"

#include <errno.h>
#include <stdio.h>

enum { DRAIN_SIZE = 64 << 10 };

void buffer_flush(struct buffer *buffer)
{
	if (!buffer->drain)
		return;
	if (!buffer->failure)
		buffer->failure = buffer->drain(buffer, buffer_span(buffer));
	buffer->drained += buffer->len;
	buffer->len = 0;
}

bool buffer_grow(struct buffer *buffer, size_t size)
{
	buffer_flush(buffer);
	if (buffer->failure)
		return false;
	if (size < buffer->cap - buffer->len)
		return true;
	size_t want = MAX(buffer->len + size + 1, buffer->drain ? DRAIN_SIZE : 0);
	if (size > SIZE_MAX / 2 || !vec_grow(&buffer->data, &buffer->cap, want, 1))
		buffer->failure = ENOMEM;
	return !buffer->failure;
}

void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	char *room = buffer_room(buffer, count);
	if (room) {
		memset(room, c, count);
		buffer->len += count;
	}
}

void buffer_put_decimal(struct buffer *buffer, int64_t value, int decimals)
{
	char text[48], *end = text + sizeof(text), *at = end;
	uint64_t rest = magnitude(value);
	for (int i = 0; i < decimals; i++, rest /= 10)
		if (at < end || rest % 10)
			*--at = (char)('0' + rest % 10);
	if (at < end)
		*--at = '.';
	do
		*--at = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--at = '-';
	buffer_put(buffer, span_between(at, end));
}

void buffer_put_i64(struct buffer *buffer, int64_t value)
{
	buffer_put_decimal(buffer, value, 0);
}

void buffer_printf(struct buffer *buffer, const char *fmt, ...)
{
	BUFFER_PRINT_ARGUMENTS(buffer, fmt);
}

void buffer_vprintf(struct buffer *buffer, const char *fmt, va_list args)
{
	char *room;
	for (size_t size = 64; (room = buffer_room(buffer, size));) {
		size_t have = buffer->cap - buffer->len;
		va_list copy;
		va_copy(copy, args);
		size = vsnprintf(room, have, fmt, copy);
		va_end(copy);
		if (size < have) {
			buffer->len += size;
			return;
		}
	}
}

const char *buffer_text(struct buffer *buffer)
{
	char *end = buffer_room(buffer, 0);
	if (!end || buffer->failure)
		return "";
	*end = '\0';
	return buffer->data;
}

struct cprof_error *buffer_error(const struct buffer *buffer)
{
	return buffer->failure ? error_os(buffer->failure, "cannot write") : NULL;
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
