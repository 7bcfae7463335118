/* The inside of an input, for the layers that unwrap one input into another. */
#pragma once

#include "base/buffer.h"
#include "io/input.h"

struct input {
	struct buffer bytes;
	size_t start; /* of the unread bytes */
	uint64_t offset;
	bool ended;  /* nothing follows `bytes` */
	bool failed; /* a fill gave an error */

	const struct wrapper *wrapper; /* NULL for a file or memory */
	struct input *source;
	void *state;

	int fd; /* -1 unless this is a file */
	bool owns_fd;
	uint64_t file_size; /* 0 if unknown */
};

/* What a fill asks for when it streams. */
enum { INPUT_CHUNK = 128 << 10 };

struct wrapper {
	bool (*probe)(struct span head);
	/* Adds some bytes or sets `ended`, or at least consumes some of the source. `state` starts as
	 * NULL. `want` is that of the peek. */
	struct cprof_error *(*fill)(struct input *in, size_t want);
	void (*destroy)(void *state);
};

extern const struct wrapper wrapper_gzip, wrapper_zstd, wrapper_utf16;
