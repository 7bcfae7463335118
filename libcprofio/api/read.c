/* The calls of <cprof/io.h> that look at a profile. */
#include <cprof/io.h>

#include "analysis/flat.h"
#include "model/value.h"

const char *cprof_warning(const struct cprof_profile *profile, size_t index)
{
	return index < profile->warnings.len ? profile_text(profile, profile->warnings.items[index])
	                                     : NULL;
}

size_t cprof_value_count(const struct cprof_profile *profile)
{
	return profile->types.len;
}

struct cprof_value_type cprof_value(const struct cprof_profile *profile, size_t index)
{
	return (struct cprof_value_type){value_name(profile, index).data,
	                                 value_unit(profile, index).data};
}

size_t cprof_find_value(const struct cprof_profile *profile, const char *name)
{
	return name ? value_find(profile, span_of(name)) : value_default(profile);
}

typedef VEC(struct cprof_frame) frame_vec;
typedef VEC(struct cprof_label) label_vec;

static struct cprof_error *list_frames(const struct cprof_profile *profile, struct stack stack,
                                       frame_vec *frames)
{
	frames->len = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct location *location = profile_location(profile, stack.locations[i]);
		const char *module =
		    profile_text(profile, profile_mapping(profile, location->mapping)->file);
		for (size_t n = 0; !n || n < location->line_count; n++) {
			struct line line = location->line_count ? location->lines[n] : (struct line){0};
			const struct function *function = profile_function(profile, line.function);
			TRY_ALLOC(vec_push(
			    frames, (struct cprof_frame){profile_text(profile, function->name),
			                                 profile_text(profile, function->file), line.line,
			                                 profile_address(profile, location), module}));
		}
	}
	return NULL;
}

static struct cprof_error *list_labels(const struct cprof_profile *profile, struct labels set,
                                       label_vec *labels)
{
	labels->len = 0;
	for (const struct label *label = set.items; label < set.items + set.count; label++)
		TRY_ALLOC(vec_push(
		    labels, (struct cprof_label){profile_text(profile, label->key),
		                                 label->text ? profile_text(profile, label->text) : NULL,
		                                 label->number, profile_text(profile, label->unit)}));
	return NULL;
}

struct cprof_error *cprof_walk(const struct cprof_profile *profile,
                               bool (*visit)(const struct cprof_sample *sample, void *context),
                               void *context)
{
	AUTO_VEC frame_vec frames = {0};
	AUTO_VEC label_vec labels = {0};
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct sample sample = profile->samples.items[i];
		TRY(list_frames(profile, profile_stack(profile, sample.stack), &frames));
		TRY(list_labels(profile, profile_labels(profile, sample.labels), &labels));
		bool has_time = sample.time != NO_TIME;
		if (!visit(&(struct cprof_sample){frames.items, frames.len, profile_values(profile, i),
		                                  labels.items, labels.len, has_time,
		                                  has_time ? sample.time : 0},
		           context))
			break;
	}
	return NULL;
}

struct cprof_error *cprof_aggregate(const struct cprof_profile *profile, const char *value,
                                    enum cprof_row_kind by,
                                    bool (*visit)(const struct cprof_row *row, void *context),
                                    void *context)
{
	static const enum row_kind kinds[] = {
	    [CPROF_BY_FUNCTION] = ROW_FUNCTION, [CPROF_BY_LINE] = ROW_LINE,
	    [CPROF_BY_FILE] = ROW_FILE,         [CPROF_BY_DIR] = ROW_DIR,
	    [CPROF_BY_MODULE] = ROW_MODULE,     [CPROF_BY_ADDRESS] = ROW_ADDRESS,
	    [CPROF_BY_THREAD] = ROW_THREAD,     [CPROF_BY_PROCESS] = ROW_PROCESS,
	};
	if ((size_t)by >= COUNT_OF(kinds))
		return error_new(CPROF_ERR_USAGE, "%d is not a kind of row", (int)by);
	size_t type;
	struct subject subject;
	CLEANUP(rows_deinit) struct rows rows = {0};
	AUTO_VEC flat_table table = {0};
	TRY(value_choose(profile, value, &type));
	/* Only views write to a subject's profile, when they warn. */
	TRY(subject_init(&subject, (struct cprof_profile *)profile, type));
	TRY(rows_init(&rows, profile, &(struct rows_options){kinds[by]}));
	TRY(flat_build(&table, &subject, &rows, 0));
	vec_each (row, &table)
		if (!visit(&(struct cprof_row){rows_name(&rows, row->row).data, row->self.after,
		                               row->total.after},
		           context))
			break;
	return NULL;
}
