#include "binary/symbol_map.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* A symbol is listed in the one or two cells that it touches, in the finest of several grids whose
 * cells are at least as large as it is. So adding and finding take constant time, in any order. */
enum { FINEST_CELL_BITS = 8, GRID_STEP_BITS = 4, GRIDS = 14, READ_SIZE = 1 << 18 };

struct symbol_link {
	uint32_t symbol;
	uint32_t older; /* the next link in the cell, plus one; 0 at the end */
};

static unsigned cell_bits(unsigned grid)
{
	return FINEST_CELL_BITS + grid * GRID_STEP_BITS;
}

static uint64_t cell_key(unsigned grid, uint64_t address)
{
	return address >> cell_bits(grid) << FINEST_CELL_BITS | grid;
}

static bool link_last_symbol(struct symbol_map *map, uint64_t cell)
{
	uint64_t *newest = map_put(&map->cells, cell);
	if (!newest || !vec_push(&map->links, (struct symbol_link){map->symbols.len - 1, *newest}))
		return false;
	*newest = map->links.len;
	return true;
}

static struct cprof_error *add_symbol(struct symbol_map *map, struct map_symbol symbol)
{
	unsigned grid = 0;
	while (grid < GRIDS && (symbol.size - 1) >> cell_bits(grid))
		grid++;
	uint64_t last = symbol.start + symbol.size - 1;
	if (grid == GRIDS || last < symbol.start || !symbol.name.size)
		return NULL;
	TRY_ALLOC((symbol.name.data = arena_copy(&map->names, symbol.name)) &&
	          vec_push(&map->symbols, symbol));
	map->grids |= 1U << grid;
	TRY_ALLOC(link_last_symbol(map, cell_key(grid, symbol.start)));
	if (cell_key(grid, last) != cell_key(grid, symbol.start))
		TRY_ALLOC(link_last_symbol(map, cell_key(grid, last)));
	return NULL;
}

const struct map_symbol *symbol_map_find(const struct symbol_map *map, uint64_t address)
{
	const struct map_symbol *best = NULL;
	for (uint32_t left = map->grids; left; left &= left - 1) {
		const uint64_t *newest = map_get(&map->cells, cell_key(__builtin_ctz(left), address));
		for (uint32_t link = newest ? *newest : 0; link; link = map->links.items[link - 1].older) {
			const struct map_symbol *symbol =
			    &map->symbols.items[map->links.items[link - 1].symbol];
			if (address - symbol->start < symbol->size) {
				best = best && best > symbol ? best : symbol;
				break;
			}
		}
	}
	return best;
}

static bool take_hex(struct span *line, uint64_t *ret)
{
	struct span word = span_take_word(line);
	return number_parse_u64(span_starts(word, SPAN("0x")) ? span_from(word, 2) : word, 16, ret);
}

void symbol_map_perf_path(pid_t pid, char ret[SYMBOL_MAP_PATH_SIZE])
{
	AUTO_BUFFER struct buffer status = {0};
	snprintf(ret, SYMBOL_MAP_PATH_SIZE, "/proc/%d/status", pid);
	const char *ids = file_read(ret, &status) ? NULL : strstr(buffer_text(&status), "\nNSpid:");
	if (!ids) {
		snprintf(ret, SYMBOL_MAP_PATH_SIZE, "/tmp/perf-%d.map", pid);
		return;
	}
	/* The last id on that line is the one that the process knows itself by. */
	struct span line = span_between(ids + 1, strchrnul(ids + 1, '\n')), own_id = {0};
	while (line.size)
		own_id = span_take_word(&line);
	/* The plain path still serves when the process has ended. */
	struct stat ours, theirs;
	int size = snprintf(ret, SYMBOL_MAP_PATH_SIZE, "/proc/%d/root/tmp", pid);
	if (stat(ret, &theirs) ||
	    (!stat("/tmp", &ours) && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino))
		size = snprintf(ret, SYMBOL_MAP_PATH_SIZE, "/tmp");
	snprintf(ret + size, SYMBOL_MAP_PATH_SIZE - size, "/perf-%.*s.map", SPAN_ARGS(own_id));
}

static struct cprof_error *add_perf_lines(struct symbol_map *map, struct span text)
{
	for (struct span line; span_split(&text, '\n', &line);) {
		struct map_symbol symbol = {0};
		line = span_trim(line);
		if (take_hex(&line, &symbol.start) && take_hex(&line, &symbol.size)) {
			symbol.name = span_trim_start(line);
			TRY(add_symbol(map, symbol));
		}
	}
	return NULL;
}

struct cprof_error *symbol_map_read_perf(struct symbol_map *map, const char *path, uid_t owner)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) ||
	    (status.st_uid && status.st_uid != owner && status.st_uid != geteuid()))
		return NULL;
	uint64_t size = MIN((uint64_t)status.st_size, LIMIT_HELD_BYTES);
	if (size < map->bytes_read)
		map->bytes_read = 0; /* it has been written anew */
	if (size == map->bytes_read)
		return NULL;
	AUTO_FREE char *text = malloc(READ_SIZE);
	TRY_ALLOC(text);
	while (map->bytes_read < size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, text, READ_SIZE, (off_t)map->bytes_read));
		const char *end = got > 0 ? memrchr(text, '\n', got) : NULL;
		if (!end && got < READ_SIZE)
			break;
		if (end)
			TRY(add_perf_lines(map, span_between(text, end)));
		map->bytes_read += end ? end + 1 - text : got;
	}
	return NULL;
}

void symbol_map_deinit(struct symbol_map *map)
{
	vec_free(&map->symbols);
	arena_deinit(&map->names);
	map_deinit(&map->cells);
	vec_free(&map->links);
	*map = (struct symbol_map){0};
}
