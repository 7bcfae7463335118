#include "binary/die.h"

/* The last argument of most calls. */
#define ERROR_OF(die) (&(die).reader->file.error)

/* The size of a header in .debug_rnglists. */
enum { LISTS_HEADER_32 = 12, LISTS_HEADER_64 = 20 };

void die_release(struct die *die)
{
	if (die->handle)
		dwarf_dealloc_die(TAKE(die->handle));
}

/* Takes the result of a call that was given `handle` to fill in. */
static struct die die_from(struct debug_reader *reader, int status, const Dwarf_Die *handle)
{
	return (struct die){reader, status == DW_DLV_OK ? *handle : NULL};
}

struct die die_at(struct debug_reader *reader, uint64_t offset)
{
	struct dwarf_file *file = &reader->file;
	Dwarf_Die handle;
	if (!file->debug || offset >= reader->info->sections[DEBUG_INFO].size)
		return (struct die){reader};
	return die_from(reader, dwarf_offdie_b(file->debug, offset, true, &handle, &file->error),
	                &handle);
}

struct die die_child(struct die die)
{
	Dwarf_Die handle;
	return die_from(die.reader, dwarf_child(die.handle, &handle, ERROR_OF(die)), &handle);
}

struct die die_sibling(struct die die)
{
	Dwarf_Die handle;
	int status =
	    dwarf_siblingof_b(die.reader->file.debug, die.handle, true, &handle, ERROR_OF(die));
	return die_from(die.reader, status, &handle);
}

bool die_next_unit(struct debug_reader *reader, struct die *ret)
{
	struct dwarf_file *file = &reader->file;
	Dwarf_Unsigned next;
	do {
		if (!file->debug || dwarf_next_cu_header_d(file->debug, true, NULL, NULL, NULL, NULL, NULL,
		                                           NULL, NULL, NULL, &next, NULL, &file->error))
			return false;
		*ret = die_sibling((struct die){reader});
	} while (!ret->handle);
	return true;
}

unsigned die_tag(struct die die)
{
	Dwarf_Half tag;
	return dwarf_tag(die.handle, &tag, ERROR_OF(die)) ? 0 : tag;
}

uint64_t die_offset(struct die die)
{
	Dwarf_Off offset;
	return dwarf_dieoffset(die.handle, &offset, ERROR_OF(die)) ? 0 : offset;
}

bool die_split_id(struct die root, uint64_t *ret)
{
	Dwarf_Sig8 *id = NULL;
	if (dwarf_cu_header_basics(root.handle, NULL, NULL, NULL, NULL, NULL, NULL, &id, NULL, NULL,
	                           ERROR_OF(root)) ||
	    !id)
		return false;
	memcpy(ret, id, sizeof(*ret));
	return true;
}

struct unit unit_of(struct die root, struct debug_reader *supplement)
{
	struct unit unit = {root.reader, supplement};
	dwarf_cu_header_basics(root.handle, &unit.version, NULL, NULL, &unit.offset_size,
	                       &unit.address_size, NULL, NULL, NULL, NULL, ERROR_OF(root));
	unit.address_size = unit.address_size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
	unit.offset_size = unit.offset_size == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
	bool is_standard = unit.version >= 5;
	die_number(&unit, root, is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base,
	           &unit.addresses_offset);
	if (is_standard)
		die_number(&unit, root, DW_AT_rnglists_base, &unit.lists_offset);
	die_number(&unit, root, DW_AT_low_pc, &unit.base_address);
	return unit;
}

struct unit unit_of_split(struct unit skeleton, struct die skeleton_root, struct die root)
{
	struct unit unit = skeleton;
	if (unit.version < 5) {
		die_number(&skeleton, skeleton_root, DW_AT_GNU_ranges_base, &unit.lists_start);
		return unit;
	}
	Dwarf_Debug_Fission_Per_CU parts = {0}; /* where a package has this unit's */
	dwarf_get_debugfission_for_die(root.handle, &parts, ERROR_OF(root));
	unit.lists_start = parts.pcu_offset[DW_SECT_RNGLISTS];
	unit.lists_offset = unit.lists_start +
	                    (unit.offset_size == sizeof(uint64_t) ? LISTS_HEADER_64 : LISTS_HEADER_32);
	return unit;
}

struct attribute {
	Dwarf_Attribute handle; /* NULL if the entry has none */
	Dwarf_Half form;
	Dwarf_Error *error;
};

static struct attribute find_attribute(struct die die, unsigned name)
{
	struct attribute attribute = {.error = ERROR_OF(die)};
	if (dwarf_attr(die.handle, name, &attribute.handle, attribute.error))
		attribute.handle = NULL;
	else
		dwarf_whatform(attribute.handle, &attribute.form, attribute.error);
	return attribute;
}

static void release_attribute(struct attribute *attribute)
{
	if (attribute->handle)
		dwarf_dealloc_attribute(attribute->handle);
}

/* Read here because libdwarf, for a split unit, would search the main file for its skeleton. */
uint64_t unit_address(const struct unit *unit, uint64_t index)
{
	struct cursor cur = debug_info_at(unit->main->info, DEBUG_ADDR,
	                                  unit->addresses_offset + index * unit->address_size);
	return cursor_uint(&cur, unit->address_size);
}

bool form_is_address(unsigned form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

/* Older versions of libdwarf take these two forms only as signed. */
static int read_signed(Dwarf_Attribute attribute, Dwarf_Unsigned *ret, Dwarf_Error *error)
{
	return dwarf_formsdata(attribute, (Dwarf_Signed *)ret, error);
}

unsigned die_number(const struct unit *unit, struct die die, unsigned attribute, uint64_t *ret)
{
	CLEANUP(release_attribute) struct attribute found = find_attribute(die, attribute);
	if (!found.handle)
		return 0;
	bool is_index = form_is_address(found.form) && found.form != DW_FORM_addr;
	__auto_type read = dwarf_formudata;
	if (form_is_address(found.form))
		read = is_index ? dwarf_get_debug_addr_index : dwarf_formaddr;
	else if (found.form == DW_FORM_implicit_const || found.form == DW_FORM_sdata)
		read = read_signed;
	else if (found.form == DW_FORM_sec_offset)
		read = dwarf_global_formref;
	Dwarf_Unsigned number;
	if (read(found.handle, &number, found.error))
		return 0;
	*ret = is_index ? unit_address(unit, number) : number;
	return found.form;
}

struct span die_text(const struct unit *unit, struct die die, unsigned attribute)
{
	CLEANUP(release_attribute) struct attribute found = find_attribute(die, attribute);
	char *text;
	Dwarf_Off offset;
	if (!found.handle)
		return SPAN("");
	if (found.form != DW_FORM_GNU_strp_alt && found.form != DW_FORM_strp_sup)
		return dwarf_formstring(found.handle, &text, found.error) ? SPAN("") : span_of(text);
	if (dwarf_global_formref(found.handle, &offset, found.error))
		return SPAN("");
	struct cursor cur = debug_info_at(unit->supplement->info, DEBUG_STR, offset);
	struct span shared = cursor_string(&cur);
	return cur.failed ? SPAN("") : shared;
}

bool die_reference(const struct unit *unit, struct die die, unsigned attribute,
                   struct die_place *ret)
{
	CLEANUP(release_attribute) struct attribute found = find_attribute(die, attribute);
	Dwarf_Off offset;
	if (!found.handle || found.form == DW_FORM_ref_sig8 ||
	    dwarf_global_formref(found.handle, &offset, found.error))
		return false;
	bool is_shared = found.form == DW_FORM_GNU_ref_alt || found.form == DW_FORM_ref_sup4 ||
	                 found.form == DW_FORM_ref_sup8;
	*ret = (struct die_place){is_shared ? unit->supplement : die.reader, offset};
	return true;
}
