#include "binary/debug_info.h"

#include "base/parallel.h"

/* Each section's name, and its name in a split file. */
static const char *const names[DEBUG_SECTIONS][2] = {
    [DEBUG_INFO] = {".debug_info", ".debug_info.dwo"},
    [DEBUG_STR] = {".debug_str", ".debug_str.dwo"},
    [DEBUG_ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo"},
    [DEBUG_STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
    [DEBUG_LINE_STR] = {".debug_line_str"},
    [DEBUG_ADDR] = {".debug_addr"},
    [DEBUG_RANGES] = {".debug_ranges"},
    [DEBUG_RNGLISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
    [DEBUG_CU_INDEX] = {NULL, ".debug_cu_index"},
    [DEBUG_LINE] = {".debug_line"},
};

static struct cprof_error *load_section(void *context, size_t section, UNUSED unsigned worker)
{
	struct debug_info *info = context;
	const char *name = names[section][info->is_split];
	info->sections[section] = SPAN("");
	return name && info->elf ? elf_file_content(info->elf, name, &info->sections[section]) : NULL;
}

struct cprof_error *debug_info_load(struct debug_info *info, unsigned jobs)
{
	bool is_compressed = false;
	info->code_start = UINT64_MAX;
	for (size_t i = 0; info->elf && i < info->elf->sections.len; i++) {
		const GElf_Shdr *header = &info->elf->sections.items[i].header;
		is_compressed |= (header->sh_flags & SHF_COMPRESSED) != 0;
		if (header->sh_flags & SHF_EXECINSTR)
			info->code_start = MIN(info->code_start, header->sh_addr);
	}
	return parallel_for(is_compressed ? jobs : 1, DEBUG_SECTIONS, load_section, info);
}

struct cursor debug_info_at(const struct debug_info *info, enum debug_section section,
                            uint64_t offset)
{
	struct cursor cur = cursor_over(info->sections[section]);
	cur.big_endian = info->elf && elf_file_is_big_endian(info->elf);
	cursor_bytes(&cur, offset);
	return cur;
}

struct cprof_error *debug_reader_open(struct debug_reader *reader, const struct debug_info *info)
{
	if (reader->info)
		return NULL;
	reader->info = info;
	if (!info->sections[DEBUG_INFO].size)
		return NULL;
	for (size_t i = 0; i < DEBUG_LINE; i++)
		dwarf_file_add(&reader->file,
		               (struct dwarf_section){names[i][info->is_split], info->sections[i]});
	return dwarf_file_open(&reader->file, info->elf, info->is_split);
}

void debug_reader_close(struct debug_reader *reader)
{
	dwarf_file_close(&reader->file);
	reader->info = NULL;
}
