/* Executions of source lines, from the counts of the coverage hook. */
#include "model/value.h"
#include "record/counts/executions.h"
#include "record/counts/harvest.h"

/* A function that some process has hit, with a location for each instruction. */
struct hit_routine {
	struct routine routine;
	u32_vec locations;
	uint32_t last_process; /* the cell of the last that it was solved for */
};

struct hit {
	const struct tally *tally;
	uint32_t mapping;
	uint32_t routine; /* its id plus one, or 0 if its code could not be read */
	uint64_t return_address;
};

/* A line within one copy of its function's code. */
struct statement {
	uint32_t location;
	int64_t count;
};

struct line_counter {
	struct harvest *harvest;
	VEC(struct hit) hits; /* by mapping and process */
	VEC(struct hit_routine) routines;

	struct map counts; /* by return address, for one process */
	struct executions executions;
	struct table chains; /* of frames, for one function; gives the ids of the statements */
	VEC(struct statement) statements;
	VEC(struct line) chain;
};

static void line_counter_deinit(struct line_counter *counter)
{
	vec_free(&counter->hits);
	vec_each (it, &counter->routines) {
		routine_deinit(&it->routine);
		vec_free(&it->locations);
	}
	vec_free(&counter->routines);
	map_deinit(&counter->counts);
	executions_deinit(&counter->executions);
	table_deinit(&counter->chains);
	vec_free(&counter->statements);
	vec_free(&counter->chain);
}

/* ---- Reading the functions that were hit ---- */

/* `shift` turns an address in the binary into an offset in the mapping. */
static struct cprof_error *add_routine(struct line_counter *counter, const struct callees *callees,
                                       const struct symbol *function, uint32_t mapping,
                                       uint64_t shift)
{
	TRY_ALLOC(vec_resize(&counter->routines, counter->routines.len + 1));
	struct hit_routine *added = &vec_last(&counter->routines);
	TRY(routine_read(&added->routine, callees, function));
	vec_each (address, &added->routine.instructions) {
		struct location head = {*address + shift, mapping};
		TRY_ALLOC(vec_push(&added->locations,
		                   profile_add_location(counter->harvest->profile, head, NULL)));
	}
	return NULL;
}

static struct cprof_error *read_routines(struct line_counter *counter, struct hit *hits,
                                         size_t count)
{
	const struct cprof_profile *profile = counter->harvest->profile;
	const struct mapping *mapping = profile_mapping(profile, hits->mapping);
	struct module_query query = {profile_text(profile, mapping->file),
	                             profile_text(profile, mapping->build_id)};
	struct module *module;
	TRY(module_open(counter->harvest->symbolizer.modules, &query, &module));
	if (!module_is_readable(module) || !debug_files_are_intact(&module->files))
		return NULL;
	TRY(module_read_symbols(module));
	CLEANUP(callees_deinit) struct callees callees = {0};
	TRY(callees_init(&callees, module));

	CLEANUP(map_deinit) struct map routine_ids = {0};
	for (struct hit *hit = hits; hit < hits + count; hit++) {
		uint64_t offset = profile_location(profile, hit->tally->locations[HOOK_SITE])->offset;
		uint64_t address;
		const struct symbol *function;
		if (!elf_file_address(module->files.binary, mapping->file_offset + offset, &address) ||
		    !(function = symbol_table_find(&module->symbols, address)))
			continue;
		uint64_t *id = map_put(&routine_ids, function->start);
		TRY_ALLOC(id);
		if (!*id) {
			TRY(add_routine(counter, &callees, function, hit->mapping, offset - address));
			*id = counter->routines.len;
		}
		hit->routine = counter->routines.items[*id - 1].locations.len ? *id : 0;
		hit->return_address = address + 1;
	}
	return NULL;
}

/* ---- From blocks to lines ---- */

/* Code that the compiler gives no place, such as a return that several statements share or the
 * start of an inlined function, seems to be at the line and column of the code before it. */
static bool is_at_new_place(const struct location *location, const struct location *previous)
{
	if (!location->line_count || !location->lines[0].line)
		return false;
	const struct line *now = location->lines, *before = previous->lines;
	if (!previous->line_count || now->line != before->line || now->column != before->column)
		return true;
	/* One line may be inlined twice in a row. */
	return now->function == before->function && location->line_count == previous->line_count &&
	       memcmp(now, before, location->line_count * sizeof(*now));
}

/* The blocks of a line are parts of one execution, so the line has the greatest of their counts.
 * Each place that a function is inlined at has other outer frames, and so is counted apart. */
static struct cprof_error *raise_statement(struct line_counter *counter, uint32_t id, int64_t count)
{
	const struct location *location = profile_location(counter->harvest->profile, id);
	TRY_ALLOC(vec_resize(&counter->chain, location->line_count));
	size_t size = location->line_count * sizeof(struct line);
	memcpy(counter->chain.items, location->lines, size);
	counter->chain.items[0].column = 0;
	uint32_t index = table_intern(&counter->chains, counter->chain.items, size);
	TRY_ALLOC(index < counter->statements.len ||
	          (index != TABLE_NONE && vec_push(&counter->statements, (struct statement){id})));
	struct statement *statement = &counter->statements.items[index];
	statement->count = MAX(statement->count, count);
	return NULL;
}

static struct cprof_error *find_statements(struct line_counter *counter, const struct run *run,
                                           const u32_vec *locations)
{
	const struct cprof_profile *profile = counter->harvest->profile;
	const struct location *previous = profile_location(profile, 0);
	for (uint32_t id = 0; id < run->routine->blocks.len; id++) {
		const struct block *block = &run->routine->blocks.items[id];
		int64_t count = executions_of(&counter->executions, run, id);
		for (uint32_t i = block->first; i < block->first + block->count; i++) {
			const struct location *location = profile_location(profile, locations->items[i]);
			if (count && is_at_new_place(location, previous))
				TRY(raise_statement(counter, locations->items[i], count));
			previous = location;
		}
		/* clang enters a loop by such a jump, which may be at the very place of the loop's test. */
		if (block->jumps_to_next)
			previous = profile_location(profile, 0);
	}
	return NULL;
}

static struct cprof_error *add_executions(struct harvest *harvest, uint32_t id, uint32_t labels,
                                          int64_t count)
{
	const struct location *location = profile_location(harvest->profile, id);
	if (location->line_count)
		id = harvest_narrow(harvest, id,
		                    (struct line){location->lines[0].function, 0, location->lines[0].line});
	struct sample sample = {harvest_lone_stack(harvest, id), labels};
	return harvest_add(harvest, sample, MEASURE_EXECUTIONS, count);
}

static struct cprof_error *add_statements(struct line_counter *counter, const struct run *run,
                                          uint32_t labels)
{
	table_clear(&counter->chains);
	counter->statements.len = 0;
	TRY(find_statements(counter, run, &((const struct hit_routine *)run->routine)->locations));
	vec_each (statement, &counter->statements)
		TRY(add_executions(counter->harvest, statement->location, labels, statement->count));
	return NULL;
}

/* Without lines there is nothing to infer, and a hook's own count is all that can be shown. */
static bool can_infer(const struct line_counter *counter, const struct hit *hit)
{
	if (!hit->routine)
		return false;
	const struct cprof_profile *profile = counter->harvest->profile;
	const struct location *entry =
	    profile_location(profile, counter->routines.items[hit->routine - 1].locations.items[0]);
	return entry->line_count && profile_function(profile, entry->lines[0].function)->file;
}

static struct cprof_error *count_process(struct line_counter *counter, struct hit *hits,
                                         size_t count)
{
	struct executions *executions = &counter->executions;
	executions->runs.len = 0;
	map_clear(&counter->counts);
	for (const struct hit *hit = hits; hit < hits + count; hit++) {
		const struct tally *tally = hit->tally;
		if (!can_infer(counter, hit)) {
			TRY(add_executions(counter->harvest, tally->locations[HOOK_SITE], tally->labels,
			                   tally->count));
			continue;
		}
		uint64_t *sum = map_put(&counter->counts, hit->return_address);
		TRY_ALLOC(sum);
		if ((*sum += tally->count) > INT64_MAX)
			return value_overflow(counter->harvest->profile, MEASURE_EXECUTIONS);
		struct hit_routine *routine = &counter->routines.items[hit->routine - 1];
		if (routine->last_process != tally->process)
			TRY_ALLOC(vec_push(&executions->runs, (struct run){&routine->routine}));
		routine->last_process = tally->process;
	}
	TRY(executions_solve(executions, &counter->counts));
	vec_each (run, &executions->runs)
		TRY(add_statements(counter, run, hits->tally->labels));
	return NULL;
}

/* ---- Grouping the hits ---- */

static int compare_mappings(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	return COMPARE(a->mapping, b->mapping);
}

static int compare_processes(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	return compare_mappings(a, b) ?: COMPARE(a->tally->process, b->tally->process);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	return compare_processes(a, b) ?: COMPARE(a->tally, b->tally);
}

static struct cprof_error *each_group (struct line_counter *counter, comparison_fn_t compare,
                                       struct cprof_error * (*work)(struct line_counter * counter,
                                                                    struct hit *hits, size_t count))
{
	struct hit *hits = counter->hits.items;
	for (size_t first = 0, end = 0; first < counter->hits.len; first = end) {
		while (end < counter->hits.len && !compare(&hits[first], &hits[end]))
			end++;
		TRY(work(counter, &hits[first], end - first));
	}
	return NULL;
}

struct cprof_error *harvest_lines(struct harvest *harvest)
{
	CLEANUP(line_counter_deinit) struct line_counter counter = {harvest};
	vec_each (tally, &harvest->tallies) {
		uint32_t mapping = profile_location(harvest->profile, tally->locations[HOOK_SITE])->mapping;
		if (tally->kinds == CPROF_LINES)
			TRY_ALLOC(vec_push(&counter.hits, (struct hit){tally, mapping}));
	}
	vec_sort(&counter.hits, compare_hits);
	TRY(each_group (&counter, compare_mappings, read_routines));
	TRY(symbolizer_run(&harvest->symbolizer, harvest->profile));
	return each_group (&counter, compare_processes, count_process);
}
