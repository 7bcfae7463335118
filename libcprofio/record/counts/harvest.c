#include "record/counts/harvest.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "model/value.h"

#include <linux/futex.h>

enum { MAX_TEXT_BYTES = 4096 };

struct cprof_error *harvest_init(struct harvest *harvest, const text_vec *debug_dirs)
{
	harvest->cells_seen = 1;
	harvest->symbolizer.end_lines = true;
	TRY_ALLOC(harvest->symbolizer.modules = module_set_create(debug_dirs));
	TRY_ALLOC(harvest->profile = profile_create());
	TRY(profile_add_type(harvest->profile, SPAN(VALUE_ENTRIES), SPAN("count")));
	TRY(profile_add_type(harvest->profile, SPAN(VALUE_CALLS), SPAN("count")));
	TRY(profile_add_type(harvest->profile, SPAN(VALUE_EXECUTIONS), SPAN("count")));
	return profile_add_type(harvest->profile, SPAN("wall"), SPAN("nanoseconds"));
}

void harvest_deinit(struct harvest *harvest)
{
	struct module_set *modules = harvest->symbolizer.modules;
	symbolizer_deinit(&harvest->symbolizer);
	module_set_destroy(modules);
	profile_destroy(harvest->profile);
	vec_free(&harvest->unfinished);
	map_deinit(&harvest->ids);
	vec_free(&harvest->live_threads);
	map_deinit(&harvest->thread_ends);
	vec_free(&harvest->tallies);
}

static const struct cell *cell_at(const struct harvest *harvest, uint32_t number)
{
	return (const struct cell *)harvest->memory + number;
}

bool harvest_cell(const struct harvest *harvest, uint32_t number, enum cell_type type,
                  struct cell *ret)
{
	if (!number || number >= harvest->cells_seen || ACQUIRE(cell_at(harvest, number)->type) != type)
		return false;
	/* By words, so that a count that is changing is not torn. */
	const uint64_t *shared = (const uint64_t *)cell_at(harvest, number);
	uint64_t words[sizeof(*ret) / sizeof(uint64_t)];
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = LOAD(shared[i]);
	memcpy(ret, words, sizeof(words));
	return true;
}

/* The second half of the memory, from an offset on. */
static struct span bytes_at(const struct harvest *harvest, uint32_t offset)
{
	struct span half = {harvest->memory + harvest->size / 2, harvest->size / 2};
	return span_from(half, MIN(offset, half.size));
}

uint32_t harvest_text(struct harvest *harvest, uint32_t offset)
{
	char text[MAX_TEXT_BYTES];
	struct span bytes = span_head(bytes_at(harvest, offset), sizeof(text));
	bytes.size = strnlen(bytes.data, bytes.size);
	memcpy(text, bytes.data, bytes.size);
	return profile_add_string(harvest->profile, (struct span){text, bytes.size});
}

static struct cprof_error *remember_id(struct harvest *harvest, enum cell_type type, uint32_t cell,
                                       uint32_t id)
{
	uint64_t *value = map_put(&harvest->ids, map_pair(type, cell));
	TRY_ALLOC(value);
	*value = id;
	return profile_error(harvest->profile);
}

static struct cprof_error *see_process(struct harvest *harvest, uint32_t number,
                                       const struct process_cell *process)
{
	struct task task = {.comm = task_name(process->comm), .pid = process->pid, .tid = NO_TASK_ID};
	return remember_id(harvest, CELL_PROCESS, number, profile_add_task(harvest->profile, task));
}

static struct cprof_error *see_mapping(struct harvest *harvest, uint32_t number,
                                       const struct mapping_cell *cell)
{
	struct cprof_profile *profile = harvest->profile;
	struct mapping mapping = {cell->start, cell->limit, cell->file_offset,
	                          harvest_text(harvest, cell->path)};
	AUTO_BUFFER struct buffer build_id = {0};
	for (size_t i = 0; i < MIN(cell->build_id_size, BUILD_ID_BYTES); i++)
		buffer_printf(&build_id, "%02x", cell->build_id[i]);
	struct module_query query = {profile_text(profile, mapping.file), buffer_text(&build_id)};
	TRY(buffer_error(&build_id));
	struct module *module;
	TRY(module_open(harvest->symbolizer.modules, &query, &module));
	mapping.build_id = profile_add_text(profile, module_id(module));
	return remember_id(harvest, CELL_MAPPING, number, profile_add_mapping(profile, mapping));
}

static struct cprof_error *see_thread(struct harvest *harvest, uint32_t number,
                                      const struct thread_cell *thread)
{
	struct span bytes = bytes_at(harvest, thread->lifeline & ~7U);
	if (bytes.size >= sizeof(pthread_mutex_t))
		TRY_ALLOC(vec_push(&harvest->live_threads,
		                   (struct live_thread){number, (const pthread_mutex_t *)bytes.data}));
	return NULL;
}

static struct cprof_error *see_cell(struct harvest *harvest, uint32_t number)
{
	struct cell cell;
	unsigned type = ACQUIRE(cell_at(harvest, number)->type);
	if (type == CELL_UNFINISHED)
		TRY_ALLOC(vec_push(&harvest->unfinished, number));
	else if (harvest_cell(harvest, number, CELL_PROCESS, &cell))
		return see_process(harvest, number, &cell.process);
	else if (harvest_cell(harvest, number, CELL_MAPPING, &cell))
		return see_mapping(harvest, number, &cell.mapping);
	else if (harvest_cell(harvest, number, CELL_THREAD, &cell))
		return see_thread(harvest, number, &cell.thread);
	harvest->damaged_cells += type > CELL_SCOPE;
	return NULL;
}

static struct cprof_error *note_dead_threads(struct harvest *harvest)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	size_t kept = 0;
	vec_each (thread, &harvest->live_threads) {
		if (!(LOAD(thread->lifeline->__data.__lock) & FUTEX_OWNER_DIED)) {
			harvest->live_threads.items[kept++] = *thread;
			continue;
		}
		uint64_t *end = map_put(&harvest->thread_ends, thread->cell);
		TRY_ALLOC(end);
		*end = now;
	}
	harvest->live_threads.len = kept;
	return NULL;
}

struct cprof_error *harvest_watch(struct harvest *harvest)
{
	TRY(note_dead_threads(harvest));
	uint32_t first_new = harvest->cells_seen;
	uint32_t claimed = LOAD(((const struct shared_header *)harvest->memory)->cells_used);
	harvest->cells_seen = MAX(first_new, MIN(claimed, harvest->size / 2 / sizeof(struct cell)));

	/* Those that are still unfinished are put back, behind the one being read. */
	size_t waiting = harvest->unfinished.len;
	harvest->unfinished.len = 0;
	for (size_t i = 0; i < waiting; i++)
		TRY(see_cell(harvest, harvest->unfinished.items[i]));
	for (uint32_t number = first_new; number < harvest->cells_seen; number++)
		TRY(see_cell(harvest, number));
	return NULL;
}

/* Copies a process or a mapping, and gives the id that it got when it was first seen. */
static bool find_seen(const struct harvest *harvest, uint32_t number, enum cell_type type,
                      struct cell *cell, uint32_t *ret)
{
	const uint64_t *id = map_get(&harvest->ids, map_pair(type, number));
	*ret = id ? *id : 0;
	return id && harvest_cell(harvest, number, type, cell);
}

static uint32_t locate(struct harvest *harvest, uint64_t address, uint32_t mapping)
{
	struct location head = {.offset = address};
	struct cell cell;
	if (find_seen(harvest, mapping, CELL_MAPPING, &cell, &head.mapping))
		head.offset -= cell.mapping.start;
	return profile_add_location(harvest->profile, head, NULL);
}

static struct cprof_error *add_tally(struct harvest *harvest, const struct cell *cell)
{
	const struct counter_cell *counter = &cell->counter;
	struct tally tally = {.process = cell->owner,
	                      .kinds = cell->tag & ALL_KINDS,
	                      .count = (int64_t)(counter->count - counter->cleared)};
	struct cell process;
	if (tally.count < 0 ||
	    !find_seen(harvest, cell->owner, CELL_PROCESS, &process, &tally.labels)) {
		harvest->damaged_cells++;
		return NULL;
	}
	if (!tally.count)
		return NULL;
	for (int i = 0; i < KEY_WORDS; i++)
		if (i == HOOK_SITE || tally.kinds != CPROF_LINES)
			tally.locations[i] =
			    locate(harvest, counter->key[i] - (i != FUNCTION), counter->mappings[i]);
	TRY_ALLOC(vec_push(&harvest->tallies, tally));
	return NULL;
}

struct cprof_error *harvest_tallies(struct harvest *harvest)
{
	struct cell cell;
	for (uint32_t number = 1; number < harvest->cells_seen; number++)
		if (harvest_cell(harvest, number, CELL_COUNTER, &cell))
			TRY(add_tally(harvest, &cell));
	return profile_error(harvest->profile);
}

struct cprof_error *harvest_add(struct harvest *harvest, struct sample sample, enum measure measure,
                                int64_t value)
{
	int64_t values[MEASURES] = {0};
	values[measure] = value;
	harvest->used[measure] = true;
	sample.time = NO_TIME;
	return profile_add_sample(harvest->profile, sample, values);
}

uint32_t harvest_narrow(struct harvest *harvest, uint32_t location, struct line frame)
{
	const struct location *place = profile_location(harvest->profile, location);
	return profile_add_location(harvest->profile,
	                            (struct location){place->offset, place->mapping, 1}, &frame);
}
