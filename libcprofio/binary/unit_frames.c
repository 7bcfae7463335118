#include "binary/unit_frames.h"

static int compare_probes(const void *a, const void *b)
{
	return COMPARE(((const struct probe *)a)->address, ((const struct probe *)b)->address);
}

/* Adds a probe for each row, so that every line of a function is seen. */
static struct cprof_error *probe_every_row(struct unit_frames *work, uint64_t code_start)
{
	struct line_table table = work->lines;
	bool starts = true, is_live = false;
	for (struct line_row row; line_table_next(&table, &row); starts = row.ends_sequence) {
		is_live = starts ? row.address >= code_start : is_live;
		if (is_live && !row.ends_sequence)
			TRY_ALLOC(vec_push(&work->probes, (struct probe){row.address}));
	}
	vec_sort(&work->probes, compare_probes);
	return NULL;
}

/* An address belongs to the last row at or before it in its sequence. */
static void place_probes(struct unit_frames *work, uint64_t code_start)
{
	probe_vec *probes = &work->probes;
	struct line_row row, last = {.ends_sequence = true};
	size_t next = 0, unplaced = probes->len;
	for (; unplaced && line_table_next(&work->lines, &row); last = row) {
		if (last.ends_sequence) {
			next = row.address < code_start ? probes->len : probes_from(probes, row.address);
			continue;
		}
		for (; next < probes->len && probes->items[next].address < row.address; next++) {
			struct probe *probe = &probes->items[next];
			if (!probe->has_place) {
				probe->place = last.place;
				probe->has_place = true;
				unplaced--;
			}
		}
	}
}

/* One of a probe's frames: a scope, and the place in its function. */
struct position {
	const struct scope *scope;
	struct source_place place;
};

static struct position innermost(const struct unit_frames *work, const struct probe *probe)
{
	return (struct position){&work->scopes.list.items[probe->scope], probe->place};
}

static bool step_out(const struct unit_frames *work, struct position *at)
{
	const struct scope *scope = at->scope;
	*at = (struct position){&work->scopes.list.items[scope->caller], scope->call};
	return scope->caller;
}

static uint64_t function_and_file(struct position at)
{
	return map_pair(at.scope->function, at.place.file);
}

static struct cprof_error *find_end_lines(struct unit_frames *work)
{
	vec_each (probe, &work->probes) {
		struct position at = innermost(work, probe);
		do {
			uint64_t *end = map_put(&work->end_line_of, function_and_file(at));
			TRY_ALLOC(end);
			*end = MAX(*end, at.place.line);
		} while (step_out(work, &at));
	}
	return NULL;
}

static struct cprof_error *make_frame(struct unit_frames *work, struct position at,
                                      struct source_frame *ret)
{
	const struct scope_function *function = &work->scopes.functions.items[at.scope->function];
	struct span *name = &work->names.items[at.scope->function];
	if (!name->data) {
		/* A split unit's file is closed before the name is used. */
		*name = (struct span){arena_copy(&work->results, function->name), function->name.size};
		TRY_ALLOC(name->data);
	}
	const uint64_t *end = map_get(&work->end_line_of, function_and_file(at));
	*ret = (struct source_frame){
	    .name = *name,
	    .line = at.place.line,
	    .column = at.place.column,
	    .start_line = function->start_line,
	    .end_line = end && function->start_line && *end >= function->start_line ? *end : 0};
	return line_table_path(&work->lines, at.place.file, &work->results, &ret->file);
}

static struct cprof_error *answer(struct unit_frames *work, struct source_query *query)
{
	struct probe probe = work->probes.items[probes_from(&work->probes, query->address)];
	if (!probe.scope && !probe.has_place)
		return NULL;
	if (!probe.has_place)
		probe.place.file = UINT32_MAX;
	size_t count = 1;
	for (struct position at = innermost(work, &probe); step_out(work, &at);)
		count++;
	TRY_ALLOC(query->frames = arena_alloc(&work->results, count * sizeof(*query->frames)));
	struct position at = innermost(work, &probe);
	do
		TRY(make_frame(work, at, &query->frames[query->frame_count++]));
	while (step_out(work, &at));
	return NULL;
}

struct cprof_error *unit_frames_find(struct unit_frames *work, const struct unit *unit,
                                     struct die root, struct die content,
                                     struct source_query *const *queries, size_t count)
{
	const struct debug_info *info = unit->main->info;
	work->probes.len = work->names.len = 0;
	map_clear(&work->end_line_of);
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vec_push(&work->probes, (struct probe){queries[i]->address}));

	uint64_t offset = UINT64_MAX;
	die_number(unit, root, DW_AT_stmt_list, &offset);
	TRY(line_table_start(&work->lines, info, offset, die_text(unit, root, DW_AT_comp_dir)));
	if (work->end_lines)
		TRY(probe_every_row(work, info->code_start));
	place_probes(work, info->code_start);
	TRY(scopes_find(&work->scopes, unit, content, &work->probes));
	if (work->end_lines)
		TRY(find_end_lines(work));

	TRY_ALLOC(vec_resize(&work->names, work->scopes.functions.len));
	for (size_t i = 0; i < count; i++)
		TRY(answer(work, queries[i]));
	return NULL;
}

void unit_frames_deinit(struct unit_frames *work)
{
	arena_deinit(&work->results);
	vec_free(&work->probes);
	line_table_deinit(&work->lines);
	scopes_deinit(&work->scopes);
	map_deinit(&work->end_line_of);
	vec_free(&work->names);
}
