/* pprof's protobuf. */
#include "codec/codec.h"
#include "codec/pprof/decode.h"
#include "codec/pprof/encode.h"
#include "codec/pprof/wire.h"

/* A few leading fields fit the schema. Text can do that too, but has neither the NUL of the empty
 * string's length nor the backspace that starts every entry. */
static bool probe(struct span head)
{
	enum { FIELDS = 4 };
	bool known = false;
	struct cursor cur = cursor_over(head);
	for (int i = 0; i < FIELDS && cursor_left(&cur); i++) {
		uint64_t tag = cursor_varint(&cur);
		if (!cur.failed && tag >> 3 <= PROFILE_LAST_FIELD && !wire_is_profile_tag(tag))
			return false;
		known |= wire_is_profile_tag(tag);
		wire_skip(&cur, tag, 0);
	}
	struct span start = span_head(head, cur.failed ? 3 : head.size);
	return known &&
	       (memchr(start.data, '\0', start.size) || memchr(start.data, VARINT_TAG(1), start.size));
}

static struct cprof_error *read_pprof(struct input *in, const struct read_options *options,
                                      struct cprof_profile *profile)
{
	struct span message;
	TRY(input_peek(in, INPUT_ALL, &message));
	CLEANUP(decoder_deinit) struct decoder decoder = {profile, options->for_merge};
	return decoder_feed(&decoder, message);
}

enum packing pprof_packing(const char *path)
{
	return path && span_ends(span_of(path), SPAN(".pb")) ? PACK_NONE : PACK_GZIP;
}

static struct cprof_error *write_pprof(const struct cprof_profile *profile,
                                       const struct write_options *options, struct buffer *out)
{
	struct encode_options encode = {ENCODE_TABLES | ENCODE_SAMPLES, &(struct written){0}, PACK_NONE,
	                                options->jobs};
	if (!pprof_packing(options->path))
		return encode_profile(profile, &encode, out);
	/* One gzip member, because some viewers stop after the first without a word. */
	AUTO_BUFFER struct buffer plain = {0};
	CLEANUP(packer_deinit) struct packer packer = {0};
	TRY(encode_profile(profile, &encode, &plain));
	pack(&packer, PACK_GZIP, buffer_span(&plain), out);
	return buffer_error(&plain);
}

const struct codec codec_pprof = {
    .name = "pprof",
    .extensions = {".pb.gz", ".pprof", ".prof", ".pgo", ".pb"},
    .binary = true,
    .holds = HOLDS_EVERYTHING,
    .probe = probe,
    .read = read_pprof,
    .write = write_pprof,
};
