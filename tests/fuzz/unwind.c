/* The input is a binary that is mapped whole, and also the stack. */
#include "binary.h"

#include "binary/module_parts.h"
#include "binary/unwind.h"

enum { WALKS = 48 };

static bool find_mapping(void *context, uint64_t address, struct unwind_mapping *ret)
{
	*ret = *(const struct unwind_mapping *)context;
	return address < ret->limit;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(module_set_cleanup) struct module_set *modules = module_set_create(NULL);
	struct module_query query = {.path = as_file(data, size), .pid = getpid()};
	struct unwind_mapping mapping = {.limit = size};
	must(module_open(modules, &query, &mapping.module));
	const struct elf_file *binary = mapping.module->files.binary;
	const struct elf_section *text = binary ? elf_file_section(binary, ".text") : NULL;
	uint64_t start = text ? text->header.sh_offset : 0, length = text ? text->bytes.size : size;

	struct unwind_input input = {.registers.known = MACHINE_ALL_REGISTERS,
	                             .stack.bytes = {(const char *)data, size},
	                             .find_mapping = find_mapping,
	                             .context = &mapping};
	AUTO_VEC u64_vec addresses = {0};
	for (uint64_t i = 0; i < WALKS; i++) {
		for (size_t number = 0; number < MACHINE_PC; number++)
			input.registers.values[number] = (i + number) * MACHINE_WORD;
		input.registers.values[MACHINE_PC] = start + length * i / WALKS;
		bool whole;
		addresses.len = 0;
		must(unwind_stack(&input, &addresses, &whole));
	}
	return 0;
}
