/* Code that has no file takes its names from the perf map that its JIT writes. The map is read as
 * samples come, because a JIT reuses addresses. */
#include "base/buffer.h"
#include "base/clock.h"
#include "binary/symbol_map.h"
#include "trace/state.h"

#include <stdio.h>
#include <sys/stat.h>

enum { REREAD_NS = 5000000 };

struct jit {
	char path[SYMBOL_MAP_PATH_SIZE];
	uid_t owner;
	struct symbol_map symbols;
	int64_t read_at;
	uint32_t mapping;
	struct map locations; /* by address: a pair of the symbol's number, or 0, and the location */
	u32_vec unnamed;
};

static void read_map(struct tracker *tracker, struct jit *jit)
{
	if (!tracker->options.no_symbolize)
		profile_check(tracker->profile,
		              !symbol_map_read_perf(&jit->symbols, jit->path, jit->owner));
	jit->read_at = clock_ns(CLOCK_MONOTONIC_COARSE);
}

static struct jit *jit_create(struct tracker *tracker, pid_t pid)
{
	struct jit *jit = calloc(1, sizeof(*jit));
	if (!profile_check(tracker->profile, jit))
		return NULL;
	/* Under this name, as in perf's own output, reports know the frames for a JIT's. */
	snprintf(jit->path, sizeof(jit->path), "/tmp/perf-%d.map", pid);
	struct mapping mapping = {.limit = UINT64_C(1) << 56, .flags = MAPPING_HAS_FUNCTIONS};
	mapping.file = profile_add_text(tracker->profile, jit->path);
	jit->mapping = code_add_mapping(tracker, mapping);

	if (tracker->options.live) {
		char folder[32];
		struct stat status;
		snprintf(folder, sizeof(folder), "/proc/%d", pid);
		jit->owner = stat(folder, &status) ? 0 : status.st_uid;
		symbol_map_perf_path(pid, jit->path);
	}
	read_map(tracker, jit);
	return jit;
}

uint32_t jit_location(struct tracker *tracker, struct process *process, uint64_t address)
{
	struct cprof_profile *profile = tracker->profile;
	if (!process->jit && !(process->jit = jit_create(tracker, process->pid)))
		return 0;
	struct jit *jit = process->jit;
	if (tracker->options.live && clock_ns(CLOCK_MONOTONIC_COARSE) - jit->read_at >= REREAD_NS)
		read_map(tracker, jit);

	const struct map_symbol *symbol = symbol_map_find(&jit->symbols, address);
	uint32_t number = symbol ? symbol - jit->symbols.symbols.items + 1 : 0;
	uint64_t *known = map_put(&jit->locations, address);
	if (!profile_check(profile, known))
		return 0;
	if (!*known || *known >> 32 != number) {
		struct location head = {.offset = address, .mapping = jit->mapping};
		uint32_t location = code_named_location(profile, head, symbol ? symbol->name : SPAN(""));
		if (!symbol)
			profile_check(profile, vec_push(&jit->unnamed, location));
		*known = map_pair(number, location);
	}
	return (uint32_t)*known;
}

void jit_catch_up(struct tracker *tracker, struct jit *jit)
{
	struct cprof_profile *profile = tracker->profile;
	if (tracker->options.no_symbolize)
		return;
	if (tracker->options.live)
		read_map(tracker, jit);
	size_t still_unnamed = 0;
	vec_each (location, &jit->unnamed) {
		const struct map_symbol *symbol =
		    symbol_map_find(&jit->symbols, profile_location(profile, *location)->offset);
		if (symbol)
			code_name_later(profile, *location, symbol->name);
		else
			jit->unnamed.items[still_unnamed++] = *location;
	}
	jit->unnamed.len = still_unnamed;
	profile->mappings.items[jit->mapping].note = profile_add_text(
	    profile, jit->symbols.symbols.len
	                 ? "symbols from the JIT's perf map"
	                 : "no symbols: the code has no file, and the program wrote no such perf map");
}

void jit_destroy(struct jit *jit)
{
	symbol_map_deinit(&jit->symbols);
	map_deinit(&jit->locations);
	vec_free(&jit->unnamed);
	free(jit);
}
