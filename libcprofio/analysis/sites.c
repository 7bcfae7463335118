#include "analysis/sites.h"

static struct cprof_error *add_frame(struct sites *sites, uint32_t row, struct line line)
{
	const struct function *function = profile_function(sites->rows.profile, line.function);
	struct site site = {row, function->file,
	                    !line.line && function->end_line ? function->start_line : line.line};
	uint32_t id = table_intern(&sites->table, &site, sizeof(site));
	TRY_ALLOC(id != TABLE_NONE && vec_push(&sites->ids, id));
	TRY_ALLOC(id < sites->functions.len || vec_push(&sites->functions, line.function));
	return NULL;
}

struct cprof_error *sites_init(struct sites *sites, const struct cprof_profile *profile,
                               struct rows_options options)
{
	options.by = ROW_FUNCTION;
	options.root = ROW_NONE;
	TRY(rows_init(&sites->rows, profile, &options));
	for (size_t id = 0; id < table_len(&profile->locations); id++) {
		const struct location *location = profile_location(profile, id);
		struct row_path frames = rows_of_location(&sites->rows, id);
		for (size_t i = 0; i < frames.len; i++)
			TRY(add_frame(sites, frames.rows[i],
			              location->line_count ? location->lines[i] : (struct line){0}));
	}
	TRY_ALLOC(vec_reserve(&sites->path, sites->rows.path.cap));
	return NULL;
}

void sites_deinit(struct sites *sites)
{
	rows_deinit(&sites->rows);
	table_deinit(&sites->table);
	vec_free(&sites->functions);
	vec_free(&sites->ids);
	vec_free(&sites->path);
}

struct row_path sites_of_sample(struct sites *sites, const struct sample *sample)
{
	struct stack stack = profile_stack(sites->rows.profile, sample->stack);
	size_t len = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		const uint32_t *first = &sites->rows.first.items[stack.locations[i]];
		for (uint32_t frame = first[0]; frame < first[1]; frame++)
			sites->path.items[len++] = sites->ids.items[frame];
	}
	return (struct row_path){sites->path.items, len};
}
