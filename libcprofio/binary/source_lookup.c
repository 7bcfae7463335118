#include "binary/source_lookup.h"

#include "base/parallel.h"

/* Each thread has libdwarf read the header of every unit, so more than this gain nothing. */
enum { MAX_WORKERS = 8 };

struct unit_task {
	uint64_t root_offset;
	size_t first, count; /* in by_unit */
	struct span missing_split;
};

/* A .dwo or .dwp file, with the offsets of its units' roots by their ids. */
struct split_reader {
	struct debug_reader reader;
	struct map root_of;
};

struct lookup_worker {
	struct debug_reader main, supplement;
	struct split_reader package;
	struct unit_frames frames;
};

static struct cprof_error *open_split(struct split_reader *split, const struct debug_info *info)
{
	if (split->reader.info)
		return NULL;
	TRY(debug_reader_open(&split->reader, info));
	for (struct die next; die_next_unit(&split->reader, &next);) {
		AUTO_DIE struct die root = next;
		uint64_t id, *offset;
		if (die_split_id(root, &id)) {
			TRY_ALLOC(offset = map_put(&split->root_of, id));
			*offset = die_offset(root);
		}
	}
	return dwarf_file_error(&split->reader.file);
}

static struct die find_split_root(struct split_reader *split, uint64_t id)
{
	const uint64_t *offset = map_get(&split->root_of, id);
	return offset ? die_at(&split->reader, *offset) : (struct die){0};
}

static void close_split(struct split_reader *split)
{
	debug_reader_close(&split->reader);
	map_deinit(&split->root_of);
}

static struct cprof_error *open_worker(struct source_lookup *lookup, struct lookup_worker *worker)
{
	errno = 0;
	worker->frames.end_lines = lookup->end_lines;
	TRY(debug_reader_open(&worker->main, &lookup->main));
	return debug_reader_open(&worker->supplement, &lookup->supplement);
}

static struct cprof_error *read_unit(struct source_lookup *lookup, struct lookup_worker *worker,
                                     const struct unit_task *task, const struct unit *unit,
                                     struct die root, struct die content)
{
	struct unit own = content.reader == root.reader ? *unit : unit_of_split(*unit, root, content);
	TRY(unit_frames_find(&worker->frames, &own, root, content, lookup->by_unit.items + task->first,
	                     task->count));
	TRY(dwarf_file_error(&worker->main.file));
	TRY(dwarf_file_error(&worker->supplement.file));
	return dwarf_file_error(&content.reader->file);
}

/* Without the split unit there are still lines, and the symbol table gives names. */
static struct cprof_error *read_split_unit(struct source_lookup *lookup,
                                           struct lookup_worker *worker, struct unit_task *task,
                                           const struct unit *unit, struct die root, uint64_t id)
{
	TRY(open_split(&worker->package, &lookup->package));
	AUTO_DIE struct die packed = find_split_root(&worker->package, id);
	if (packed.handle)
		return read_unit(lookup, worker, task, unit, root, packed);

	struct span name =
	    die_text(unit, root, unit->version < 5 ? DW_AT_GNU_dwo_name : DW_AT_dwo_name);
	CLEANUP(elf_file_cleanup) struct elf_file *file = NULL;
	TRY(debug_files_open_split(lookup->files, die_text(unit, root, DW_AT_comp_dir).data, name.data,
	                           &file));
	struct debug_info info = {.elf = file, .is_split = true};
	TRY(debug_info_load(&info, 1));
	CLEANUP(close_split) struct split_reader split = {0};
	TRY(open_split(&split, &info));
	AUTO_DIE struct die content = find_split_root(&split, id);
	if (!content.handle)
		task->missing_split = name;
	return read_unit(lookup, worker, task, unit, root, content.handle ? content : root);
}

static struct cprof_error *run_task(void *context, size_t item, unsigned worker_number)
{
	struct source_lookup *lookup = context;
	struct lookup_worker *worker = &lookup->workers.items[worker_number];
	struct unit_task *task = &lookup->tasks.items[item];
	TRY(open_worker(lookup, worker));
	AUTO_DIE struct die root = die_at(&worker->main, task->root_offset);
	if (!root.handle)
		return dwarf_file_error(&worker->main.file);
	struct unit unit = unit_of(root, &worker->supplement);
	uint64_t id;
	return die_split_id(root, &id) ? read_split_unit(lookup, worker, task, &unit, root, id)
	                               : read_unit(lookup, worker, task, &unit, root, root);
}

static int compare_queries(const void *a, const void *b)
{
	return COMPARE(*(struct source_query *const *)a, *(struct source_query *const *)b);
}

/* Makes a task of the queries in a unit's ranges that no earlier unit has taken: where a linker
 * keeps one of several copies of a function, it is the first. */
static struct cprof_error *add_task(struct source_lookup *lookup, struct die root,
                                    const range_vec *ranges, bool *taken)
{
	struct source_query *queries = lookup->queries.items;
	size_t count = lookup->queries.len, first = lookup->by_unit.len;
	vec_each (range, ranges) {
		for (size_t i = LOWER_BOUND(count, at, queries[at].address < range->start);
		     i < count && queries[i].address < range->end; i++) {
			if (!taken[i])
				TRY_ALLOC(vec_push(&lookup->by_unit, &queries[i]));
			taken[i] = true;
		}
	}
	struct unit_task task = {die_offset(root), first, lookup->by_unit.len - first};
	if (task.count) {
		qsort(lookup->by_unit.items + first, task.count, sizeof(queries), compare_queries);
		TRY_ALLOC(vec_push(&lookup->tasks, task));
	}
	return NULL;
}

/* Goes by the units' own ranges, since .debug_aranges is often absent or lists only some units. */
static struct cprof_error *list_tasks(struct source_lookup *lookup, struct lookup_worker *worker)
{
	AUTO_FREE bool *taken = calloc(lookup->queries.len, sizeof(*taken));
	TRY_ALLOC(taken);
	AUTO_VEC range_vec ranges = {0};
	TRY(open_worker(lookup, worker));
	for (struct die next;
	     lookup->by_unit.len < lookup->queries.len && die_next_unit(&worker->main, &next);) {
		AUTO_DIE struct die root = next;
		struct unit unit = unit_of(root, &worker->supplement);
		TRY(ranges_of(&unit, root, &ranges));
		TRY(add_task(lookup, root, &ranges, taken));
	}
	return dwarf_file_error(&worker->main.file);
}

struct cprof_error *source_lookup_run(struct source_lookup *lookup)
{
	const struct debug_files *files = lookup->files;
	if (!lookup->queries.len || !elf_file_section(debug_files_best(files), ".debug_info"))
		return NULL;
	unsigned jobs = MIN(parallel_jobs(lookup->jobs), MAX_WORKERS);
	lookup->main.elf = debug_files_best(files);
	lookup->supplement.elf = files->supplement;
	lookup->package = (struct debug_info){.elf = files->package, .is_split = true};
	TRY(debug_info_load(&lookup->main, jobs));
	TRY(debug_info_load(&lookup->supplement, jobs));
	TRY(debug_info_load(&lookup->package, jobs));

	TRY_ALLOC(vec_resize(&lookup->workers, jobs));
	TRY(list_tasks(lookup, &lookup->workers.items[0]));
	TRY(parallel_for(jobs, lookup->tasks.len, run_task, lookup));
	vec_each (task, &lookup->tasks)
		if (!lookup->missing_split.size)
			lookup->missing_split = task->missing_split;
	return NULL;
}

void source_lookup_deinit(struct source_lookup *lookup)
{
	vec_each (worker, &lookup->workers) {
		debug_reader_close(&worker->main);
		debug_reader_close(&worker->supplement);
		close_split(&worker->package);
		unit_frames_deinit(&worker->frames);
	}
	vec_free(&lookup->workers);
	vec_free(&lookup->by_unit);
	vec_free(&lookup->tasks);
	vec_free(&lookup->queries);
}
