#include "binary/dwarf_file.h"

/* As in ELF, section 0 is empty. */
static struct dwarf_section section_at(const struct dwarf_file *file, size_t index)
{
	return index ? file->sections[index - 1] : (struct dwarf_section){.name = ""};
}

static Dwarf_Small get_word_size(void *object)
{
	return elf_file_word_size(((const struct dwarf_file *)object)->elf);
}

static Dwarf_Unsigned get_section_count(void *object)
{
	return ((const struct dwarf_file *)object)->section_count + 1;
}

static bool is_big_endian(const struct dwarf_file *file)
{
	return elf_file_is_big_endian(file->elf);
}

#ifdef DW_LIBDWARF_VERSION_MAJOR

#if DW_LIBDWARF_VERSION_MAJOR == 0 && DW_LIBDWARF_VERSION_MINOR < 7
typedef Dwarf_Half section_index;
#else
typedef Dwarf_Unsigned section_index;
#endif

static int get_section(void *object, section_index index, Dwarf_Obj_Access_Section_a *ret,
                       UNUSED int *error)
{
	struct dwarf_section section = section_at(object, index);
	*ret = (Dwarf_Obj_Access_Section_a){
	    .as_name = section.name, .as_addr = section.address, .as_size = section.bytes.size};
	return DW_DLV_OK;
}

static Dwarf_Small get_byte_order(void *object)
{
	return is_big_endian(object) ? DW_END_big : DW_END_little;
}

static Dwarf_Unsigned get_file_size(void *object)
{
	Dwarf_Unsigned size = sizeof(Elf64_Ehdr);
	for (size_t i = 0; i < get_section_count(object); i++)
		size += sizeof(Elf64_Shdr) + section_at(object, i).bytes.size;
	return size;
}

typedef Dwarf_Obj_Access_Methods_a access_methods;
#define SIZE_METHODS get_word_size, get_word_size, get_file_size, get_section_count
#define FINISH(file) dwarf_object_finish((file)->debug)

int64_t dwarf_entry_offset(const Dwarf_Regtable_Entry3 *entry)
{
	return (int64_t)entry->dw_offset;
}

struct span dwarf_entry_expression(const Dwarf_Regtable_Entry3 *entry)
{
	return (struct span){entry->dw_block.bl_data, entry->dw_block.bl_len};
}

#else

typedef Dwarf_Half section_index;

static int get_section(void *object, section_index index, Dwarf_Obj_Access_Section *ret,
                       UNUSED int *error)
{
	struct dwarf_section section = section_at(object, index);
	*ret = (Dwarf_Obj_Access_Section){
	    .name = section.name, .addr = section.address, .size = section.bytes.size};
	return DW_DLV_OK;
}

static Dwarf_Endianness get_byte_order(void *object)
{
	return is_big_endian(object) ? DW_OBJECT_MSB : DW_OBJECT_LSB;
}

typedef Dwarf_Obj_Access_Methods access_methods;
#define SIZE_METHODS get_word_size, get_word_size, get_section_count
#define FINISH(file) dwarf_object_finish((file)->debug, &(file)->error)

int64_t dwarf_entry_offset(const Dwarf_Regtable_Entry3 *entry)
{
	return (int64_t)entry->dw_offset_or_block_len;
}

struct span dwarf_entry_expression(const Dwarf_Regtable_Entry3 *entry)
{
	return (struct span){entry->dw_block_ptr, entry->dw_offset_or_block_len};
}

#endif

static int load_section(void *object, section_index index, Dwarf_Small **ret, UNUSED int *error)
{
	*ret = (Dwarf_Small *)section_at(object, index).bytes.data;
	return index ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

void dwarf_file_add(struct dwarf_file *file, struct dwarf_section section)
{
	if (section.bytes.size)
		file->sections[file->section_count++] = section;
}

struct cprof_error *dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
                                    bool is_split)
{
	static const access_methods methods = {get_section, get_byte_order, SIZE_METHODS, load_section};
	errno = 0;
	file->elf = elf;
	file->access = (dwarf_access){file, &methods};
	unsigned group = is_split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
	if (!file->section_count ||
	    dwarf_object_init_b(&file->access, NULL, NULL, group, &file->debug, &file->error)) {
		file->debug = NULL;
		return library_ran_out_of_memory() ? &error_no_memory : NULL;
	}
	dwarf_set_frame_undefined_value(file->debug, DWARF_UNDEFINED);
	dwarf_set_frame_same_value(file->debug, DWARF_SAME_VALUE);
	dwarf_set_frame_cfa_value(file->debug, DWARF_CFA);
	dwarf_set_frame_rule_initial_value(file->debug, DWARF_SAME_VALUE);
	return NULL;
}

struct cprof_error *dwarf_file_error(const struct dwarf_file *file)
{
	return file->error && library_ran_out_of_memory() ? &error_no_memory : NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (file->debug)
		FINISH(file);
	else if (file->error)
		dwarf_dealloc_error(NULL, file->error);
	*file = (struct dwarf_file){0};
}
