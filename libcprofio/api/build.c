/* The calls of <cprof/io.h> that make and change profiles. */
#include <cprof/io.h>

#include "base/clock.h"
#include "transform/filter.h"
#include "transform/merge.h"
#include "transform/resolve.h"

static struct span or_empty(const char *text)
{
	return span_of(text ? text : "");
}

static uint32_t add_text(struct cprof_profile *profile, const char *text)
{
	return text ? profile_add_text(profile, text) : 0;
}

struct cprof_error *cprof_create(const struct cprof_value_type *types, size_t count,
                                 struct cprof_profile **ret)
{
	if (!count)
		return error_new(CPROF_ERR_USAGE, "a profile needs a value type");
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	TRY_ALLOC(profile);
	profile->keep_times = true;
	profile->time_ns = clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < count; i++)
		TRY(profile_add_type(profile, or_empty(types[i].name), or_empty(types[i].unit)));
	*ret = TAKE(profile);
	return NULL;
}

void cprof_destroy(struct cprof_profile *profile)
{
	profile_destroy(profile);
}

struct cprof_error *cprof_add_module(struct cprof_profile *profile, const char *path,
                                     const char *build_id, uint64_t start, uint64_t limit,
                                     uint64_t file_offset)
{
	struct mapping mapping = {start, limit, file_offset, add_text(profile, path)};
	mapping.build_id = add_text(profile, build_id);
	/* Not joined with an equal one, since frames find it by its own addresses. */
	TRY_ALLOC(vec_push(&profile->mappings, mapping));
	return profile_error(profile);
}

/* Of modules that overlap, the one added last has replaced the others. */
static uint32_t module_at(const struct cprof_profile *profile, uint64_t address)
{
	size_t id = profile->mappings.len - 1;
	while (id && (address < profile_mapping(profile, id)->start ||
	              address >= profile_mapping(profile, id)->limit))
		id--;
	return id;
}

static uint32_t add_frame(struct cprof_profile *profile, const struct cprof_frame *frame)
{
	struct function function = {add_text(profile, frame->function)};
	function.file = add_text(profile, frame->file);
	struct line line = {.line = frame->line};
	if (function.name || function.file)
		line.function = profile_add_function(profile, function);
	struct location head = {.offset = NO_ADDRESS, .line_count = line.function != 0};
	if (frame->address) {
		head.mapping = module_at(profile, frame->address);
		head.offset = frame->address - profile_mapping(profile, head.mapping)->start;
	}
	return profile_add_location(profile, head, &line);
}

static struct label add_label(struct cprof_profile *profile, const struct cprof_label *given)
{
	struct label label = {add_text(profile, given->key)};
	label.text = add_text(profile, given->text);
	if (!given->text) {
		label.number = given->number;
		label.unit = add_text(profile, given->unit);
	}
	return label;
}

struct cprof_error *cprof_add_sample(struct cprof_profile *profile,
                                     const struct cprof_sample *sample)
{
	AUTO_VEC u32_vec frames = {0};
	AUTO_VEC VEC(struct label) labels = {0};
	for (size_t i = 0; i < sample->frame_count; i++)
		TRY_ALLOC(vec_push(&frames, add_frame(profile, &sample->frames[i])));
	for (size_t i = 0; i < sample->label_count; i++)
		TRY_ALLOC(vec_push(&labels, add_label(profile, &sample->labels[i])));
	struct sample added = {profile_add_stack(profile, frames.items, frames.len),
	                       profile_add_labels(profile, labels.items, labels.len),
	                       sample->has_time ? sample->time_ns : NO_TIME};
	profile->duration_ns = MAX(profile->duration_ns, added.time);
	return profile_add_sample(profile, added, sample->values);
}

struct cprof_error *cprof_symbolize(struct cprof_profile *profile)
{
	return resolve_names(profile, &(struct read_options){0}, DEMANGLE_DEFAULT);
}

struct cprof_error *cprof_merge(const struct cprof_profile *const *profiles, size_t count,
                                struct cprof_profile **ret)
{
	static const struct merge_options options;
	if (!count)
		return error_new(CPROF_ERR_USAGE, "there are no profiles to merge");
	CLEANUP(merger_cleanup) struct merger *merger = NULL;
	TRY(merger_create(&options, false, &merger));
	for (size_t i = 0; i < count; i++) {
		AUTO_BUFFER struct buffer name = {0};
		AUTO_PROFILE struct cprof_profile *copy = NULL;
		buffer_printf(&name, "profile %zu", i);
		TRY(profile_clone(profiles[i], &copy));
		TRY(merger_add(merger, copy, buffer_text(&name)));
	}
	return merger_finish(merger, ret);
}

static void filter_cleanup(struct filter **filter)
{
	filter_destroy(*filter);
}

struct cprof_error *cprof_filter(struct cprof_profile *profile, const struct cprof_rule *rules,
                                 size_t count)
{
	CLEANUP(filter_cleanup) struct filter *filter = NULL;
	for (size_t i = 0; i < count; i++) {
		enum filter_kind kind = 0;
		while (kind < FILTER_KINDS && strcmp(filter_names[kind], rules[i].name))
			kind++;
		if (kind == FILTER_KINDS)
			return error_new(CPROF_ERR_USAGE, "there is no filter named '%s'", rules[i].name);
		TRY(error_wrap(filter_add(&filter, kind, rules[i].argument), "%s", rules[i].name));
	}
	TRY(filter_apply(filter, profile));
	filter_warn_unmatched(filter, profile);
	return filter_strip(profile);
}
