/* The bounds-checked reader of binary data. A read past the end gives zeros, sets `failed` and
 * leaves nothing more to read, so a parser checks once, after a group of reads. */
#pragma once

#include "base/span.h"

#include <endian.h>

struct cursor {
	const uint8_t *at, *end;
	bool failed;
	bool big_endian;
};

static inline struct cursor cursor_over(struct span bytes)
{
	return (struct cursor){.at = (const uint8_t *)bytes.data,
	                       .end = (const uint8_t *)bytes.data + bytes.size};
}

static inline size_t cursor_left(const struct cursor *cur)
{
	return cur->end - cur->at;
}

static inline uint64_t cursor_fail(struct cursor *cur)
{
	cur->failed = true;
	cur->at = cur->end;
	return 0;
}

static inline struct span cursor_bytes(struct cursor *cur, uint64_t size)
{
	if (unlikely(size > cursor_left(cur)))
		size = cursor_fail(cur);
	cur->at += size;
	return (struct span){(const char *)cur->at - size, size};
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cur, size_t size)
{
	if (unlikely(size > cursor_left(cur)))
		return cursor_fail(cur);
	uint64_t value = 0;
	memcpy(&value, cur->at, size);
	cur->at += size;
	return cur->big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *cur)
{
	return (uint8_t)cursor_uint(cur, 1);
}

static inline uint16_t cursor_u16(struct cursor *cur)
{
	return (uint16_t)cursor_uint(cur, 2);
}

static inline uint32_t cursor_u32(struct cursor *cur)
{
	return (uint32_t)cursor_uint(cur, 4);
}

static inline uint64_t cursor_u64(struct cursor *cur)
{
	return cursor_uint(cur, 8);
}

/* A protobuf varint, which is also DWARF's ULEB128. */
static ALWAYS_INLINE uint64_t cursor_varint(struct cursor *cur)
{
	if (likely(cur->at < cur->end && *cur->at < 0x80))
		return *cur->at++;
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 70 && cur->at < cur->end; shift += 7) {
		uint8_t byte = *cur->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return cursor_fail(cur);
}

/* DWARF's SLEB128. */
static inline int64_t cursor_signed_varint(struct cursor *cur)
{
	const uint8_t *start = cur->at;
	uint64_t value = cursor_varint(cur);
	size_t bits = 7 * (cur->at - start);
	return (int64_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

/* Text up to a NUL, which is consumed too. */
static inline struct span cursor_string(struct cursor *cur)
{
	struct span text = cursor_bytes(cur, strnlen((const char *)cur->at, cursor_left(cur)));
	cursor_u8(cur);
	return text;
}
