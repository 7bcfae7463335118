#include "binary/symbol_map.h"
#include "base/buffer.h"
#include "support/check.h"
#include "support/shell.h"

#include <inttypes.h>

static const char *name_at(const struct symbol_map *map, uint64_t address)
{
	const struct map_symbol *symbol = symbol_map_find(map, address);
	return symbol ? symbol->name.data : "";
}

Test(symbol_map, a_perf_map_is_read_as_it_grows_and_later_lines_win)
{
	CLEANUP(symbol_map_deinit) struct symbol_map map = {0};
	enter_scratch();
	assert_ok(symbol_map_read_perf(&map, "perf.map", 0));
	write_file("perf.map",
	           SPAN("1000 100 JS:*f a.js:1\r\nnonsense\n0x2000 0x0 none\n0x1080 0x10 ne"));
	assert_ok(symbol_map_read_perf(&map, "perf.map", 0));
	cr_expect_str_eq(name_at(&map, 0x1085), "JS:*f a.js:1");
	run_ok("echo wer >>perf.map");
	assert_ok(symbol_map_read_perf(&map, "perf.map", 0));
	cr_expect_str_eq(name_at(&map, 0x1085), "newer");
	cr_expect_str_eq(name_at(&map, 0x10ff), "JS:*f a.js:1");
	cr_expect_str_eq(name_at(&map, 0x1100), "");
	cr_expect_eq(map.symbols.len, 2);
}

Test(symbol_map, finding_agrees_with_a_search_of_every_symbol)
{
	enum { COUNT = 500, SPACE = 1 << 22 };
	uint64_t seed = 1;
	AUTO_BUFFER struct buffer text = {0};
	for (int i = 0; i < COUNT; i++) {
		uint64_t start = random_below(&seed, SPACE), largest = 2 << random_below(&seed, 18);
		buffer_printf(&text, "%" PRIx64 " %" PRIx64 " f\n", start,
		              random_below(&seed, largest) + 1);
	}
	write_file("perf.map", buffer_span(&text));
	CLEANUP(symbol_map_deinit) struct symbol_map map = {0};
	assert_ok(symbol_map_read_perf(&map, "perf.map", 0));
	cr_assert_eq(map.symbols.len, COUNT);
	for (int i = 0; i < 2000; i++) {
		uint64_t address = random_below(&seed, SPACE);
		const struct map_symbol *last = NULL;
		vec_each (symbol, &map.symbols)
			last = address - symbol->start < symbol->size ? symbol : last;
		cr_assert_eq(symbol_map_find(&map, address), last);
	}
}
