#include "binary/ranges.h"

static bool add_range(const struct unit *unit, struct range range, range_vec *ranges)
{
	return range.start < unit->main->info->code_start || range.start >= range.end ||
	       vec_push(ranges, range);
}

/* For discarded code, linkers write a base of 0 or of nearly all ones. Either gives no range. */
static struct range from_base(uint64_t base, uint64_t start, uint64_t end, bool is_set)
{
	bool is_discarded = (is_set && !base) || base + start < base;
	return is_discarded ? (struct range){0} : (struct range){base + start, base + end};
}

static uint64_t read_address(const struct unit *unit, struct cursor *cur, bool is_index)
{
	if (is_index)
		return unit_address(unit, cursor_varint(cur));
	return unit->address_size == sizeof(uint32_t) ? cursor_u32(cur) : cursor_u64(cur);
}

/* Before DWARF 5 the lists are in the main file, also for a split unit. */
static struct cprof_error *read_old_list(const struct unit *unit, uint64_t offset, range_vec *ret)
{
	struct cursor cur = debug_info_at(unit->main->info, DEBUG_RANGES, unit->lists_start + offset);
	uint64_t base = unit->base_address,
	         sets_base = unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
	for (bool base_is_set = false;;) {
		uint64_t start = read_address(unit, &cur, false), end = read_address(unit, &cur, false);
		if (!start && !end)
			return NULL;
		if (start == sets_base) {
			base = end;
			base_is_set = true;
		} else {
			TRY_ALLOC(add_range(unit, from_base(base, start, end, base_is_set), ret));
		}
	}
}

static struct cprof_error *read_list(const struct unit *unit, struct cursor cur, range_vec *ret)
{
	uint64_t base = unit->base_address;
	for (bool base_is_set = false;;) {
		struct range range = {0};
		uint8_t kind = cursor_u8(&cur);
		switch (kind) {
		case DW_RLE_base_address:
		case DW_RLE_base_addressx:
			base = read_address(unit, &cur, kind == DW_RLE_base_addressx);
			base_is_set = true;
			break;
		case DW_RLE_offset_pair:
			range.start = cursor_varint(&cur);
			range = from_base(base, range.start, cursor_varint(&cur), base_is_set);
			break;
		case DW_RLE_start_end:
		case DW_RLE_startx_endx:
			range.start = read_address(unit, &cur, kind == DW_RLE_startx_endx);
			range.end = read_address(unit, &cur, kind == DW_RLE_startx_endx);
			break;
		case DW_RLE_start_length:
		case DW_RLE_startx_length:
			range.start = read_address(unit, &cur, kind == DW_RLE_startx_length);
			range.end = range.start + cursor_varint(&cur);
			break;
		default:
			return NULL;
		}
		TRY_ALLOC(add_range(unit, range, ret));
	}
}

static struct cursor find_list(const struct unit *unit, const struct debug_info *info,
                               unsigned form, uint64_t value)
{
	if (form != DW_FORM_rnglistx)
		return debug_info_at(info, DEBUG_RNGLISTS, unit->lists_start + value);
	struct cursor entry =
	    debug_info_at(info, DEBUG_RNGLISTS, unit->lists_offset + value * unit->offset_size);
	uint64_t offset = cursor_uint(&entry, unit->offset_size);
	return entry.failed ? entry : debug_info_at(info, DEBUG_RNGLISTS, unit->lists_offset + offset);
}

struct cprof_error *ranges_of(const struct unit *unit, struct die die, range_vec *ret)
{
	ret->len = 0;
	struct range range;
	unsigned form = die_number(unit, die, DW_AT_high_pc, &range.end);
	if (form && die_number(unit, die, DW_AT_low_pc, &range.start)) {
		range.end += form_is_address(form) ? 0 : range.start;
		TRY_ALLOC(add_range(unit, range, ret));
		return NULL;
	}
	uint64_t value;
	if (!(form = die_number(unit, die, DW_AT_ranges, &value)))
		return NULL;
	return unit->version < 5 ? read_old_list(unit, value, ret)
	                         : read_list(unit, find_list(unit, die.reader->info, form, value), ret);
}
