#include "codec/cprof.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "codec/codec.h"
#include "codec/pprof/decode.h"
#include "codec/pprof/encode.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Each of the two is a skippable zstd frame: a magic number, a length, and that many bytes. */
#define OPENING_MAGIC "\x5c\x2a\x4d\x18"
#define OPENING                \
	OPENING_MAGIC "\x10\0\0\0" \
	              "cprof\r\n\0"
#define CLOSING        \
	"\x5d\x2a\x4d\x18" \
	"\x08\0\0\0"
enum { OPENING_SIZE = 24, CLOSING_SIZE = 16, CRC_SIZE = 4 };
enum { FORMAT_VERSION = 1, FLAG_LIVE = 1 };
/* In the byte after a zstd frame's magic number. */
enum { DESCRIPTOR_CHECKSUM = 4 };

static void put_number(struct buffer *out, uint64_t value, size_t size)
{
	value = htole64(value);
	buffer_put(out, (struct span){(const char *)&value, size});
}

void container_put_opening(struct buffer *out, bool live)
{
	const char *start = buffer_room(out, OPENING_SIZE);
	if (!start)
		return;
	buffer_put(out, SPAN(OPENING));
	put_number(out, FORMAT_VERSION, 2);
	put_number(out, live ? FLAG_LIVE : 0, 2);
	put_number(out, libdeflate_crc32(0, start, OPENING_SIZE - CRC_SIZE), CRC_SIZE);
}

void container_put_closing(struct buffer *out, uint64_t offset)
{
	buffer_put(out, SPAN(CLOSING));
	put_number(out, offset, 8);
}

static bool probe(struct span head)
{
	return span_starts(head, SPAN(OPENING_MAGIC));
}

struct reader {
	struct input *in;
	bool live;
	ZSTD_DCtx *zstd;
	struct buffer content;
	uint64_t unpacked;
	struct decoder decoder;
};

static void reader_deinit(struct reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	buffer_deinit(&reader->content);
	decoder_deinit(&reader->decoder);
}

static struct cprof_error *read_opening(struct reader *reader)
{
	struct span bytes;
	TRY(input_peek(reader->in, OPENING_SIZE, &bytes));
	if (!probe(bytes))
		return error_at_byte(0, "not a .cprof file");
	struct cursor cur = cursor_over(bytes);
	cursor_bytes(&cur, SPAN(OPENING).size);
	unsigned version = cursor_u16(&cur), flags = cursor_u16(&cur), crc = cursor_u32(&cur);
	if (cur.failed)
		return error_at_byte(bytes.size, "the file is cut short");
	if (!span_starts(bytes, SPAN(OPENING)) ||
	    crc != libdeflate_crc32(0, bytes.data, OPENING_SIZE - CRC_SIZE))
		return error_at_byte(0, "the header is damaged");
	if (version > FORMAT_VERSION)
		return error_new(
		    CPROF_ERR_INCOMPATIBLE,
		    "format version %u is newer than this cprof, which reads up to %d; upgrade cprof",
		    version, FORMAT_VERSION);
	reader->live = flags & FLAG_LIVE;
	input_skip(reader->in, OPENING_SIZE);
	return NULL;
}

static struct cprof_error *read_closing(struct reader *reader, struct span bytes)
{
	uint64_t offset = input_offset(reader->in);
	struct cursor cur = cursor_over(span_from(bytes, SPAN(CLOSING).size));
	if (cursor_u64(&cur) != offset || !reader->unpacked)
		return error_at_byte(offset, "the closing frame is damaged, or frames are missing");
	if (cursor_left(&cur))
		return error_at_byte(offset + CLOSING_SIZE, "stray bytes follow the profile; if this is "
		                                            "two joined with cat, pass them as two inputs");
	return NULL;
}

static struct cprof_error *read_cut(struct reader *reader, size_t left)
{
	uint64_t offset = input_offset(reader->in);
	if (!reader->live || !reader->unpacked)
		return error_at_byte(offset + left, "the file is cut short");
	profile_warn(reader->decoder.profile,
	             "the recording is unfinished; it was read up to byte %" PRIu64, offset);
	return NULL;
}

/* Shows the next frame, or gives an empty span if the input ends inside it. */
static struct cprof_error *peek_frame(struct reader *reader, struct span *bytes, struct span *ret)
{
	for (size_t tried = 0; bytes->size > tried;) {
		size_t size = ZSTD_findFrameCompressedSize(bytes->data, bytes->size);
		if (!ZSTD_isError(size)) {
			*ret = span_head(*bytes, size);
			return NULL;
		}
		if (ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong)
			return error_at_byte(input_offset(reader->in), "a frame is damaged: %s",
			                     ZSTD_getErrorName(size));
		tried = bytes->size;
		TRY(input_peek(reader->in, 2 * tried, bytes));
	}
	*ret = (struct span){0};
	return NULL;
}

static struct cprof_error *read_frame(struct reader *reader, struct span frame)
{
	uint64_t offset = input_offset(reader->in);
	/* The codes for an unknown or a bad size are past the limit too. */
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
	struct cursor cur = cursor_over(frame);
	if (cursor_u32(&cur) != ZSTD_MAGICNUMBER || !(cursor_u8(&cur) & DESCRIPTOR_CHECKSUM) ||
	    size > LIMIT_HELD_BYTES)
		return error_at_byte(offset,
		                     "a frame is damaged: it has no checksum, or no size within the limit");
	if (limit_expansion_passed(reader->unpacked += size, offset + frame.size))
		return input_expands_too_far();
	char *content = buffer_room(&reader->content, size);
	TRY_ALLOC(content);
	size_t result = ZSTD_decompressDCtx(reader->zstd, content, size, frame.data, frame.size);
	if (ZSTD_isError(result))
		return error_at_byte(offset, "a frame is damaged: %s", ZSTD_getErrorName(result));
	input_skip(reader->in, frame.size);
	return error_wrap(decoder_feed(&reader->decoder, (struct span){content, result}),
	                  "the frame at byte %" PRIu64, offset);
}

static struct cprof_error *read_cprof(struct input *in, const struct read_options *options,
                                      struct cprof_profile *profile)
{
	CLEANUP(reader_deinit)
	struct reader reader = {in, .zstd = ZSTD_createDCtx(),
	                        .decoder = {profile, options->for_merge}};
	TRY_ALLOC(reader.zstd);
	TRY(read_opening(&reader));
	for (;;) {
		struct span bytes, frame = {0};
		TRY(input_peek(in, CLOSING_SIZE + 1, &bytes));
		if (bytes.size >= CLOSING_SIZE && span_starts(bytes, SPAN(CLOSING)))
			return read_closing(&reader, bytes);
		TRY(peek_frame(&reader, &bytes, &frame));
		if (!frame.size)
			return read_cut(&reader, bytes.size);
		TRY(read_frame(&reader, frame));
	}
}

static struct cprof_error *write_cprof(const struct cprof_profile *profile,
                                       const struct write_options *options, struct buffer *out)
{
	uint64_t start = buffer_offset(out);
	container_put_opening(out, false);
	struct encode_options encode = {ENCODE_TABLES | ENCODE_SAMPLES, &(struct written){0}, PACK_ZSTD,
	                                options->jobs};
	TRY(encode_profile(profile, &encode, out));
	container_put_closing(out, buffer_offset(out) - start);
	return NULL;
}

const struct codec codec_cprof = {
    .name = "cprof",
    .extensions = {".cprof"},
    .binary = true,
    .holds = HOLDS_EVERYTHING,
    .probe = probe,
    .read = read_cprof,
    .write = write_cprof,
};
