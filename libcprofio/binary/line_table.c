#include "binary/line_table.h"

#include "base/path.h"

static const struct line_row first_state = {.place = {.file = 1, .line = 1}};

struct header {
	struct cursor cur;
	const struct debug_info *info;
	unsigned offset_size;
};

/* A field of an entry in DWARF 5's lists of folders and files. */
struct field {
	struct span text;
	uint64_t number;
};

static struct field read_field(struct header *header, uint64_t form)
{
	struct cursor *cur = &header->cur, strings;
	switch (form) {
	case DW_FORM_string:
		return (struct field){.text = cursor_string(cur)};
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		strings = debug_info_at(header->info, form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR,
		                        cursor_uint(cur, header->offset_size));
		return (struct field){.text = cursor_string(&strings)};
	case DW_FORM_udata:
		return (struct field){.number = cursor_varint(cur)};
	case DW_FORM_data1:
		return (struct field){.number = cursor_u8(cur)};
	case DW_FORM_data2:
		return (struct field){.number = cursor_u16(cur)};
	case DW_FORM_data4:
		return (struct field){.number = cursor_u32(cur)};
	case DW_FORM_data8:
		return (struct field){.number = cursor_u64(cur)};
	case DW_FORM_data16:
		return (struct field){.text = cursor_bytes(cur, 16)};
	case DW_FORM_block:
		return (struct field){.text = cursor_bytes(cur, cursor_varint(cur))};
	default:
		return (struct field){.number = cursor_fail(cur)};
	}
}

static struct cprof_error *read_list(struct header *header, line_file_vec *list)
{
	struct cursor *cur = &header->cur;
	struct {
		uint64_t content, form;
	} layout[UINT8_MAX];
	uint8_t field_count = cursor_u8(cur);
	for (size_t i = 0; i < field_count; i++) {
		layout[i].content = cursor_varint(cur);
		layout[i].form = cursor_varint(cur);
	}
	for (uint64_t left = cursor_varint(cur); left && field_count && !cur->failed; left--) {
		struct line_file entry = {0};
		for (size_t i = 0; i < field_count; i++) {
			struct field field = read_field(header, layout[i].form);
			if (layout[i].content == DW_LNCT_path)
				entry.name = field.text;
			else if (layout[i].content == DW_LNCT_directory_index)
				entry.folder = field.number;
		}
		TRY_ALLOC(vec_push(list, entry));
	}
	return NULL;
}

/* Before DWARF 5, both lists count from 1 and end at an empty name. */
static struct cprof_error *read_old_lists(struct cursor *cur, struct line_table *table)
{
	struct line_file entry = {0};
	TRY_ALLOC(vec_push(&table->folders, entry) && vec_push(&table->files, entry));
	while ((entry.name = cursor_string(cur)).size)
		TRY_ALLOC(vec_push(&table->folders, entry));
	while ((entry.name = cursor_string(cur)).size) {
		entry.folder = cursor_varint(cur);
		cursor_varint(cur); /* its time */
		cursor_varint(cur); /* its size */
		TRY_ALLOC(vec_push(&table->files, entry));
	}
	return NULL;
}

/* Takes `size` bytes off a cursor, as another. */
static struct cursor take(struct cursor *cur, uint64_t size)
{
	struct cursor part = cursor_over(cursor_bytes(cur, size));
	part.big_endian = cur->big_endian;
	return part;
}

struct cprof_error *line_table_start(struct line_table *table, const struct debug_info *info,
                                     uint64_t offset, struct span comp_dir)
{
	table->folders.len = table->files.len = 0;
	table->comp_dir = comp_dir;
	table->state = first_state;

	struct cursor section = debug_info_at(info, DEBUG_LINE, offset), *program = &table->program;
	uint32_t short_size = cursor_u32(&section);
	bool is_64_bit = short_size == UINT32_MAX;
	*program = take(&section, is_64_bit ? cursor_u64(&section) : short_size);
	uint16_t version = cursor_u16(program);
	cursor_bytes(program, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	struct header header = {.info = info, .offset_size = is_64_bit ? 8 : 4};
	header.cur = take(program, cursor_uint(program, header.offset_size));

	struct cursor *cur = &header.cur;
	table->address_unit = cursor_u8(cur);
	cursor_bytes(cur, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	table->line_base = (int8_t)cursor_u8(cur);
	table->line_range = cursor_u8(cur);
	table->operand_counts = cursor_bytes(cur, (uint8_t)(cursor_u8(cur) - 1));
	if (version >= 5) {
		TRY(read_list(&header, &table->folders));
		TRY(read_list(&header, &table->files));
	} else {
		TRY(read_old_lists(cur, table));
	}
	if (cur->failed || version < 2 || version > 5 || !table->line_range)
		cursor_fail(program);
	return NULL;
}

/* These two tell whether the instruction makes a row. */
static bool run_extended(struct line_table *table)
{
	struct cursor operands = take(&table->program, cursor_varint(&table->program));
	uint8_t opcode = cursor_u8(&operands);
	size_t size = cursor_left(&operands);
	if (opcode == DW_LNE_set_address && size && size <= sizeof(uint64_t))
		table->state.address = cursor_uint(&operands, size);
	return table->state.ends_sequence = opcode == DW_LNE_end_sequence;
}

static bool run_instruction(struct line_table *table)
{
	struct cursor *program = &table->program;
	struct line_row *state = &table->state;
	unsigned opcode = cursor_u8(program), first_special = table->operand_counts.size + 1;
	if (opcode >= first_special) {
		unsigned step = opcode - first_special;
		state->address += step / table->line_range * table->address_unit;
		state->place.line += table->line_base + step % table->line_range;
		return true;
	}
	switch (opcode) {
	case 0:
		return run_extended(table);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		state->address += cursor_varint(program) * table->address_unit;
		break;
	case DW_LNS_const_add_pc:
		state->address += (UINT8_MAX - first_special) / table->line_range * table->address_unit;
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += cursor_u16(program);
		break;
	case DW_LNS_advance_line:
		state->place.line += (uint32_t)cursor_signed_varint(program);
		break;
	case DW_LNS_set_file:
		state->place.file = cursor_varint(program);
		break;
	case DW_LNS_set_column:
		state->place.column = cursor_varint(program);
		break;
	default:
		for (uint8_t left = table->operand_counts.data[opcode - 1]; left; left--)
			cursor_varint(program);
	}
	return false;
}

bool line_table_next(struct line_table *table, struct line_row *ret)
{
	while (cursor_left(&table->program)) {
		if (run_instruction(table)) {
			*ret = table->state;
			if (ret->ends_sequence)
				table->state = first_state;
			return true;
		}
	}
	return false;
}

struct cprof_error *line_table_path(struct line_table *table, uint32_t file, struct arena *arena,
                                    struct span *ret)
{
	*ret = SPAN("");
	if (file >= table->files.len || !table->files.items[file].name.size)
		return NULL;
	struct line_file *entry = &table->files.items[file];
	if (!entry->path.data) {
		struct span parts[] = {table->comp_dir, {0}, entry->name};
		if (entry->folder < table->folders.len)
			parts[1] = table->folders.items[entry->folder].name;
		/* Folder 0 of DWARF 5 is the compilation folder again, even where that is relative. */
		if (!entry->folder && parts[1].size)
			parts[0] = SPAN("");
		size_t size = 0;
		char *path = arena_alloc(arena, parts[0].size + parts[1].size + parts[2].size + 4);
		TRY_ALLOC(path);
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			path_follow(path, &size, parts[i]);
		entry->path = (struct span){path, size ? size - 1 : 0};
	}
	*ret = entry->path;
	return NULL;
}

void line_table_deinit(struct line_table *table)
{
	vec_free(&table->folders);
	vec_free(&table->files);
}
