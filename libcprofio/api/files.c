/* The calls of <cprof/io.h> that read and write files. */
#include <cprof/io.h>

#include "codec/stream.h"
#include "transform/drop_frames.h"
#include "transform/load.h"
#include "transform/resolve.h"

static void inputs_cleanup(struct load_options *options)
{
	vec_free(&options->inputs);
}

struct cprof_error *cprof_load(const char *const *paths, size_t count,
                               const struct cprof_load_options *options, struct cprof_profile **ret)
{
	struct cprof_load_options given = {0};
	if (options && !options->size)
		return error_new(CPROF_ERR_USAGE, "cprof_load_options.size is not set");
	if (options)
		memcpy(&given, options, MIN(options->size, sizeof(given)));
	CLEANUP(inputs_cleanup)
	struct load_options load = {
	    .read = {.no_symbolize = given.no_symbolize, .jobs = given.jobs},
	    .merge.value = given.value,
	    .always_merge = given.value,
	    .keep_times = given.keep_times,
	};
	if (given.format)
		TRY(codec_by_name(given.format, false, &load.read.codec));
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vec_push(&load.inputs, (struct load_input){paths[i]}));
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	TRY(load_profile(&load, &profile));
	TRY(resolve_names(profile, &load.read, DEMANGLE_DEFAULT));
	TRY(drop_frames_apply(profile));
	*ret = TAKE(profile);
	return NULL;
}

struct cprof_error *cprof_save(const struct cprof_profile *profile, const char *path,
                               const char *format)
{
	const struct codec *codec = codec_by_extension(path);
	if (format)
		TRY(codec_by_name(format, true, &codec));
	return codec_save(codec ? codec : &codec_cprof, profile,
	                  &(struct write_options){path, .rows.root = ROW_COMM});
}

/* The public name of a struct stream. */
static struct stream *inside(struct cprof_stream *stream)
{
	return (struct stream *)stream;
}

struct cprof_error *cprof_stream_open(const char *path, struct cprof_profile *profile,
                                      struct cprof_stream **ret)
{
	const struct codec *codec = codec_by_extension(path);
	if (codec && codec != &codec_cprof && codec != &codec_pprof)
		return error_new(CPROF_ERR_USAGE, "%s: %s cannot be written as a stream", path,
		                 codec->name);
	struct stream *stream;
	TRY(stream_open(path, profile, &stream));
	*ret = (struct cprof_stream *)stream;
	return NULL;
}

struct cprof_error *cprof_stream_flush(struct cprof_stream *stream)
{
	return stream_flush(inside(stream));
}

struct cprof_error *cprof_stream_close(struct cprof_stream *stream)
{
	struct cprof_error *err = stream_finish(inside(stream), true);
	stream_destroy(inside(stream));
	return err;
}
