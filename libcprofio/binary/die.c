#include "binary/die.h"

/* The last argument of most calls. */
#define ERROR_OF(die) (&(die).reader->file.error)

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
	dwarf_cu_header_basics(root.handle, &unit.version, NULL, NULL, NULL, &unit.address_size, NULL,
	                       NULL, NULL, NULL, ERROR_OF(root));
	unit.address_size = unit.address_size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
	bool is_standard = unit.version >= 5;
	die_number(&unit, root, is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base,
	           &unit.addresses_offset);
	die_number(&unit, root, DW_AT_GNU_ranges_base, &unit.split_ranges_offset);
	die_number(&unit, root, DW_AT_low_pc, &unit.base_address);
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
static uint64_t indexed_address(const struct unit *unit, uint64_t index)
{
	struct cursor cur = debug_info_at(unit->main->info, DEBUG_ADDR,
	                                  unit->addresses_offset + index * unit->address_size);
	return cursor_uint(&cur, unit->address_size);
}

static bool is_address(Dwarf_Half form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

/* Older versions of libdwarf take these two forms only as signed. */
static int read_signed(Dwarf_Attribute attribute, Dwarf_Unsigned *ret, Dwarf_Error *error)
{
	return dwarf_formsdata(attribute, (Dwarf_Signed *)ret, error);
}

static bool read_number(const struct unit *unit, const struct attribute *attribute, uint64_t *ret)
{
	Dwarf_Unsigned number;
	if (!attribute->handle)
		return false;
	bool is_index = is_address(attribute->form) && attribute->form != DW_FORM_addr;
	bool is_signed = attribute->form == DW_FORM_implicit_const || attribute->form == DW_FORM_sdata;
	__auto_type read = is_index                                ? dwarf_get_debug_addr_index
	                   : is_signed                             ? read_signed
	                   : attribute->form == DW_FORM_addr       ? dwarf_formaddr
	                   : attribute->form == DW_FORM_sec_offset ? dwarf_global_formref
	                                                           : dwarf_formudata;
	if (read(attribute->handle, &number, attribute->error))
		return false;
	*ret = is_index ? indexed_address(unit, number) : number;
	return true;
}

bool die_number(const struct unit *unit, struct die die, unsigned attribute, uint64_t *ret)
{
	CLEANUP(release_attribute) struct attribute found = find_attribute(die, attribute);
	return read_number(unit, &found, ret);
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

static bool add_range(const struct unit *unit, uint64_t start, uint64_t end, range_vec *ranges)
{
	return start < unit->main->info->code_start || start >= end ||
	       vec_push(ranges, (struct range){start, end});
}

/* Before DWARF 5 the lists are in the main file, also for a split unit. */
static bool read_old_ranges(const struct unit *unit, uint64_t offset, range_vec *ranges)
{
	struct dwarf_file *file = &unit->main->file;
	Dwarf_Ranges *entries;
	Dwarf_Signed count;
	Dwarf_Unsigned size;
	Dwarf_Off actual_offset;
	if (dwarf_get_ranges_b(file->debug, offset, NULL, &actual_offset, &entries, &count, &size,
	                       &file->error))
		return true;
	bool enough_memory = true;
	uint64_t base = unit->base_address;
	for (const Dwarf_Ranges *entry = entries; entry < entries + count; entry++) {
		if (entry->dwr_type == DW_RANGES_ADDRESS_SELECTION)
			base = entry->dwr_addr2;
		else if (entry->dwr_type == DW_RANGES_ENTRY)
			enough_memory &=
			    add_range(unit, base + entry->dwr_addr1, base + entry->dwr_addr2, ranges);
	}
	dwarf_dealloc_ranges(file->debug, entries, count);
	return enough_memory;
}

/* Adds the entry of a DWARF 5 list that has these operands, or changes the base. */
static bool add_list_entry(const struct unit *unit, unsigned kind, uint64_t a, uint64_t b,
                           uint64_t *base, range_vec *ranges)
{
	if (kind == DW_RLE_base_addressx || kind == DW_RLE_startx_endx || kind == DW_RLE_startx_length)
		a = indexed_address(unit, a);
	switch (kind) {
	case DW_RLE_base_address:
	case DW_RLE_base_addressx:
		*base = a;
		return true;
	case DW_RLE_offset_pair:
		return *base + a < a || add_range(unit, *base + a, *base + b, ranges);
	case DW_RLE_startx_endx:
		return add_range(unit, a, indexed_address(unit, b), ranges);
	case DW_RLE_start_end:
		return add_range(unit, a, b, ranges);
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		return add_range(unit, a, a + b, ranges);
	default:
		return true;
	}
}

static bool read_range_list(const struct unit *unit, const struct attribute *attribute,
                            uint64_t value, range_vec *ranges)
{
	Dwarf_Rnglists_Head list;
	Dwarf_Unsigned count, offset, a, b, cooked_a, cooked_b;
	if (dwarf_rnglists_get_rle_head(attribute->handle, attribute->form, value, &list, &count,
	                                &offset, attribute->error))
		return true;
	bool enough_memory = true;
	uint64_t base = unit->base_address;
	unsigned size, kind;
	Dwarf_Bool uncooked;
	for (Dwarf_Unsigned i = 0; i < count; i++)
		if (!dwarf_get_rnglists_entry_fields_a(list, i, &size, &kind, &a, &b, &uncooked, &cooked_a,
		                                       &cooked_b, attribute->error))
			enough_memory &= add_list_entry(unit, kind, a, b, &base, ranges);
	dwarf_dealloc_rnglists_head(list);
	return enough_memory;
}

struct cprof_error *die_ranges(const struct unit *unit, struct die die, range_vec *ret)
{
	ret->len = 0;
	uint64_t low, value;
	CLEANUP(release_attribute) struct attribute high = find_attribute(die, DW_AT_high_pc);
	if (read_number(unit, &high, &value) && die_number(unit, die, DW_AT_low_pc, &low)) {
		TRY_ALLOC(add_range(unit, low, is_address(high.form) ? value : low + value, ret));
		return NULL;
	}
	CLEANUP(release_attribute) struct attribute list = find_attribute(die, DW_AT_ranges);
	if (!read_number(unit, &list, &value))
		return NULL;
	if (unit->version < 5 && die.reader != unit->main)
		value += unit->split_ranges_offset;
	TRY_ALLOC(unit->version < 5 ? read_old_ranges(unit, value, ret)
	                            : read_range_list(unit, &list, value, ret));
	return NULL;
}
