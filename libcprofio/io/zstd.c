/* Unwraps zstd. */
#include "io/wrapper.h"

#include <zstd.h>
#include <zstd_errors.h>

struct zstd {
	ZSTD_DCtx *context;
	bool in_frame;
};

/* A frame, or the skippable frame that pzstd starts with. A .cprof starts with another one, and
 * is left to its codec. */
static bool probe(struct span head)
{
	return span_starts(head, SPAN("\x28\xb5\x2f\xfd")) ||
	       span_starts(head, SPAN("\x50\x2a\x4d\x18"));
}

static void destroy(void *state)
{
	struct zstd *zstd = state;
	ZSTD_freeDCtx(zstd->context);
	free(zstd);
}

static struct cprof_error *fill(struct input *in, UNUSED size_t want)
{
	TRY_ALLOC(in->state || (in->state = calloc(1, sizeof(struct zstd))));
	struct zstd *zstd = in->state;
	TRY_ALLOC(zstd->context || (zstd->context = ZSTD_createDCtx()));
	struct span packed;
	TRY(input_peek(in->source, 1, &packed));
	if ((in->ended = !packed.size && !zstd->in_frame))
		return NULL;

	ZSTD_inBuffer from = {packed.data, packed.size, 0};
	ZSTD_outBuffer to = {buffer_room(&in->bytes, INPUT_CHUNK), INPUT_CHUNK, 0};
	TRY_ALLOC(to.dst);
	size_t result = ZSTD_decompressStream(zstd->context, &to, &from);
	input_skip(in->source, from.pos);
	in->bytes.len += to.pos;
	zstd->in_frame = result;
	TRY_ALLOC(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
	if (ZSTD_isError(result))
		return error_at_byte(input_offset(in->source), "the zstd data is damaged: %s",
		                     ZSTD_getErrorName(result));
	if (zstd->in_frame && !packed.size && !to.pos)
		return error_at_byte(input_offset(in->source), "the zstd data is cut short");
	return NULL;
}

const struct wrapper wrapper_zstd = {probe, fill, destroy};
