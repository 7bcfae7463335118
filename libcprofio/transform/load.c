/* Each input is read into a profile of its own, and those are added to the sum in order. So a bad
 * input leaves no trace, and the result does not depend on the number of threads. */
#include "transform/load.h"

#include "base/parallel.h"
#include "io/walk.h"
#include "transform/weight.h"

/* An input under way. */
struct slot {
	struct buffer path;
	int64_t weight;
	struct cprof_error *err;
	struct cprof_profile *profile;
};

struct loader {
	const struct load_options *options;
	struct walk walk;
	size_t next_input;
	struct slot ahead; /* the input after the last one claimed, which shows whether there is one */
	bool has_ahead, is_single, keep_times;
	VEC(struct slot) slots;
	struct merge_options merge;
	struct merger *merger;
	struct buffer warnings; /* each ends with a NUL */
	struct cprof_profile *single;
	size_t claimed, done, taken;
};

static void slot_deinit(struct slot *slot)
{
	buffer_deinit(&slot->path);
	cprof_error_destroy(slot->err);
	profile_destroy(slot->profile);
}

static void loader_deinit(struct loader *loader)
{
	walk_deinit(&loader->walk);
	slot_deinit(&loader->ahead);
	vec_each (slot, &loader->slots)
		slot_deinit(slot);
	vec_free(&loader->slots);
	merger_destroy(loader->merger);
	buffer_deinit(&loader->warnings);
	profile_destroy(loader->single);
}

/* A name that cannot be listed counts as a bad input. */
static void look_ahead(struct loader *loader)
{
	struct slot *ahead = &loader->ahead;
	const char *path = NULL;
	while (!(ahead->err = walk_next(&loader->walk, &path)) && !path &&
	       loader->next_input < loader->options->inputs.len) {
		const struct load_input *input = &loader->options->inputs.items[loader->next_input++];
		ahead->weight = input->weight ? input->weight : WEIGHT_ONE;
		if ((ahead->err = walk_start(&loader->walk, input->path, input->is_list)))
			break;
	}
	loader->has_ahead = ahead->err || path;
	ahead->path.len = 0;
	buffer_puts(&ahead->path, path ? path : "");
}

static bool claim(void *context, unsigned index)
{
	struct loader *loader = context;
	if (!loader->has_ahead)
		return false;
	struct slot *slot = &loader->slots.items[index];
	struct buffer spare = slot->path;
	*slot = (struct slot){loader->ahead.path, loader->ahead.weight, loader->ahead.err};
	loader->ahead.path = spare;
	look_ahead(loader);
	if (!loader->claimed++) {
		loader->is_single = !loader->has_ahead;
		loader->keep_times = loader->options->keep_times ||
		                     (loader->options->keep_times_if_single && loader->is_single);
	}
	return true;
}

static const char *name_of(struct slot *slot)
{
	return span_is(buffer_span(&slot->path), "-") ? "standard input" : buffer_text(&slot->path);
}

static struct cprof_error *read_slot(const struct loader *loader, struct slot *slot)
{
	const char *path = buffer_text(&slot->path);
	TRY(buffer_error(&slot->path));
	TRY_ALLOC(slot->profile = profile_create());
	slot->profile->keep_times = loader->keep_times;
	struct read_options options = loader->options->read;
	options.jobs = loader->is_single ? options.jobs : 1;
	AUTO_INPUT struct input *in = NULL;
	TRY(input_open(path, &in));
	TRY(codec_read(in, &options, slot->profile));
	return weight_apply(slot->profile, slot->weight);
}

static void work(void *context, unsigned index, UNUSED unsigned worker)
{
	struct loader *loader = context;
	struct slot *slot = &loader->slots.items[index];
	if (slot->err)
		return;
	slot->err = read_slot(loader, slot);
	slot->err = error_add_path(slot->err, name_of(slot));
}

static void warn(struct loader *loader, const char *path, const char *message)
{
	if (loader->options->warn)
		loader->options->warn(path, message);
	else
		buffer_printf(&loader->warnings, "%s%s%s%c", path ? path : "", path ? ": " : "", message,
		              '\0');
}

static struct cprof_error *take(struct loader *loader, struct slot *slot,
                                struct cprof_profile **read)
{
	const struct load_options *options = loader->options;
	struct cprof_profile *profile = *read;
	vec_each (warning, &profile->warnings)
		warn(loader, name_of(slot), profile_text(profile, *warning));
	profile->warnings.len = 0;
	loader->taken++;
	if (loader->is_single && !options->always_merge) {
		loader->single = TAKE(*read);
		return NULL;
	}
	if (!loader->merger)
		TRY(merger_create(&loader->merge, loader->keep_times, &loader->merger));
	return merger_add(loader->merger, profile, name_of(slot));
}

static struct cprof_error *commit(void *context, unsigned index)
{
	struct loader *loader = context;
	const struct load_options *options = loader->options;
	struct slot *slot = &loader->slots.items[index];
	if (options->progress)
		options->progress(++loader->done);
	AUTO_PROFILE struct cprof_profile *profile = TAKE(slot->profile);
	if (!slot->err)
		return take(loader, slot, &profile);
	/* Running out of memory says nothing about the input. */
	if (!options->skip_bad || slot->err == &error_no_memory)
		return TAKE(slot->err);
	struct cprof_error *err = error_wrap(TAKE(slot->err), "skipped");
	warn(loader, NULL, err->message);
	cprof_error_destroy(err);
	return NULL;
}

struct cprof_error *load_profile(const struct load_options *options, struct cprof_profile **ret)
{
	CLEANUP(loader_deinit) struct loader loader = {options, .merge = options->merge};
	loader.merge.names = &options->read;
	unsigned jobs = parallel_jobs(options->read.jobs);
	TRY_ALLOC(vec_resize(&loader.slots, pipeline_slots(jobs)));
	walk_leave_out(&loader.walk, options->output);
	look_ahead(&loader);
	TRY(pipeline_run(&(struct pipeline){claim, work, commit, &loader}, jobs));
	if (!loader.claimed)
		return error_new(CPROF_ERR_INCOMPATIBLE, "%s: no files to read there",
		                 options->inputs.len ? options->inputs.items[0].path : "the inputs");
	if (!loader.taken)
		return error_new(CPROF_ERR_CORRUPT, "no input could be read");
	AUTO_PROFILE struct cprof_profile *profile = TAKE(loader.single);
	if (!profile)
		TRY(merger_finish(loader.merger, &profile));
	for (size_t at = 0; at < loader.warnings.len; at += strlen(loader.warnings.data + at) + 1)
		profile_warn(profile, "%s", loader.warnings.data + at);
	TRY(error_first(buffer_error(&loader.warnings), profile_error(profile)));
	*ret = TAKE(profile);
	return NULL;
}
