#include "record/recording_file.h"

#include "transform/load.h"

#include <errno.h>
#include <stdio.h>

struct cprof_error *recording_file_open(struct recording_file *file, const struct target *target)
{
	const char *path = target->options->output;
	TRY(stream_open(path, target->profile, &file->stream));
	const struct codec *codec = codec_by_extension(path);
	return codec ? codec_by_name(codec->name, true, &codec) : NULL;
}

static struct cprof_error *replace_old_file(struct recording_file *file, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real)
		return errno == ENOMEM ? &error_no_memory : stream_flush(file->stream);
	AUTO_BUFFER struct buffer old = {0};
	buffer_printf(&old, "%s.old", real);
	const char *old_path = buffer_text(&old);
	TRY(buffer_error(&old));
	if (rename(real, old_path))
		return error_add_path(error_os(errno, "cannot rename it to %s", old_path), path);
	struct cprof_error *err = stream_flush(file->stream);
	if (err)
		rename(old_path, real);
	return err;
}

struct cprof_error *recording_file_flush(struct recording_file *file, const struct target *target)
{
	const struct record_options *options = target->options;
	if (!stream_can_rewrite(file->stream)) {
		TRY(tracker_symbolize(target->tracker, 1, false));
		if (options->filter)
			TRY(filter_apply(options->filter, target->profile));
	} else if (!file->in_place) {
		file->in_place = true;
		return replace_old_file(file, options->output);
	}
	return stream_flush(file->stream);
}

static struct cprof_error *filter_and_convert(const struct target *target,
                                              const struct codec *codec)
{
	const struct record_options *options = target->options;
	struct load_input input = {options->output};
	struct load_options load = {.inputs = {&input, 1, 1}, .keep_times = true};
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	TRY(load_profile(&load, &profile));
	if (options->filter) {
		TRY(filter_apply(options->filter, profile));
		TRY(filter_strip(profile));
	}
	return codec_save(codec, profile,
	                  &(struct write_options){.path = options->output, .rows.root = ROW_COMM});
}

struct cprof_error *recording_file_finish(struct recording_file *file, const struct target *target)
{
	const struct record_options *options = target->options;
	/* The samples are safe before the slow part begins. */
	TRY(recording_file_flush(file, target));
	TRY(tracker_symbolize(target->tracker, 0, false));
	tracker_warn_unreadable(target->tracker);
	TRY(stream_finish(file->stream, true));

	const struct codec *codec = codec_by_extension(options->output);
	bool is_stream = !codec || codec == &codec_cprof || codec == &codec_pprof;
	if (stream_can_rewrite(file->stream) && (options->filter || !is_stream))
		TRY(filter_and_convert(target, codec ? codec : &codec_cprof));
	filter_warn_unmatched(options->filter, target->profile);
	return NULL;
}

void recording_file_close(struct recording_file *file)
{
	stream_destroy(TAKE(file->stream));
}
