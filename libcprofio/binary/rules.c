#include "binary/rules.h"

#include "base/cursor.h"
#include "binary/go.h"

/* The code at a program's or the dynamic linker's entry point is no longer than this. */
enum { ENTRY_CODE_SIZE = 96 };

/* The rule for code that has changed no register, and has pushed so many words. */
static struct rule bare_frame(int pushed)
{
	return (struct rule){
	    .kind = RULE_TABLE,
	    .kept = MACHINE_PRESERVED,
	    .cfa = {.kind = RECIPE_REGISTER,
	            .source = MACHINE_SP,
	            .offset = (pushed + 1) * MACHINE_WORD},
	    .recipe_count = 1,
	    .recipes = {{.kind = RECIPE_SAVED, .target = MACHINE_PC, .offset = -MACHINE_WORD}},
	};
}

static bool has_code(const struct elf_file *binary, uint64_t address, struct span code)
{
	return span_starts(elf_file_bytes_at(binary, address), code);
}

static bool is_usable(const struct module *module)
{
	const struct elf_file *binary = module->files.binary;
	return binary && !binary->lacks_code && binary->header.e_machine == MACHINE_ELF &&
	       elf_file_word_size(binary) == MACHINE_WORD && debug_files_are_intact(&module->files);
}

/* lld and mold write no frame information for these stubs. */
static bool is_in_plt(const struct elf_file *binary, uint64_t address)
{
	vec_each (section, &binary->sections)
		if (elf_section_holds(section, address) && elf_section_is_plt(section))
			return true;
	return false;
}

/* Go and musl have no frame information for their signal trampolines. */
static void make_signal_rule(struct rule *rule)
{
	static const uint8_t words[MACHINE_REGISTERS] = MACHINE_CONTEXT_WORDS;
	*rule = (struct rule){.kind = RULE_TABLE,
	                      .is_signal_trampoline = true,
	                      .recipe_count = MACHINE_REGISTERS,
	                      .cfa = {.kind = RECIPE_REGISTER, .source = MACHINE_SP}};
	for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
		rule->recipes[number] = (struct recipe){
		    .kind = RECIPE_SAVED, .target = number, .offset = words[number] * MACHINE_WORD};
}

/* Go's tables do not say that every frame with any content starts with the frame pointer. */
static void add_go_frame_pointer(struct rule *rule)
{
	if (rule->kind != RULE_TABLE || rule->cfa.offset <= MACHINE_WORD ||
	    !(rule->kept & MACHINE_BIT(MACHINE_FP)))
		return;
	rule->kept &= ~MACHINE_BIT(MACHINE_FP);
	rule->has_frame_pointer = true;
	rule->recipes[rule->recipe_count++] =
	    (struct recipe){.kind = RECIPE_SAVED, .target = MACHINE_FP, .offset = -2 * MACHINE_WORD};
}

static struct cprof_error *from_debug_files(struct module *module, uint64_t address,
                                            const struct symbol *symbol, struct rule *rule)
{
	const struct elf_file *binary = module->files.binary;
	bool is_go = go_is_go(binary);
	enum go_frame frame = is_go && symbol ? go_frame_of(symbol->name) : GO_FRAME_USUAL;
	if (frame == GO_FRAME_FIRST)
		rule->kind = RULE_FIRST_FRAME;
	if (frame != GO_FRAME_USUAL)
		return NULL;
	bool is_own = elf_file_section(binary, ".debug_frame");
	TRY(cfi_from_debug_frame(&module->cfi, is_own ? binary : debug_files_best(&module->files),
	                         address, rule));
	if (is_go)
		add_go_frame_pointer(rule);
	return NULL;
}

static void guess_rule(const struct elf_file *binary, uint64_t address, bool interrupted,
                       const struct symbol *symbol, struct rule *rule)
{
	uint64_t entry = binary->header.e_entry;
	bool past_entry_code = symbol && symbol->start > entry && !symbol->is_open;
	if (entry && address - entry < ENTRY_CODE_SIZE && !past_entry_code)
		*rule = (struct rule){.kind = RULE_FIRST_FRAME};
	else if (!interrupted && !symbol && cfi_function_limit(binary, address + 1))
		*rule = (struct rule){.kind = RULE_PLANTED_FRAME};
	else if (interrupted && ((symbol && symbol->start == address) ||
	                         has_code(binary, address, SPAN(MACHINE_RETURN))))
		*rule = bare_frame(0);
	else if (interrupted && has_code(binary, address - 1, SPAN(MACHINE_PROLOGUE)))
		*rule = bare_frame(1);
	else
		*rule = (struct rule){.kind = RULE_FRAME_POINTER,
		                      .from_start =
		                          interrupted && symbol ? address - symbol->start : UINT64_MAX};
}

static struct cprof_error *work_out(struct module *module, uint64_t offset, bool interrupted,
                                    struct rule *rule)
{
	const struct elf_file *binary = module->files.binary;
	uint64_t address;
	if (!is_usable(module) || !elf_file_address(binary, offset, &address))
		return NULL;
	/* Older start-up code says that it has no caller only from its second instruction on. */
	if (address == binary->header.e_entry) {
		rule->kind = RULE_FIRST_FRAME;
		return NULL;
	}
	if (has_code(binary, address + !interrupted, SPAN(MACHINE_SIGRETURN))) {
		make_signal_rule(rule);
		return NULL;
	}
	TRY(cfi_from_eh_frame(&module->cfi, binary, address, rule));
	if (rule->kind == RULE_UNKNOWN && is_in_plt(binary, address))
		*rule = bare_frame(0);
	if (rule->kind != RULE_UNKNOWN)
		return NULL;
	TRY(module_read_symbols(module));
	const struct symbol *symbol = symbol_table_find(&module->symbols, address);
	*rule = (struct rule){0};
	TRY(from_debug_files(module, address, symbol, rule));
	if (rule->kind == RULE_UNKNOWN)
		guess_rule(binary, address, interrupted, symbol, rule);
	return NULL;
}

const struct rule *rules_add(struct module *module, uint64_t key)
{
	static const struct rule unknown = {.kind = RULE_UNKNOWN};
	if (!module_is_readable(module))
		return &unknown; /* not cached, since the file may yet be found */
	struct rule rule = unknown;
	if (work_out(module, key >> 1, key & 1, &rule))
		return NULL;
	uint32_t id = table_intern(&module->rules, &rule, sizeof(rule));
	uint64_t *cached = id == TABLE_NONE ? NULL : map_put(&module->rule_at, key);
	if (!cached)
		return NULL;
	const void *kept = table_get(&module->rules, id).data;
	*cached = (uintptr_t)kept;
	return kept;
}

bool rules_call_distance(const struct module *module, uint64_t offset, int64_t *ret)
{
	if (!is_usable(module))
		return false;
	struct span opcode = SPAN(MACHINE_CALL);
	struct cursor cur = cursor_over(module->files.binary->bytes);
	cursor_bytes(&cur, offset - opcode.size - sizeof(int32_t));
	bool is_call = span_equal(cursor_bytes(&cur, opcode.size), opcode);
	*ret = (int32_t)cursor_u32(&cur);
	return is_call && !cur.failed;
}
