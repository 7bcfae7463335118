/* The input is a symbol to demangle, and a perf map. */
#include "binary.h"

#include "binary/demangle.h"
#include "binary/symbol_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	uint32_t name = profile_add_string(profile, (struct span){(const char *)data, size});
	profile_add_function(profile, (struct function){name, name});
	for (enum demangle_mode mode = DEMANGLE_DEFAULT; mode <= DEMANGLE_NONE; mode++)
		must(demangle_profile(profile, mode));

	CLEANUP(symbol_map_deinit) struct symbol_map map = {0};
	must(symbol_map_read_perf(&map, as_file(data, size), 0));
	vec_each (symbol, &map.symbols)
		if (!symbol_map_find(&map, symbol->start + symbol->size - 1))
			abort();
	return 0;
}
