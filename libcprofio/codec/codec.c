#include "codec/codec.h"

const struct codec *const codecs[] = {
    &codec_cprof,
    &codec_perf_data,
    &codec_pprof,
    &codec_gperftools,
    &codec_speedscope,
    &codec_truffle,
    &codec_cpuprofile,
    &codec_callgrind,
    /* The loosest probes come last. */
    &codec_perf_script,
    &codec_collapsed,
    NULL,
};

static bool can(const struct codec *codec, bool write)
{
	return write ? codec->write != NULL : codec->read != NULL;
}

static const char *list_names(struct buffer *names, bool to_write)
{
	for (const struct codec *const *codec = codecs; *codec; codec++)
		if (can(*codec, to_write))
			buffer_printf(names, "%s%s", names->len ? ", " : "", (*codec)->name);
	return buffer_text(names);
}

struct cprof_error *codec_by_name(const char *name, bool to_write, const struct codec **ret)
{
	for (const struct codec *const *codec = codecs; (*ret = *codec); codec++)
		if (!strcmp((*codec)->name, name) && can(*codec, to_write))
			return NULL;
	AUTO_BUFFER struct buffer names = {0};
	return error_new(CPROF_ERR_USAGE, "'%s' is not a format that cprof %s: %s", name,
	                 to_write ? "writes" : "reads", list_names(&names, to_write));
}

const struct codec *codec_by_extension(const char *path)
{
	for (const struct codec *const *codec = codecs; *codec; codec++)
		for (const char *const *extension = (*codec)->extensions; *extension; extension++)
			if (span_ends(span_of(path), span_of(*extension)))
				return *codec;
	return NULL;
}

static struct cprof_error *recognise(struct input *in, const struct codec **ret)
{
	struct span head;
	TRY(input_peek(in, PROBE_BYTES, &head));
	if (!head.size)
		return error_at_byte(0, "the input is empty");
	/* Every probe sees the same bytes, however the input arrived. */
	head = span_head(head, PROBE_BYTES);
	for (const struct codec *const *codec = codecs; (*ret = *codec); codec++)
		if ((*codec)->is_certain && (*codec)->is_certain(head))
			return NULL;
	for (const struct codec *const *codec = codecs; (*ret = *codec); codec++)
		if ((*codec)->probe && (*codec)->probe(head))
			return NULL;
	AUTO_BUFFER struct buffer names = {0};
	return error_at_byte(0, "unknown format; cprof reads %s, and --from names one",
	                     list_names(&names, false));
}

struct cprof_error *codec_read(struct input *in, const struct read_options *options,
                               struct cprof_profile *profile)
{
	const struct codec *codec = options->codec;
	struct cprof_error *err = codec ? NULL : recognise(in, &codec);
	if (!err && codec)
		err = codec->read(in, options, profile);
	/* A failed builder hands out wrong ids, so its error is the true one. */
	if (profile->failure && (!err || profile->failure == PROFILE_NO_MEMORY))
		err = error_first(profile_error(profile), err);
	return err && err->place == ERROR_AT_BYTE && input_is_unpacked(in)
	           ? error_wrap(err, "once unpacked")
	           : err;
}

struct cprof_error *codec_check_terminal(const struct codec *codec, const struct output *out)
{
	if (codec->binary && isatty(out->fd))
		return error_new(CPROF_ERR_USAGE,
		                 "binary data does not go to a terminal; use -o FILE or a pipe");
	return NULL;
}

struct cprof_error *codec_save(const struct codec *codec, const struct cprof_profile *profile,
                               const struct write_options *options)
{
	AUTO_OUTPUT struct output out = {0};
	TRY(output_open(&out, options->path));
	TRY(codec_check_terminal(codec, &out));
	struct write_options how = *options;
	how.terminal = isatty(out.fd);
	TRY(error_add_path(codec->write(profile, &how, &out.buffer), out.name));
	return output_commit(&out);
}
