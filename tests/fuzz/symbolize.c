/* The input is a binary that a profile names. */
#include "binary.h"

#include "binary/module_parts.h"
#include "binary/symbolize.h"

enum { ADDRESSES = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(module_set_cleanup) struct module_set *modules = module_set_create(NULL);
	/* With a pid the file is read into the heap, where a sanitizer sees every overrun. */
	struct module_query query = {.path = as_file(data, size), .pid = getpid()};
	struct module *module;
	must(module_open(modules, &query, &module));
	const struct elf_section *text =
	    module_is_readable(module) ? elf_file_section(module->files.binary, ".text") : NULL;
	uint64_t start = text ? text->header.sh_offset : 0, length = text ? text->bytes.size : size;

	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	struct mapping whole = {.limit = size, .file = profile_add_text(profile, query.path)};
	whole.build_id = profile_add_text(profile, module_id(module));
	struct location head = {.mapping = profile_add_mapping(profile, whole)};
	for (uint64_t i = 0; i < ADDRESSES; i++) {
		head.offset = start + length * i / ADDRESSES;
		profile_add_location(profile, head, NULL);
	}
	CLEANUP(symbolizer_deinit) struct symbolizer symbolizer = {modules, 1, size % 2};
	must(symbolizer_run(&symbolizer, profile));
	return 0;
}
