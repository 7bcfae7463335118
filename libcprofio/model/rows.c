#include "model/rows.h"

#include "base/limits.h"
#include "model/names.h"
#include "model/process_names.h"

/* Spare room after `ids` and `path`, for the added root and for copies that overshoot. */
enum { ROW_PATH_SLACK = 4 };

static bool from_labels(enum row_kind kind)
{
	return kind >= ROW_THREAD && kind != ROW_NONE;
}

/* The row with the name in the buffer, which is emptied; TABLE_NONE if memory runs out. */
static uint32_t take_row(struct rows *rows, struct buffer *name, struct row first)
{
	uint32_t id =
	    name->failure ? TABLE_NONE : table_intern(&rows->names, buffer_span(name).data, name->len);
	name->len = 0;
	return id != rows->rows.len || vec_push(&rows->rows, first) ? id : TABLE_NONE;
}

/* Sets first[n + 1] to the number of rows of each used location n, and makes room for any path. */
static struct cprof_error *count_frames(struct rows *rows)
{
	const struct cprof_profile *profile = rows->profile;
	size_t count = table_len(&profile->locations), longest = 0;
	TRY_ALLOC(vec_resize(&rows->first, count + 1));
	AUTO_VEC u8_vec seen = {0};
	TRY_ALLOC(vec_resize(&seen, table_len(&profile->stacks)));
	vec_each (sample, &profile->samples) {
		if (seen.items[sample->stack])
			continue;
		seen.items[sample->stack] = true;
		struct stack stack = profile_stack(profile, sample->stack);
		size_t frames = 0;
		for (size_t i = 0; i < stack.depth; i++) {
			uint32_t *size = &rows->first.items[stack.locations[i] + 1];
			if (unlikely(!*size))
				*size = MAX(profile_location(profile, stack.locations[i])->line_count, 1);
			frames += *size;
		}
		longest = MAX(longest, frames);
	}
	if (longest > LIMIT_STACK_DEPTH)
		return profile_too_deep();
	TRY_ALLOC(vec_reserve(&rows->path, longest + ROW_PATH_SLACK));
	return NULL;
}

static struct cprof_error *name_locations(struct rows *rows, struct buffer *name)
{
	const struct cprof_profile *profile = rows->profile;
	const struct rows_options *options = &rows->options;
	TRY(count_frames(rows));
	/* Where a row follows from the function alone, it is looked up once. These are rows plus one.
	 */
	AUTO_VEC u32_vec of_function = {0};
	TRY_ALLOC(vec_resize(&of_function, table_len(&profile->functions)));
	bool by_name = options->by == ROW_FUNCTION && !options->kernel && !options->jit;
	bool by_file = options->by == ROW_FILE || options->by == ROW_DIR;

	for (uint32_t id = 0; id + 1 < rows->first.len; id++) {
		const struct location *location = profile_location(profile, id);
		for (size_t i = 0; i < rows->first.items[id + 1]; i++) {
			const struct line *line = location->line_count ? &location->lines[i] : NULL;
			struct row first = {id, line ? line->function : 0, line ? line->line : 0};
			uint32_t row = of_function.items[first.function] - 1;
			if (row == TABLE_NONE) {
				name_frame(name, profile, options, location, line);
				TRY_ALLOC((row = take_row(rows, name, first)) != TABLE_NONE);
				const struct function *function = profile_function(profile, first.function);
				if ((by_name && function->name) || (by_file && function->file))
					of_function.items[first.function] = row + 1;
			}
			TRY_ALLOC(vec_push(&rows->ids, row));
		}
		rows->first.items[id + 1] = rows->ids.len;
	}
	TRY_ALLOC(vec_reserve(&rows->ids, rows->ids.len + ROW_PATH_SLACK));
	return NULL;
}

static struct cprof_error *name_label_sets(struct rows *rows, struct buffer *name,
                                           enum row_kind kind, const char *key, u32_vec *ret)
{
	const struct cprof_profile *profile = rows->profile;
	size_t count = table_len(&profile->label_sets);
	TRY_ALLOC(vec_resize(ret, count));
	memset(ret->items, 0xff, count * sizeof(*ret->items));
	if (!from_labels(kind))
		return NULL;
	AUTO_VEC process_names processes = {0};
	TRY(process_names_find(profile, &processes));
	vec_each (sample, &profile->samples) {
		if (ret->items[sample->labels] != TABLE_NONE)
			continue;
		name_labels(name, profile, &rows->options, kind, key,
		            profile_labels(profile, sample->labels), processes.items[sample->labels]);
		if (name->len || name->failure)
			TRY_ALLOC((ret->items[sample->labels] = take_row(rows, name, (struct row){0})) !=
			          TABLE_NONE);
	}
	return NULL;
}

struct cprof_error *rows_init(struct rows *rows, const struct cprof_profile *profile,
                              const struct rows_options *options)
{
	*rows = (struct rows){.profile = profile, .options = *options};
	AUTO_BUFFER struct buffer name = {0};
	TRY_ALLOC(vec_reserve(&rows->path, ROW_PATH_SLACK));
	if (!from_labels(options->by))
		TRY(name_locations(rows, &name));
	TRY(name_label_sets(rows, &name, options->by, options->by_label, &rows->by_labels));
	return name_label_sets(rows, &name, options->root, options->root_label, &rows->roots);
}

void rows_deinit(struct rows *rows)
{
	table_deinit(&rows->names);
	vec_free(&rows->rows);
	vec_free(&rows->first);
	vec_free(&rows->ids);
	vec_free(&rows->by_labels);
	vec_free(&rows->roots);
	vec_free(&rows->path);
}

struct row_path rows_of_sample(struct rows *rows, const struct sample *sample)
{
	uint32_t *end = rows->path.items;
	if (!from_labels(rows->options.by)) {
		struct stack stack = profile_stack(rows->profile, sample->stack);
		for (size_t i = 0; i < stack.depth; i++) {
			struct row_path frames = rows_of_location(rows, stack.locations[i]);
			/* A copy of fixed size needs no branch on the number of inlined frames. */
			memcpy(end, frames.rows, ROW_PATH_SLACK * sizeof(*end));
			if (unlikely(frames.len > ROW_PATH_SLACK))
				memcpy(end, frames.rows, frames.len * sizeof(*end));
			end += frames.len;
		}
	} else if (rows->by_labels.items[sample->labels] != TABLE_NONE) {
		*end++ = rows->by_labels.items[sample->labels];
	}
	if (rows->roots.items[sample->labels] != TABLE_NONE)
		*end++ = rows->roots.items[sample->labels];
	return (struct row_path){rows->path.items, end - rows->path.items};
}
