/* Threads sum batches of inputs, each within its own processor's cache, and the batches are added
 * up in order. Where a batch ends depends on the inputs alone, so the result does not depend on the
 * number of threads. */
#include "transform/load.h"

#include "base/parallel.h"
#include "io/walk.h"
#include "transform/batch.h"
#include "transform/weight.h"

/* A few milliseconds of work, when the bytes are compressed. Opening a file costs about as much as
 * reading FILE_BYTES. */
enum { BATCH_BYTES = 512 << 10, FILE_BYTES = 1 << 10 };

struct loader {
	struct load_options options;
	struct walk walk;
	size_t next_input;
	struct batch_input ahead; /* the next one; it has neither path nor error at the end */
	size_t claimed, done;
	VEC(struct batch) batches;
	struct merger *merger;
	struct cprof_profile *single;
	struct buffer warnings; /* each ends with a NUL */
};

static void loader_deinit(struct loader *loader)
{
	walk_deinit(&loader->walk);
	cprof_error_destroy(loader->ahead.err);
	vec_each (batch, &loader->batches)
		batch_deinit(batch);
	vec_free(&loader->batches);
	merger_destroy(loader->merger);
	profile_destroy(loader->single);
	buffer_deinit(&loader->warnings);
}

static void look_ahead(struct loader *loader)
{
	struct batch_input *ahead = &loader->ahead;
	ahead->path = NULL;
	while (!(ahead->err = walk_next(&loader->walk, &ahead->path)) && !ahead->path &&
	       loader->next_input < loader->options.inputs.len) {
		const struct load_input *input = &loader->options.inputs.items[loader->next_input++];
		ahead->weight = input->weight ? input->weight : WEIGHT_ONE;
		if ((ahead->err = walk_start(&loader->walk, input->path, input->is_list)))
			break;
	}
}

static bool has_more(const struct loader *loader)
{
	return loader->ahead.path || loader->ahead.err;
}

/* What is no file, such as a pipe, gets a batch of its own. */
static uint64_t cost_of(const struct batch_input *input)
{
	struct stat status;
	if (input->err || stat(input->path, &status) || !S_ISREG(status.st_mode))
		return BATCH_BYTES;
	return status.st_size + FILE_BYTES;
}

static bool claim(void *context, unsigned slot)
{
	struct loader *loader = context;
	struct batch *batch = &loader->batches.items[slot];
	for (uint64_t cost = 0; has_more(loader) && !batch->err;) {
		/* Summing a large input on the way would save less than it costs. */
		uint64_t own = cost_of(&loader->ahead);
		cost += own > BATCH_BYTES / 8 ? BATCH_BYTES : own;
		if (cost > BATCH_BYTES)
			break;
		batch_add(batch, loader->ahead);
		look_ahead(loader);
	}
	if (!loader->claimed && batch->inputs.len) {
		struct load_options *options = &loader->options;
		bool is_single = batch->inputs.len == 1 && !has_more(loader);
		options->keep_times |= is_single && options->keep_times_if_single;
		options->always_merge |= !is_single;
		options->read.for_merge = options->always_merge;
		options->read.jobs = is_single ? options->read.jobs : 1;
	}
	loader->claimed += batch->inputs.len;
	return batch->inputs.len || batch->err;
}

static void work(void *context, unsigned slot, UNUSED unsigned worker)
{
	struct loader *loader = context;
	batch_read(&loader->batches.items[slot], &loader->options);
}

/* Loops over texts that each end with a NUL. */
#define each_text(text, buffer)                                                                  \
	for (const char *(text) = (buffer)->data; (text) && (text) < (buffer)->data + (buffer)->len; \
	     (text) += strlen(text) + 1)

static struct cprof_error *commit(void *context, unsigned slot)
{
	struct loader *loader = context;
	const struct load_options *options = &loader->options;
	CLEANUP(batch_deinit) struct batch batch = loader->batches.items[slot];
	loader->batches.items[slot] = (struct batch){0};
	if (options->warn)
		each_text (warning, &batch.warnings)
			options->warn(warning);
	else
		buffer_put(&loader->warnings, buffer_span(&batch.warnings));
	TRY(TAKE(batch.err));
	if (!options->always_merge)
		loader->single = TAKE(batch.profile);
	else if (options->progress)
		options->progress(loader->done += batch.inputs.len);
	if (!batch.profile && !batch.merger)
		return NULL;
	if (!loader->merger)
		TRY(merger_create(&options->merge, options->keep_times, &loader->merger));
	if (batch.profile)
		return merger_add(loader->merger, batch.profile, batch_input_name(&batch.inputs.items[0]));
	return merger_join(loader->merger, batch.merger);
}

struct cprof_error *load_profile(const struct load_options *options, struct cprof_profile **ret)
{
	CLEANUP(loader_deinit) struct loader loader = {*options};
	loader.options.merge.names = &options->read;
	unsigned jobs = parallel_jobs(options->read.jobs);
	TRY_ALLOC(vec_resize(&loader.batches, pipeline_slots(jobs)));
	walk_leave_out(&loader.walk, options->output);
	look_ahead(&loader);
	TRY(pipeline_run(&(struct pipeline){claim, work, commit, &loader}, jobs));
	if (!loader.claimed)
		return error_new(CPROF_ERR_INCOMPATIBLE, "%s: no files to read there",
		                 options->inputs.len ? options->inputs.items[0].path : "the inputs");
	if (!loader.single && !loader.merger)
		return error_new(CPROF_ERR_CORRUPT, "no input could be read");
	AUTO_PROFILE struct cprof_profile *profile = TAKE(loader.single);
	if (!profile)
		TRY(merger_finish(loader.merger, &profile));
	each_text (warning, &loader.warnings)
		profile_warn(profile, "%s", warning);
	TRY(error_first(buffer_error(&loader.warnings), profile_error(profile)));
	*ret = TAKE(profile);
	return NULL;
}
