#include "io/input.h"

#include "base/limits.h"
#include "io/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

static const struct wrapper *const wrappers[] = {&wrapper_gzip, &wrapper_zstd, &wrapper_utf16};

#define UTF8_MARK "\xef\xbb\xbf"
enum { MAGIC_BYTES = 4, PIPE_BYTES = 1 << 20 };

static struct input *create(void)
{
	struct input *in = calloc(1, sizeof(*in));
	if (in)
		in->fd = -1;
	return in;
}

void input_close(struct input *in)
{
	for (struct input *source; in; in = source) {
		source = in->source;
		if (in->state)
			in->wrapper->destroy(in->state);
		if (in->owns_fd)
			close(in->fd);
		if (in->bytes.cap) /* otherwise they are the caller's */
			buffer_deinit(&in->bytes);
		free(in);
	}
}

/* Puts layers on *in until its content is not wrapped. */
static struct cprof_error *unwrap(struct input **in)
{
	for (int depth = 0;; depth++) {
		struct span head;
		TRY(input_peek(*in, MAGIC_BYTES, &head));
		size_t i = 0;
		while (i < COUNT_OF(wrappers) && !wrappers[i]->probe(head))
			i++;
		if (i == COUNT_OF(wrappers)) {
			input_skip(*in, span_starts(head, SPAN(UTF8_MARK)) ? strlen(UTF8_MARK) : 0);
			return NULL;
		}
		if (depth == LIMIT_WRAPPERS)
			return error_new(CPROF_ERR_LIMIT, "compressed more than the limit of %d times over",
			                 LIMIT_WRAPPERS);
		struct input *layer = create();
		TRY_ALLOC(layer);
		layer->wrapper = wrappers[i];
		layer->source = *in;
		*in = layer;
	}
}

struct cprof_error *input_open(const char *path, struct input **ret)
{
	AUTO_INPUT struct input *in = create();
	TRY_ALLOC(in);
	bool standard = !strcmp(path, "-");
	in->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	in->owns_fd = !standard && in->fd >= 0;
	struct stat status;
	if (in->fd < 0 || fstat(in->fd, &status))
		return error_os(errno, "cannot open");
	if (S_ISREG(status.st_mode))
		in->file_size = status.st_size;
	else if (S_ISFIFO(status.st_mode))
		fcntl(in->fd, F_SETPIPE_SZ,
		      PIPE_BYTES); /* lets the writer run ahead; a refusal costs only speed */
	TRY(unwrap(&in));
	*ret = TAKE(in);
	return NULL;
}

struct cprof_error *input_open_memory(struct span bytes, struct input **ret)
{
	AUTO_INPUT struct input *in = create();
	TRY_ALLOC(in);
	in->bytes = (struct buffer){.data = (char *)bytes.data, .len = bytes.size};
	in->ended = true;
	TRY(unwrap(&in));
	*ret = TAKE(in);
	return NULL;
}

static struct cprof_error *too_large(void)
{
	return error_new(CPROF_ERR_LIMIT,
	                 "larger than the limit of %" PRIu64 " MiB for data that is read whole",
	                 LIMIT_HELD_BYTES >> 20);
}

struct cprof_error *input_expands_too_far(void)
{
	return error_new(CPROF_ERR_LIMIT,
	                 "expands past the limit of %" PRIu64
	                 " MiB and %d times its size; if that is intended, decompress it into a pipe",
	                 LIMIT_HELD_BYTES >> 20, LIMIT_EXPANSION);
}

static struct cprof_error *fill_from_file(struct input *in, size_t want)
{
	uint64_t position = in->offset + in->bytes.len;
	size_t size = INPUT_CHUNK;
	if (in->file_size && in->file_size >= position) {
		if (want == INPUT_ALL && in->file_size - in->offset > LIMIT_HELD_BYTES)
			return too_large();
		size = MIN(in->file_size - position, MAX(want, INPUT_CHUNK));
	}
	/* The byte that buffer_room adds is enough to see the end of a file. */
	char *room = buffer_room(&in->bytes, size);
	TRY_ALLOC(room);
	ssize_t got = TEMP_FAILURE_RETRY(read(in->fd, room, MAX(size, 1)));
	if (got < 0)
		return error_add_place(error_os(errno, "cannot read"), ERROR_AT_BYTE, position);
	in->bytes.len += got;
	in->ended = !got;
	return NULL;
}

static struct cprof_error *fill(struct input *in, size_t want)
{
	if (in->start) {
		in->bytes.len -= in->start;
		memmove(in->bytes.data, in->bytes.data + in->start, in->bytes.len);
		in->start = 0;
	}
	/* Stopping short of the limit keeps the buffer from doubling past it. */
	if (in->bytes.len > LIMIT_HELD_BYTES - 2 * INPUT_CHUNK)
		return too_large();
	if (!in->wrapper)
		return fill_from_file(in, want);
	const struct input *file = in;
	while (file->source)
		file = file->source;
	if (limit_expansion_passed(in->offset + in->bytes.len,
	                           file->offset + file->bytes.len - file->start))
		return input_expands_too_far();
	return in->wrapper->fill(in, want);
}

struct cprof_error *input_peek(struct input *in, size_t want, struct span *ret)
{
	while (in->bytes.len - in->start < want && !in->ended) {
		struct cprof_error *err = fill(in, want);
		if ((in->failed = err))
			return err;
	}
	*ret = span_from(buffer_span(&in->bytes), in->start);
	return NULL;
}

struct cprof_error *input_copy_from(struct input *in, uint64_t offset, struct buffer *out)
{
	uint64_t ahead = offset - in->offset;
	if (!in->file_size) {
		struct span rest;
		TRY(input_peek(in, INPUT_ALL, &rest));
		buffer_put(out, span_from(rest, MIN(ahead, rest.size)));
		return buffer_error(out);
	}
	/* Standard input need not have been at the start of its file. */
	uint64_t position = lseek(in->fd, 0, SEEK_CUR) - (in->bytes.len - in->start) + ahead;
	while (position < in->file_size) {
		if (in->file_size - position > LIMIT_HELD_BYTES)
			return too_large();
		char *room = buffer_room(out, in->file_size - position);
		TRY_ALLOC(room);
		ssize_t got =
		    TEMP_FAILURE_RETRY(pread(in->fd, room, in->file_size - position, (off_t)position));
		if (got <= 0)
			return error_add_place(error_os(got ? errno : ENODATA, "cannot read"), ERROR_AT_BYTE,
			                       offset);
		out->len += got;
		position += got;
	}
	return NULL;
}

void input_skip(struct input *in, size_t size)
{
	in->start += size;
	in->offset += size;
}

uint64_t input_offset(const struct input *in)
{
	return in->offset;
}

bool input_is_unpacked(const struct input *in)
{
	return in->wrapper && !in->failed;
}

struct cprof_error *input_lines(struct input *in, uint64_t line, struct span *ret)
{
	for (size_t searched = 0;; searched = ret->size) {
		if (searched > LIMIT_LINE_BYTES)
			return error_add_place(error_new(CPROF_ERR_LIMIT,
			                                 "longer than the limit of %" PRIu64 " MiB",
			                                 LIMIT_LINE_BYTES >> 20),
			                       ERROR_AT_LINE, line);
		TRY(input_peek(in, searched + 1, ret));
		const char *newline = memrchr(ret->data + searched, '\n', ret->size - searched);
		if (newline)
			ret->size = newline + 1 - ret->data;
		if (line == 1 && ret->size == searched && span_find(span_trim_end(*ret), SPAN("\r")))
			return error_at_line(1, "lines end in CR alone; convert them with tr '\\r' '\\n'");
		if (newline || ret->size == searched) {
			input_skip(in, ret->size);
			return NULL;
		}
	}
}
