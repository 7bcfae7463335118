/* Reading and writing profiles in memory. */
#pragma once

#include "codec/codec.h"
#include "support/check.h"

/* Reads into a new profile that keeps sample times. *ret is set also on failure. */
static inline struct cprof_error *read_bytes(struct span bytes, struct cprof_profile **ret)
{
	TRY_ALLOC(*ret = profile_create());
	(*ret)->keep_times = true;
	AUTO_INPUT struct input *in = NULL;
	TRY(input_open_memory(bytes, &in));
	return codec_read(in, &(struct read_options){.no_symbolize = true, .jobs = 1}, *ret);
}

/* Replaces the buffer's content with the profile, in the format of the path's extension. */
static inline struct span write_bytes(const struct cprof_profile *profile, const char *path,
                                      struct buffer *out)
{
	out->len = 0;
	assert_ok(
	    codec_by_extension(path)->write(profile, &(struct write_options){path, .jobs = 1}, out));
	return buffer_span(out);
}
