#include "codec/stream.h"

#include "codec/codec.h"
#include "codec/cprof.h"
#include "codec/pprof/encode.h"
#include "io/gzip_join.h"
#include "io/output.h"

#include <errno.h>

struct byte_range {
	uint64_t start, end;
};

/* Samples go in frames of their own. Ids never change, so a rewrite encodes the tables again and
 * copies those frames as they are. */
struct stream {
	struct cprof_profile *profile;
	enum packing packing;
	struct output out;
	struct written written;
	VEC(struct byte_range) sample_frames;
};

static bool is_cprof(const struct stream *stream)
{
	return stream->packing == PACK_ZSTD;
}

static void stream_cleanup(struct stream **stream)
{
	stream_destroy(*stream);
}

struct cprof_error *stream_open(const char *path, struct cprof_profile *profile,
                                struct stream **ret)
{
	CLEANUP(stream_cleanup) struct stream *stream = calloc(1, sizeof(*stream));
	TRY_ALLOC(stream);
	stream->profile = profile;
	stream->packing =
	    path && codec_by_extension(path) == &codec_pprof ? pprof_packing(path) : PACK_ZSTD;
	TRY(output_open(&stream->out, path));
	TRY(codec_check_terminal(&codec_cprof, &stream->out));
	if (is_cprof(stream))
		container_put_opening(&stream->out.buffer, true);
	*ret = TAKE(stream);
	return NULL;
}

/* One thread, so as to take no CPU from the program that is being recorded. */
static struct cprof_error *encode(struct stream *stream, unsigned parts)
{
	return encode_profile(stream->profile,
	                      &(struct encode_options){parts, &stream->written, stream->packing, 1},
	                      &stream->out.buffer);
}

struct cprof_error *stream_flush(struct stream *stream)
{
	TRY(encode(stream, ENCODE_TABLES));
	TRY(written_update(&stream->written, stream->profile));
	uint64_t start = buffer_offset(&stream->out.buffer);
	TRY(encode(stream, ENCODE_SAMPLES));
	if (stream->profile->samples.len && stream_can_rewrite(stream))
		TRY_ALLOC(vec_push(&stream->sample_frames,
		                   (struct byte_range){start, buffer_offset(&stream->out.buffer)}));
	profile_clear_samples(stream->profile);
	return output_publish(&stream->out);
}

static struct cprof_error *copy_range(const struct output *from, struct byte_range range,
                                      struct buffer *to)
{
	enum { COPY_SIZE = 32 << 10 };
	for (char *room; range.start < range.end && (room = buffer_room(to, COPY_SIZE));) {
		ssize_t got = TEMP_FAILURE_RETRY(
		    pread(from->fd, room, MIN(range.end - range.start, COPY_SIZE), (off_t)range.start));
		if (got <= 0)
			return error_add_path(error_os(got ? errno : ENODATA, "cannot read back"), from->name);
		to->len += got;
		range.start += got;
	}
	return NULL;
}

static struct cprof_error *close_file(const struct stream *stream, struct output *out)
{
	if (is_cprof(stream))
		container_put_closing(&out->buffer, buffer_offset(&out->buffer));
	return output_commit(out);
}

static struct cprof_error *rewrite_file(struct stream *stream)
{
	AUTO_OUTPUT struct output out = {0};
	TRY(output_open(&out, stream->out.name));
	if (is_cprof(stream))
		container_put_opening(&out.buffer, false);
	TRY(encode_profile(
	    stream->profile,
	    &(struct encode_options){ENCODE_TABLES, &(struct written){0}, stream->packing},
	    &out.buffer));
	vec_each (range, &stream->sample_frames)
		TRY(copy_range(&stream->out, *range, &out.buffer));
	TRY(close_file(stream, &out));
	return stream->packing == PACK_GZIP ? gzip_join_members(stream->out.name) : NULL;
}

struct cprof_error *stream_finish(struct stream *stream, bool rewrite)
{
	TRY(stream_flush(stream));
	return rewrite && stream_can_rewrite(stream) ? rewrite_file(stream)
	                                             : close_file(stream, &stream->out);
}

bool stream_can_rewrite(const struct stream *stream)
{
	return stream->out.target;
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	output_deinit(&stream->out);
	vec_free(&stream->written.processes);
	vec_free(&stream->sample_frames);
	free(stream);
}
