#include "binary/go.h"

#include "base/cursor.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

/* The words of the table's header, after its first eight bytes. */
enum {
	FUNCTION_COUNT,
	FILE_COUNT,
	TEXT_START,
	NAMES_OFFSET,
	UNITS_OFFSET,
	FILES_OFFSET,
	VALUES_OFFSET,
	FUNCTIONS_OFFSET,
	HEADER_WORDS,
};

static const struct elf_section *find_table(const struct elf_file *binary)
{
	const struct elf_section *section = elf_file_section(binary, ".gopclntab");
	return section ? section : elf_file_section(binary, ".data.rel.ro.gopclntab");
}

bool go_is_go(const struct elf_file *binary)
{
	return elf_file_section(binary, ".go.buildinfo");
}

static struct cursor skipping(struct cursor cur, uint64_t size)
{
	cursor_bytes(&cur, size);
	return cur;
}

/* The header's word is empty until it is relocated, and in newer versions for good. Go's code then
 * starts with the section, unless an external linker has put C code first. */
static uint64_t find_text_start(const struct elf_file *binary, uint64_t stated)
{
	const struct elf_section *text = elf_file_section(binary, ".text");
	if (stated || !text || elf_file_section(binary, ".eh_frame"))
		return stated;
	return text->header.sh_addr;
}

struct cprof_error *go_add_functions(const struct elf_file *binary, symbol_vec *symbols)
{
	const struct elf_section *section = find_table(binary);
	if (!section)
		return NULL;
	struct cursor table = cursor_over(section->bytes);
	table.big_endian = elf_file_is_big_endian(binary);
	struct cursor cur = table;
	uint32_t magic = cursor_u32(&cur);
	cursor_u32(&cur);
	uint64_t header[HEADER_WORDS];
	for (size_t i = 0; i < HEADER_WORDS; i++)
		header[i] = cursor_uint(&cur, elf_file_word_size(binary));
	uint64_t text = find_text_start(binary, header[TEXT_START]);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || !text)
		return NULL;

	/* Pairs of a function's start and the offset of its record, and then the last one's end. */
	struct cursor names = skipping(table, header[NAMES_OFFSET]);
	struct cursor records = skipping(table, header[FUNCTIONS_OFFSET]), pairs = records;
	struct symbol symbol = {.end = text + cursor_u32(&pairs)};
	for (uint64_t i = 0; i < header[FUNCTION_COUNT] && !pairs.failed; i++) {
		struct cursor record = skipping(records, cursor_u32(&pairs) + sizeof(uint32_t));
		struct cursor name = skipping(names, cursor_u32(&record));
		symbol.start = symbol.end;
		symbol.end = text + cursor_u32(&pairs);
		symbol.name = cursor_string(&name);
		if (symbol.name.size && symbol.start < symbol.end)
			TRY_ALLOC(vec_push(symbols, symbol));
	}
	return NULL;
}

enum go_frame go_frame_of(struct span function)
{
	static const struct {
		const char *name;
		enum go_frame frame;
	} special[] = {
	    {"runtime.goexit", GO_FRAME_FIRST},       {"runtime.mstart", GO_FRAME_FIRST},
	    {"runtime.rt0_go", GO_FRAME_FIRST},       {"runtime.clone", GO_FRAME_FIRST},
	    {"runtime.mcall", GO_FRAME_FIRST},        {"runtime.morestack", GO_FRAME_FIRST},
	    {"runtime.systemstack", GO_FRAME_FIRST},  {"runtime.asmcgocall", GO_FRAME_FIRST},
	    {"runtime.nanotime1", GO_FRAME_SWITCHES}, {"time.now", GO_FRAME_SWITCHES},
	    {"runtime.walltime", GO_FRAME_SWITCHES},  {"runtime.vgetrandom1", GO_FRAME_SWITCHES},
	};
	if (span_ends(function, SPAN(".abi0")))
		function.size -= strlen(".abi0");
	for (size_t i = 0; i < COUNT_OF(special); i++)
		if (span_is(function, special[i].name))
			return special[i].frame;
	return GO_FRAME_USUAL;
}
