/* Unwraps gzip. libdeflate is three times as fast as zlib, but needs a whole member and room for
 * all of its content. So it gets the members that fit, and zlib streams the others and locates
 * any damage. */
#include "base/cursor.h"
#include "base/limits.h"
#include "io/wrapper.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

/* The most that is held for libdeflate when the reader only streams. */
enum { WHOLE_PACKED = 4 << 20, WHOLE_UNPACKED = 16 << 20 };
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, DEFLATE_MAX_RATIO = 1032, USUAL_RATIO = 4 };

struct gzip {
	struct libdeflate_decompressor *whole;
	z_stream stream;
	bool streaming; /* zlib is inside a member */
	bool restarted;
	size_t used; /* bytes that zlib has read, and the source has not yet skipped */
};

static bool probe(struct span head)
{
	return span_starts(head, SPAN("\x1f\x8b"));
}

static void destroy(void *state)
{
	struct gzip *gzip = state;
	libdeflate_free_decompressor(gzip->whole);
	inflateEnd(&gzip->stream);
	free(gzip);
}

/* Unpacks the member that `packed` starts with, if it fits in `most` bytes and is sound. */
static struct cprof_error *unpack_whole(struct input *in, struct span packed, size_t most,
                                        bool *ret)
{
	struct gzip *gzip = in->state;
	TRY_ALLOC(gzip->whole || (gzip->whole = libdeflate_alloc_decompressor()));
	/* A file ends with the size of its last member, which is usually its only one. */
	struct cursor tail = cursor_over(span_from(packed, packed.size - MIN(packed.size, 4)));
	size_t stated = cursor_u32(&tail);
	if (!in->source->ended || stated / DEFLATE_MAX_RATIO > packed.size)
		stated = 0;
	*ret = false;
	size_t size = stated > packed.size ? stated : USUAL_RATIO * MIN(packed.size, WHOLE_PACKED / 4);
	for (; size <= most; size *= 2) {
		char *room = buffer_room(&in->bytes, size);
		TRY_ALLOC(room);
		size_t used, made;
		enum libdeflate_result result = libdeflate_gzip_decompress_ex(
		    gzip->whole, packed.data, packed.size, room, size, &used, &made);
		if ((*ret = result == LIBDEFLATE_SUCCESS)) {
			input_skip(in->source, used);
			in->bytes.len += made;
		}
		if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
			break;
	}
	return NULL;
}

static struct cprof_error *unpack_some(struct input *in)
{
	struct gzip *gzip = in->state;
	z_stream *stream = &gzip->stream;
	struct span packed;
	TRY(input_peek(in->source, 1, &packed));
	char *room = buffer_room(&in->bytes, INPUT_CHUNK);
	TRY_ALLOC(room);
	stream->next_in = (const Bytef *)packed.data + gzip->used;
	stream->avail_in = MIN(packed.size - gzip->used, UINT32_MAX);
	stream->next_out = (Bytef *)room;
	stream->avail_out = INPUT_CHUNK;
	int result = inflate(stream, Z_NO_FLUSH);
	in->bytes.len += INPUT_CHUNK - stream->avail_out;
	gzip->used = (const char *)stream->next_in - packed.data;

	uint64_t position = input_offset(in->source) + gzip->used;
	TRY_ALLOC(result != Z_MEM_ERROR);
	if (result == Z_BUF_ERROR)
		return error_at_byte(position, "the gzip data is cut short");
	if (result != Z_OK && result != Z_STREAM_END)
		return error_at_byte(position, "the gzip data is damaged: %s",
		                     stream->msg ? stream->msg : zError(result));
	gzip->streaming = result == Z_OK;
	if (!gzip->streaming || gzip->used == packed.size) {
		input_skip(in->source, gzip->used);
		gzip->used = 0;
	}
	return NULL;
}

static struct cprof_error *start_member(struct input *in, size_t want)
{
	struct gzip *gzip = in->state;
	struct span packed;
	TRY(input_peek(in->source, 2, &packed));
	if ((in->ended = !packed.size))
		return NULL;
	if (!probe(packed))
		return error_at_byte(input_offset(in->source), "stray bytes follow the gzip data");
	bool all = want == INPUT_ALL, unpacked;
	if (all || packed.size < WHOLE_PACKED / 2)
		TRY(input_peek(in->source, all ? INPUT_ALL : WHOLE_PACKED, &packed));
	TRY(unpack_whole(in, packed, all ? (LIMIT_HELD_BYTES - in->bytes.len) / 2 : WHOLE_UNPACKED,
	                 &unpacked));
	if (unpacked)
		return NULL;
	TRY_ALLOC((gzip->stream.state ? inflateReset(&gzip->stream)
	                              : inflateInit2(&gzip->stream, GZIP_WINDOW_BITS)) == Z_OK);
	gzip->streaming = true;
	return unpack_some(in);
}

static struct cprof_error *fill(struct input *in, size_t want)
{
	TRY_ALLOC(in->state || (in->state = calloc(1, sizeof(struct gzip))));
	struct gzip *gzip = in->state;
	/* A reader that has looked at the start and now wants everything is served faster afresh. */
	if (gzip->streaming && want == INPUT_ALL && !gzip->restarted && !in->offset &&
	    !input_offset(in->source)) {
		gzip->streaming = false;
		gzip->restarted = true;
		in->bytes.len = gzip->used = 0;
	}
	return gzip->streaming ? unpack_some(in) : start_member(in, want);
}

const struct wrapper wrapper_gzip = {probe, fill, destroy};
