/* Reading a file or a pipe as a stream. gzip, zstd, UTF-16 and a byte order mark are recognised by
 * content and taken off. */
#pragma once

#include "base/buffer.h"

struct input;

/* "-" is standard input. Errors from an input do not name the file. */
MUST_CHECK struct cprof_error *input_open(const char *path, struct input **ret);
/* The bytes must outlive the input. */
MUST_CHECK struct cprof_error *input_open_memory(struct span bytes, struct input **ret);
/* Accepts NULL. */
void input_close(struct input *in);

static inline void input_cleanup(struct input **in)
{
	input_close(*in);
}
#define AUTO_INPUT CLEANUP(input_cleanup)

#define INPUT_ALL SIZE_MAX

/* Shows the unread bytes: at least `want` of them, unless the input ends sooner, and often more.
 * They stay valid until the next input_peek or input_lines. Wanting more than LIMIT_HELD_BYTES of
 * an input that has them is an error. */
MUST_CHECK struct cprof_error *input_peek(struct input *in, size_t want, struct span *ret);

/* Consumes bytes that the last peek showed. */
void input_skip(struct input *in, size_t size);

/* Appends the bytes from an offset, which has not been consumed, to the end, and consumes nothing.
 * Unless the input is a plain file, all that is unread has to fit in memory. */
MUST_CHECK struct cprof_error *input_copy_from(struct input *in, uint64_t offset,
                                               struct buffer *out);

/* The number of bytes consumed. */
uint64_t input_offset(const struct input *in);

/* Whether offsets count bytes that were unpacked, and so are not places in the file. False once
 * unpacking itself has failed, since that error gives a place in the file. */
bool input_is_unpacked(const struct input *in);

/* The error for data that passes limit_expansion_passed. */
MAKES_ERROR struct cprof_error *input_expands_too_far(void);

/* Consumes and returns some whole lines, each with its LF, except perhaps the input's last. Empty
 * at the end. `line` is the number of the next line, for the error about one that is too long. */
MUST_CHECK struct cprof_error *input_lines(struct input *in, uint64_t line, struct span *ret);

/* Reads text a line at a time. Start with only `in` set. */
struct line_reader {
	struct input *in;
	struct span block; /* read, and not yet handed out */
	uint64_t number;   /* of the line last handed out */
	struct cprof_error
	    *err; /* why lines_next gave false, unless the input ended; the caller's to take */
};

/* The next line without its LF or CRLF, valid until the next call. */
static inline bool lines_next(struct line_reader *lines, struct span *ret)
{
	if (unlikely(!lines->block.size) &&
	    ((lines->err = input_lines(lines->in, lines->number + 1, &lines->block)) ||
	     !lines->block.size))
		return false;
	if (!span_split(&lines->block, '\n', ret))
		return false;
	if (ret->size && ret->data[ret->size - 1] == '\r')
		ret->size--;
	lines->number++;
	return true;
}
