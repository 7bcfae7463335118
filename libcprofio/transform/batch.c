#include "transform/batch.h"

#include "model/value.h"
#include "transform/weight.h"

void batch_add(struct batch *batch, struct batch_input input)
{
	input.path = arena_copy(&batch->paths, span_of(input.path ? input.path : ""));
	if (!input.path || !vec_push(&batch->inputs, input))
		batch->err = error_first(&error_no_memory, input.err);
}

const char *batch_input_name(const struct batch_input *input)
{
	return strcmp(input->path, "-") ? input->path : "standard input";
}

static struct cprof_error *read_file(const struct batch_input *input,
                                     const struct load_options *options,
                                     struct cprof_profile *profile)
{
	AUTO_INPUT struct input *in = NULL;
	profile->keep_times = options->keep_times;
	TRY(input_open(input->path, &in));
	TRY(codec_read(in, &options->read, profile));
	if (options->merge.value && profile->types.len)
		TRY(value_choose(profile, options->merge.value, &(size_t){0}));
	return weight_apply(profile, input->weight);
}

static struct cprof_error *skip(struct batch *batch, const struct load_options *options,
                                struct cprof_error *err)
{
	/* Running out of memory says nothing about the input. */
	if (!options->skip_bad || err == &error_no_memory)
		return err;
	buffer_printf(&batch->warnings, "skipped: %s%c", err->message, '\0');
	cprof_error_destroy(err);
	return NULL;
}

static struct cprof_error *take(struct batch *batch, struct batch_input *input,
                                const struct load_options *options)
{
	const char *name = batch_input_name(input);
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	TRY_ALLOC(profile);
	struct cprof_error *err =
	    input->err ? TAKE(input->err) : error_add_path(read_file(input, options, profile), name);
	if (err)
		return skip(batch, options, err);
	vec_each (warning, &profile->warnings)
		buffer_printf(&batch->warnings, "%s: %s%c", name, profile_text(profile, *warning), '\0');
	profile->warnings.len = 0;
	if (batch->inputs.len == 1) {
		batch->profile = TAKE(profile);
		return NULL;
	}
	if (!batch->merger)
		TRY(merger_create(&options->merge, options->keep_times, &batch->merger));
	return merger_add(batch->merger, profile, name);
}

void batch_read(struct batch *batch, const struct load_options *options)
{
	for (size_t i = 0; i < batch->inputs.len && !batch->err; i++)
		batch->err = take(batch, &batch->inputs.items[i], options);
	if (batch->merger)
		merger_rest(batch->merger);
	batch->err = error_first(batch->err, buffer_error(&batch->warnings));
}

void batch_deinit(struct batch *batch)
{
	vec_each (input, &batch->inputs)
		cprof_error_destroy(input->err);
	vec_free(&batch->inputs);
	arena_deinit(&batch->paths);
	profile_destroy(batch->profile);
	merger_destroy(batch->merger);
	buffer_deinit(&batch->warnings);
	cprof_error_destroy(batch->err);
	*batch = (struct batch){0};
}
