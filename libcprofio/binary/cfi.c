#include "binary/cfi.h"

#include "base/cursor.h"
#include "binary/dwarf_file.h"

struct frame_table {
	struct dwarf_file file;
	Dwarf_Cie *cies;
	Dwarf_Fde *fdes; /* NULL if there are none */
	Dwarf_Signed cie_count, fde_count;
};

static struct cprof_error *open_table(struct frame_table *table, const struct elf_file *elf,
                                      struct dwarf_section section)
{
	struct dwarf_file *file = &table->file;
	dwarf_file_add(file, section);
	TRY(dwarf_file_open(file, elf, false));
	__auto_type list =
	    strcmp(section.name, ".eh_frame") ? dwarf_get_fde_list : dwarf_get_fde_list_eh;
	if (file->debug && list(file->debug, &table->cies, &table->cie_count, &table->fdes,
	                        &table->fde_count, &file->error))
		table->cies = NULL, table->fdes = NULL;
	return dwarf_file_error(file);
}

static void close_table(struct frame_table *table)
{
	if (table->cies)
		dwarf_dealloc_fde_cie_list(table->file.debug, table->cies, table->cie_count, table->fdes,
		                           table->fde_count);
	dwarf_file_close(&table->file);
}

static bool add_expression(struct rule *rule, struct span section, struct span expression,
                           struct recipe *recipe)
{
	size_t at = (uintptr_t)expression.data - (uintptr_t)section.data;
	if (at > section.size || expression.size > section.size - at ||
	    expression.size > sizeof(rule->expressions) - rule->expression_bytes)
		return false;
	memcpy(rule->expressions + rule->expression_bytes, expression.data, expression.size);
	recipe->offset = rule->expression_bytes;
	recipe->expression_size = expression.size;
	rule->expression_bytes += expression.size;
	return true;
}

/* False if the value cannot be recovered. */
static bool make_recipe(struct rule *rule, struct span section, const Dwarf_Regtable_Entry3 *entry,
                        struct recipe *ret)
{
	if (entry->dw_value_type == DW_EXPR_EXPRESSION ||
	    entry->dw_value_type == DW_EXPR_VAL_EXPRESSION) {
		bool is_saved = entry->dw_value_type == DW_EXPR_EXPRESSION && ret != &rule->cfa;
		ret->kind = is_saved ? RECIPE_SAVED_AT_EXPRESSION : RECIPE_EXPRESSION;
		return add_expression(rule, section, dwarf_entry_expression(entry), ret);
	}
	ret->offset = entry->dw_offset_relevant ? (int32_t)dwarf_entry_offset(entry) : 0;
	if (entry->dw_regnum == DWARF_CFA && ret != &rule->cfa) {
		ret->kind = entry->dw_value_type == DW_EXPR_OFFSET ? RECIPE_SAVED : RECIPE_FROM_CFA;
		return true;
	}
	ret->kind = RECIPE_REGISTER;
	ret->source = entry->dw_regnum;
	return entry->dw_regnum < MACHINE_REGISTERS;
}

static bool is_marked(const Dwarf_Regtable_Entry3 *entry, Dwarf_Half mark)
{
	return entry->dw_value_type == DW_EXPR_OFFSET && entry->dw_regnum == mark;
}

static void make_rule(struct rule *rule, struct span section, const Dwarf_Regtable3 *row)
{
	if (is_marked(&row->rt3_rules[MACHINE_PC], DWARF_UNDEFINED)) {
		rule->kind = RULE_FIRST_FRAME;
		return;
	}
	if (!make_recipe(rule, section, &row->rt3_cfa_rule, &rule->cfa))
		return;
	rule->kind = RULE_TABLE;
	for (unsigned number = 0; number < MACHINE_REGISTERS; number++) {
		struct recipe recipe = {.target = number};
		if (is_marked(&row->rt3_rules[number], DWARF_SAME_VALUE))
			rule->kept |= MACHINE_BIT(number) & MACHINE_PRESERVED;
		else if (make_recipe(rule, section, &row->rt3_rules[number], &recipe))
			rule->recipes[rule->recipe_count++] = recipe;
	}
}

static bool is_signal_trampoline(Dwarf_Fde fde, Dwarf_Error *error)
{
	Dwarf_Cie cie;
	Dwarf_Unsigned size, code_factor, instructions_size;
	Dwarf_Signed data_factor;
	Dwarf_Small version;
	Dwarf_Half return_register, offset_size;
	char *augmentation;
	void *instructions; /* its type differs between versions */
	return !dwarf_get_cie_of_fde(fde, &cie, error) &&
	       !dwarf_get_cie_info_b(cie, &size, &version, &augmentation, &code_factor, &data_factor,
	                             &return_register, (void *)&instructions, &instructions_size,
	                             &offset_size, error) &&
	       strchr(augmentation, 'S');
}

static struct cprof_error *look_up(struct frame_table *table, uint64_t address, struct rule *ret)
{
	Dwarf_Error *error = &table->file.error;
	Dwarf_Regtable_Entry3 entries[MACHINE_REGISTERS] = {0};
	Dwarf_Regtable3 row = {.rt3_reg_table_size = MACHINE_REGISTERS, .rt3_rules = entries};
	Dwarf_Fde fde;
	Dwarf_Addr low, high, row_address;
	errno = 0;
	if (table->fdes && !dwarf_get_fde_at_pc(table->fdes, address, &fde, &low, &high, error) &&
	    !dwarf_get_fde_info_for_all_regs3(fde, address, &row, &row_address, error)) {
		make_rule(ret, table->file.sections[0].bytes, &row);
		ret->is_signal_trampoline = is_signal_trampoline(fde, error);
	}
	return dwarf_file_error(&table->file);
}

static struct cprof_error *look_up_in_section(struct frame_table **table,
                                              const struct elf_file *elf, const char *name,
                                              uint64_t address, struct rule *ret)
{
	if (!*table) {
		const struct elf_section *stored = elf_file_section(elf, name);
		if (!stored)
			return NULL;
		struct dwarf_section section = {.name = name, .address = stored->header.sh_addr};
		TRY(elf_file_content(elf, name, &section.bytes));
		TRY_ALLOC(*table = calloc(1, sizeof(**table)));
		TRY(open_table(*table, elf, section));
	}
	return look_up(*table, address, ret);
}

/* The sorted table in .eh_frame_hdr: pairs of a function's start and its entry's address. */
struct frame_index {
	uint64_t base; /* what both are relative to */
	struct span pairs;
	size_t count; /* 0 if there is no table in the form that every linker writes */
};

static struct frame_index find_index(const struct elf_file *binary)
{
	static const char usual_form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
	                                  DW_EH_PE_datarel | DW_EH_PE_sdata4};
	vec_each (segment, &binary->segments) {
		if (segment->p_type != PT_GNU_EH_FRAME)
			continue;
		struct cursor cur = cursor_over(elf_file_bytes_at(binary, segment->p_vaddr));
		struct span form = cursor_bytes(&cur, sizeof(usual_form));
		cursor_u32(&cur);
		struct span pairs = cursor_bytes(&cur, cursor_u32(&cur) * sizeof(uint64_t));
		if (span_equal(form, (struct span){usual_form, sizeof(usual_form)}))
			return (struct frame_index){segment->p_vaddr, pairs, pairs.size / sizeof(uint64_t)};
	}
	return (struct frame_index){0};
}

enum index_column { INDEX_START, INDEX_ENTRY };

static uint64_t index_value(const struct frame_index *index, size_t row, enum index_column column)
{
	struct cursor cur = cursor_over(span_from(index->pairs, (row * 2 + column) * sizeof(int32_t)));
	return index->base + (int32_t)cursor_u32(&cur);
}

static size_t rows_up_to(const struct frame_index *index, uint64_t address)
{
	return LOWER_BOUND(index->count, row, index_value(index, row, INDEX_START) <= address);
}

uint64_t cfi_function_limit(const struct elf_file *binary, uint64_t address)
{
	struct frame_index index = find_index(binary);
	size_t next = rows_up_to(&index, address);
	if (!next || index_value(&index, next - 1, INDEX_START) != address)
		return 0;
	return next < index.count ? index_value(&index, next, INDEX_START)
	                          : address + elf_file_bytes_at(binary, address).size;
}

/* What follows the length and the id of the CIE or FDE at an address. */
static struct span read_entry(const struct elf_file *binary, uint64_t address, uint32_t *id)
{
	struct cursor cur = cursor_over(elf_file_bytes_at(binary, address));
	cur = cursor_over(cursor_bytes(&cur, cursor_u32(&cur)));
	*id = cursor_u32(&cur);
	return cursor_bytes(&cur, cursor_left(&cur));
}

static void write_entry(struct buffer *out, uint32_t id, struct span body)
{
	uint32_t head[] = {htole32(sizeof(id) + body.size), htole32(id)};
	buffer_put(out, (struct span){(const char *)head, sizeof(head)});
	buffer_put(out, body);
}

/* libdwarf lists a whole table before it answers, which for a large library takes longer than a
 * ring buffer lasts. So it is handed a table of one FDE, behind its CIE and at its own address. */
static struct cprof_error *look_up_in_entry(const struct elf_file *binary, uint64_t entry,
                                            uint64_t address, struct rule *ret)
{
	uint32_t back, zero;
	struct span fde = read_entry(binary, entry, &back);
	struct span cie = read_entry(binary, entry + sizeof(uint32_t) - back, &zero);
	if (!fde.size || !cie.size || zero)
		return NULL;
	AUTO_BUFFER struct buffer bytes = {0};
	write_entry(&bytes, 0, cie);
	uint64_t start = entry - bytes.len;
	write_entry(&bytes, bytes.len + sizeof(uint32_t), fde);
	buffer_repeat(&bytes, 0, sizeof(uint32_t));
	TRY(buffer_error(&bytes));
	CLEANUP(close_table) struct frame_table table = {0};
	TRY(open_table(&table, binary,
	               (struct dwarf_section){".eh_frame", buffer_span(&bytes), start}));
	return look_up(&table, address, ret);
}

struct cprof_error *cfi_from_eh_frame(struct cfi *cfi, const struct elf_file *binary,
                                      uint64_t address, struct rule *ret)
{
	struct frame_index index = find_index(binary);
	if (!index.count)
		return look_up_in_section(&cfi->eh_frame, binary, ".eh_frame", address, ret);
	size_t rows = rows_up_to(&index, address);
	return rows ? look_up_in_entry(binary, index_value(&index, rows - 1, INDEX_ENTRY), address, ret)
	            : NULL;
}

struct cprof_error *cfi_from_debug_frame(struct cfi *cfi, const struct elf_file *file,
                                         uint64_t address, struct rule *ret)
{
	return look_up_in_section(&cfi->debug_frame, file, ".debug_frame", address, ret);
}

void cfi_deinit(struct cfi *cfi)
{
	struct frame_table *tables[] = {cfi->eh_frame, cfi->debug_frame};
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		if (tables[i])
			close_table(tables[i]);
		free(tables[i]);
	}
}
