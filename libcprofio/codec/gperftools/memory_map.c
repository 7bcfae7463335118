/* A line is as in /proc/PID/maps, or "START-LIMIT: PATH", or "NAME=VALUE", after which a path may
 * start with $NAME. Other lines are ignored. */
#include "codec/gperftools/gperftools.h"

#include "base/buffer.h"
#include "base/number.h"
#include "trace/tracker.h"

#include <limits.h>

struct map_reader {
	VEC(struct mapping) mappings;
	struct table names;
	VEC(struct span) values; /* by name */
	struct buffer path;
};

static void map_reader_deinit(struct map_reader *reader)
{
	vec_free(&reader->mappings);
	table_deinit(&reader->names);
	vec_free(&reader->values);
	buffer_deinit(&reader->path);
}

static bool parse_brief(struct span line, struct code_range *range, struct span *path)
{
	struct span start, limit;
	*range = (struct code_range){0};
	if (!span_split(&line, '-', &start) || !span_split(&line, ':', &limit) || !line.data)
		return false;
	*path = span_trim_start(line);
	return number_parse_u64(start, 16, &range->start) && number_parse_u64(limit, 16, &range->limit);
}

static struct cprof_error *define(struct map_reader *reader, struct span line)
{
	struct span name;
	if (!span_split(&line, '=', &name) || !line.data || line.size > PATH_MAX)
		return NULL;
	uint32_t id = table_intern(&reader->names, name.data, name.size);
	TRY_ALLOC(id != TABLE_NONE && vec_resize(&reader->values, table_len(&reader->names)));
	reader->values.items[id] = line;
	return NULL;
}

static struct span expand(struct map_reader *reader, struct span path)
{
	struct span rest = path, name;
	if (!span_starts(path, SPAN("$")) || !span_split(&rest, '/', &name))
		return path;
	uint32_t id = table_find(&reader->names, name.data + 1, name.size - 1);
	if (id >= reader->values.len)
		return path;
	reader->path.len = 0;
	buffer_put(&reader->path, reader->values.items[id]);
	buffer_put(&reader->path, span_from(path, name.size));
	return buffer_span(&reader->path);
}

static bool is_program(struct span path)
{
	return path.size && !span_starts(path, SPAN("[")) && !span_ends(path, SPAN(".so")) &&
	       !span_find(span_basename(path), SPAN(".so."));
}

static int compare_ranges(const void *first, const void *second)
{
	const struct memory_range *a = first, *b = second;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->mapping, b->mapping);
}

struct cprof_error *memory_map_read(memory_map *map, struct cprof_profile *profile,
                                    struct span text)
{
	CLEANUP(map_reader_deinit) struct map_reader reader = {0};
	for (struct span line, path; span_split(&text, '\n', &line);) {
		struct code_range range = {0};
		line = span_trim(line);
		if (!code_range_parse(line, &range, &path) && !parse_brief(line, &range, &path)) {
			TRY(define(&reader, line));
			continue;
		}
		struct mapping mapping = {range.start, range.limit, range.file_offset,
		                          profile_add_string(profile, expand(&reader, path))};
		TRY_ALLOC(!reader.path.failure && vec_push(&reader.mappings, mapping));
		/* The first mapping of a profile is the program's. */
		if (profile->mappings.len == 1 && is_program(path))
			profile_add_mapping(profile, mapping);
	}
	vec_each (mapping, &reader.mappings) {
		struct memory_range range = {mapping->start, mapping->limit,
		                             profile_add_mapping(profile, *mapping)};
		TRY_ALLOC(vec_push(map, range));
	}
	vec_sort(map, compare_ranges);
	return NULL;
}

uint32_t memory_map_locate(const memory_map *map, struct cprof_profile *profile, uint64_t address)
{
	size_t before = LOWER_BOUND(map->len, i, map->items[i].start <= address);
	/* With no address at all, it would be no location. */
	struct location location = {.offset = MIN(address, NO_ADDRESS - 1)};
	if (before && address < map->items[before - 1].limit) {
		location.offset = address - map->items[before - 1].start;
		location.mapping = map->items[before - 1].mapping;
	}
	return profile_add_location(profile, location, NULL);
}
