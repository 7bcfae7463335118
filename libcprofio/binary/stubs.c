#include "binary/stubs.h"

#include "base/cursor.h"
#include "base/map.h"
#include "binary/cfi.h"
#include "binary/machine.h"

enum { USUAL_STUB_SIZE = 16, SHORT_STUB_SIZE = 8 };

/* Where the first instruction with this opcode and a 32-bit displacement points, or 0. */
static uint64_t find_target(struct span code, uint64_t address, struct span opcode)
{
	const char *at = span_find(code, opcode);
	if (!at)
		return 0;
	struct cursor cur = cursor_over(span_between(at + opcode.size, span_end(code)));
	int32_t displacement = (int32_t)cursor_u32(&cur);
	return cur.failed ? 0 : address + (code.size - cursor_left(&cur)) + displacement;
}

/* Adds the section's stubs without names, and maps the slot that each jumps through to it. */
static struct cprof_error *list_stubs(const struct elf_section *section, struct map *by_slot,
                                      symbol_vec *stubs)
{
	const GElf_Shdr *header = &section->header;
	uint64_t stated = header->sh_entsize ? header->sh_entsize : header->sh_addralign;
	size_t size = stated == SHORT_STUB_SIZE ? SHORT_STUB_SIZE : USUAL_STUB_SIZE;
	for (size_t at = 0; at + size <= section->bytes.size; at += size) {
		uint64_t start = header->sh_addr + at;
		struct span code = {section->bytes.data + at, size};
		uint64_t *stub = map_put(by_slot, find_target(code, start, SPAN(MACHINE_JUMP_THROUGH)));
		TRY_ALLOC(stub && vec_push(stubs, (struct symbol){start, start + size}));
		*stub = stubs->len - 1;
	}
	return NULL;
}

/* The function that a relocation puts in a slot; empty if it is not known. */
static struct span name_of_target(const struct elf_file *binary, const struct symbol_table *table,
                                  const struct elf_section *section, const GElf_Rela *relocation)
{
	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
		const struct symbol *resolver = symbol_table_find(table, relocation->r_addend);
		return resolver ? resolver->name : SPAN("");
	}
	if (section->header.sh_link >= binary->sections.len)
		return SPAN("");
	const struct elf_section *symbols = &binary->sections.items[section->header.sh_link];
	GElf_Sym entry;
	const char *name = NULL;
	if (gelf_getsym(elf_getdata(symbols->handle, NULL), GELF_R_SYM(relocation->r_info), &entry))
		name = elf_strptr(binary->elf, symbols->header.sh_link, entry.st_name);
	return span_of(name ? name : "");
}

static bool fills_a_slot(const GElf_Rela *relocation)
{
	uint32_t type = GELF_R_TYPE(relocation->r_info);
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE;
}

struct cprof_error *stubs_name_slots(const struct elf_file *binary,
                                     const struct symbol_table *table, symbol_vec *ret)
{
	vec_each (section, &binary->sections) {
		if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section->handle, NULL);
		GElf_Rela entry;
		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (fills_a_slot(&entry))
				TRY_ALLOC(
				    vec_push(ret, (struct symbol){entry.r_offset, entry.r_offset + MACHINE_WORD,
				                                  name_of_target(binary, table, section, &entry)}));
	}
	return NULL;
}

static struct cprof_error *name_stubs(const struct elf_file *binary, struct symbol_table *table,
                                      const struct map *by_slot, symbol_vec *stubs)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_VEC symbol_vec slots = {0};
	TRY(stubs_name_slots(binary, table, &slots));
	vec_each (slot, &slots) {
		const uint64_t *stub = map_get(by_slot, slot->start);
		if (!stub || !slot->name.size || stubs->items[*stub].name.size)
			continue;
		text.len = 0;
		buffer_printf(&text, "%.*s@plt", SPAN_ARGS(slot->name));
		const char *copy = arena_copy(&table->names, buffer_span(&text));
		TRY_ALLOC(copy && !text.failure);
		stubs->items[*stub].name = (struct span){copy, text.len};
	}
	return NULL;
}

static struct cprof_error *name_plt(const struct elf_file *binary, struct symbol_table *table,
                                    symbol_vec *ret)
{
	CLEANUP(map_deinit) struct map by_slot = {0};
	AUTO_VEC symbol_vec stubs = {0};
	vec_each (section, &binary->sections)
		if (elf_section_is_plt(section))
			TRY(list_stubs(section, &by_slot, &stubs));
	if (stubs.len)
		TRY(name_stubs(binary, table, &by_slot, &stubs));
	vec_each (stub, &stubs)
		if (stub->name.size)
			TRY_ALLOC(vec_push(ret, *stub));
	return NULL;
}

static struct cprof_error *name_vdso_bodies(const struct elf_file *vdso,
                                            const struct symbol_table *table, symbol_vec *ret)
{
	vec_each (symbol, &table->symbols) {
		size_t size = symbol->end - symbol->start;
		struct span code = span_head(elf_file_bytes_at(vdso, symbol->start), size);
		uint64_t body =
		    size <= USUAL_STUB_SIZE ? find_target(code, symbol->start, SPAN(MACHINE_JUMP)) : 0;
		uint64_t end = body ? cfi_function_limit(vdso, body) : 0;
		if (end && !symbol_table_find(table, body))
			TRY_ALLOC(vec_push(ret, (struct symbol){body, end, symbol->name}));
	}
	return NULL;
}

struct cprof_error *stubs_name(const struct elf_file *binary, struct symbol_table *table,
                               symbol_vec *ret)
{
	if (binary->header.e_machine != MACHINE_ELF)
		return NULL;
	return binary->storage == ELF_BORROWED ? name_vdso_bodies(binary, table, ret)
	                                       : name_plt(binary, table, ret);
}
