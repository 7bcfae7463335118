/* The limits on input. docs/limits.md states them for users. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bytes of one input that are held in memory at once. */
#define LIMIT_HELD_BYTES (UINT64_C(1) << 30)
/* Past LIMIT_HELD_BYTES, a streamed input may be this many times its compressed size. */
#define LIMIT_EXPANSION 500
/* Layers of gzip, zstd and UTF-16 around one input. */
#define LIMIT_WRAPPERS 4
#define LIMIT_LINE_BYTES (UINT64_C(64) << 20)
#define LIMIT_STACK_DEPTH 1000000
/* A call tree in JSON takes two levels for each frame. */
#define LIMIT_JSON_NESTING (2 * LIMIT_STACK_DEPTH + 16)
/* Frames that a call tree or a list of events may expand to as stacks. */
#define LIMIT_EXPANDED_FRAMES (UINT64_C(1) << 27)
#define LIMIT_VALUE_TYPES 1024

/* Whether this many bytes are too many to come out of so few. */
static inline bool limit_expansion_passed(uint64_t unpacked, uint64_t packed)
{
	return unpacked > LIMIT_HELD_BYTES && unpacked / LIMIT_EXPANSION > packed;
}
