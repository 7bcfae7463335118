/* The protobuf wire format, for the messages that are too many to go through protobuf-c. The field
 * numbers are those of formats/profile.proto. */
#pragma once

#include "base/cursor.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

#define VARINT_TAG(number) ((number) << 3 | WIRE_VARINT)
#define BYTES_TAG(number) ((number) << 3 | WIRE_BYTES)

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_COMMENT = 13,
	PROFILE_LAST_FIELD = 15, /* of pprof's own */
};
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL, SAMPLE_TIME = 100 };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_FOLDED };
enum { LINE_FUNCTION = 1, LINE_LINE, LINE_COLUMN };
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE,
	FUNCTION_START_LINE,
	FUNCTION_END_LINE = 100
};

enum { WIRE_VARINT_MAX = 10 };

static ALWAYS_INLINE struct span wire_bytes(struct cursor *cur)
{
	return cursor_bytes(cur, cursor_varint(cur));
}

/* Skips the value after a tag. Fields up to `last_known` are known, so one that gets here has the
 * wrong type, which fails the cursor. */
static ALWAYS_INLINE void wire_skip(struct cursor *cur, uint64_t tag, unsigned last_known)
{
	switch (tag >> 3 <= last_known ? -1 : (int)(tag & 7)) {
	case WIRE_VARINT:
		cursor_varint(cur);
		break;
	case WIRE_FIXED64:
		cursor_u64(cur);
		break;
	case WIRE_BYTES:
		wire_bytes(cur);
		break;
	case WIRE_FIXED32:
		cursor_u32(cur);
		break;
	default:
		cursor_fail(cur);
	}
}

/* Reads fields 1 to `last`, which are numbers, into `numbers`, until another tag comes. Returns
 * that tag, or 0 at the end. */
static ALWAYS_INLINE uint64_t wire_numbers(struct cursor *cur, uint64_t *numbers, unsigned last)
{
	/* Writers keep to the order of the schema, which makes these branches easy to predict. */
#pragma GCC unroll 8
	for (unsigned number = 1; number <= last; number++) {
		if (cursor_left(cur) && *cur->at == VARINT_TAG(number)) {
			cur->at++;
			numbers[number] = cursor_varint(cur);
		}
	}
	while (cursor_left(cur)) {
		uint64_t tag = cursor_varint(cur);
		if (!tag)
			return cursor_fail(cur);
		if ((tag & 7) != WIRE_VARINT || tag >> 3 > last)
			return tag;
		numbers[tag >> 3] = cursor_varint(cur);
	}
	return 0;
}

/* Whether pprof's Profile has a field with this number and type. */
static inline bool wire_is_profile_tag(uint64_t tag)
{
	uint64_t number = tag >> 3;
	bool is_bytes = number <= PROFILE_STRING || number == PROFILE_PERIOD_TYPE;
	return number && number <= PROFILE_LAST_FIELD &&
	       ((tag & 7) == (is_bytes ? WIRE_BYTES : WIRE_VARINT) ||
	        tag == BYTES_TAG(PROFILE_COMMENT));
}

/* The writers take the place to write at, where there must be room, and return the next. */

static ALWAYS_INLINE char *wire_put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

/* A field that is left out when it is 0. */
static ALWAYS_INLINE char *wire_put_field(char *at, unsigned number, uint64_t value)
{
	return value ? wire_put_varint(wire_put_varint(at, VARINT_TAG(number)), value) : at;
}

/* Starts a field whose length is not yet known, and leaves one byte for that. */
static ALWAYS_INLINE char *wire_begin(char *at, unsigned number)
{
	return wire_put_varint(at, BYTES_TAG(number)) + 1;
}

/* Ends the field that wire_begin started at `content`, which moves up if its length needs room. */
static ALWAYS_INLINE char *wire_end(char *content, char *end)
{
	size_t size = end - content, extra = 0;
	if (unlikely(size >= 0x80)) {
		extra = (63 - __builtin_clzll(size)) / 7;
		memmove(content + extra, content, size);
	}
	wire_put_varint(content - 1, size);
	return end + extra;
}
