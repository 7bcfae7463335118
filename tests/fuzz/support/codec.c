/* The fuzz target of the codec that the program is named after. The input is read in that format
 * or, if it is only written, in whichever it is found to have. What is then written must read back
 * with the same total. */
#include "codec/codec.h"
#include "model/value.h"

#include <errno.h>
#include <stdio.h>

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "%s\n", what);
	abort();
}

/* Bad input is no fault. */
static bool succeeded(struct cprof_error *err)
{
	cprof_error_destroy(err);
	return !err;
}

static struct cprof_error *read_bytes(const struct codec *codec, struct span bytes,
                                      struct cprof_profile *profile)
{
	AUTO_INPUT struct input *in = NULL;
	TRY(input_open_memory(bytes, &in));
	return codec_read(in, &(struct read_options){.codec = codec, .no_symbolize = true, .jobs = 1},
	                  profile);
}

/* False where a format may round the total or leave out part of it. */
static bool plain_total(const struct cprof_profile *profile, int64_t *ret)
{
	size_t type = value_default(profile);
	vec_each (value, &profile->values)
		if (*value < 0)
			return false;
	return type != NO_TYPE && !value_decimals(profile, type) &&
	       succeeded(value_total(profile, type, ret));
}

static void write_and_read(const struct codec *codec, const struct cprof_profile *profile)
{
	AUTO_BUFFER struct buffer out = {0};
	if (!succeeded(codec->write(profile, &(struct write_options){.jobs = 1}, &out)) || !codec->read)
		return;
	/* With no escapes, a name at the start of a line may read back as a remark. */
	if (codec == &codec_collapsed)
		return;
	AUTO_PROFILE struct cprof_profile *again = profile_create();
	struct cprof_error *err = read_bytes(codec, buffer_span(&out), again);
	require(!err || err->code == CPROF_ERR_LIMIT, err ? err->message : "");
	int64_t before, after;
	if (succeeded(err) && plain_total(profile, &before) && plain_total(again, &after))
		require(before == after, "the total changed");
}

static const struct codec *own_codec(void)
{
	for (const struct codec *const *codec = codecs; *codec; codec++)
		if (!strcmp((*codec)->name, program_invocation_short_name))
			return *codec;
	require(false, "run this program under the name of a format");
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct codec *codec = own_codec();
	struct span bytes = {(const char *)data, size};
	if (codec->probe && size)
		codec->probe(span_head(bytes, PROBE_BYTES));
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	profile->keep_times = size % 2;
	if (succeeded(read_bytes(codec->read ? codec : NULL, bytes, profile)))
		write_and_read(codec->write ? codec : &codec_cprof, profile);
	return 0;
}
