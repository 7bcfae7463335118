#include "binary/unwind.h"

#include "base/limits.h"
#include "binary/expression.h"
#include "binary/rules.h"

#include <endian.h>

enum {
	/* The caller may add frames of its own, such as the kernel's. */
	MAX_FRAMES = LIMIT_STACK_DEPTH - 1024,
	/* Steps that do not move up the stack, as from a signal stack. A bound on them ends a loop. */
	MAX_JUMPS = 32,
	/* For a function that was interrupted without a frame of its own: how many words it may have
	 * pushed, and how long it may be if no symbol says where it starts. */
	MAX_PUSHED_WORDS = 8,
	MAX_BARE_FUNCTION = 256,
};

struct walk {
	const struct unwind_input *input;
	struct registers registers;
	struct unwind_memory memory;
	struct unwind_mapping mapping; /* of the current frame */
	bool interrupted;              /* its address is exact, not a return address */
	unsigned jumps;
	size_t in_chain; /* the index of the next entry, once the walk follows the chain */
};

static ALWAYS_INLINE bool holds_word(const struct unwind_memory *memory, uint64_t address)
{
	return memory->bytes.size >= MACHINE_WORD &&
	       address - memory->start <= memory->bytes.size - MACHINE_WORD;
}

static ALWAYS_INLINE bool read_word(struct walk *walk, uint64_t address, uint64_t *ret)
{
	const struct unwind_input *input = walk->input;
	struct unwind_memory *memory = &walk->memory;
	if (unlikely(!holds_word(memory, address)) &&
	    !(input->fetch_memory && input->fetch_memory(input->context, address, memory) &&
	      holds_word(memory, address)))
		return false;
	memcpy(ret, memory->bytes.data + (address - memory->start), MACHINE_WORD);
	*ret = le64toh(*ret);
	return true;
}

static bool read_word_for_expression(void *walk, uint64_t address, uint64_t *ret)
{
	return read_word(walk, address, ret);
}

static bool is_known(const struct registers *registers, unsigned number)
{
	return registers->known & MACHINE_BIT(number);
}

/* Finds the executable mapping at an address. *mapping is the last one found. */
static bool find_mapping(const struct walk *walk, uint64_t address, struct unwind_mapping *mapping)
{
	return address - mapping->start < mapping->limit - mapping->start ||
	       walk->input->find_mapping(walk->input->context, address, mapping);
}

static uint64_t file_offset(const struct unwind_mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->file_offset;
}

/* `cfa` is NULL while that is being worked out. */
static bool compute(struct walk *walk, const struct rule *rule, const struct recipe *recipe,
                    const uint64_t *cfa, uint64_t *ret)
{
	if (likely(recipe->kind == RECIPE_REGISTER)) {
		*ret = walk->registers.values[recipe->source] + recipe->offset;
		return is_known(&walk->registers, recipe->source);
	}
	struct expression_input input = {&walk->registers, read_word_for_expression, walk, cfa};
	struct span code = {rule->expressions + recipe->offset, recipe->expression_size};
	return expression_evaluate(code, &input, ret);
}

static ALWAYS_INLINE bool recover(struct walk *walk, const struct rule *rule,
                                  const struct recipe *recipe, uint64_t cfa, uint64_t *ret)
{
	*ret = cfa + recipe->offset;
	if (unlikely(recipe->kind != RECIPE_SAVED)) {
		if (recipe->kind != RECIPE_FROM_CFA && !compute(walk, rule, recipe, &cfa, ret))
			return false;
		if (recipe->kind != RECIPE_SAVED_AT_EXPRESSION)
			return true;
	}
	/* In an epilogue, tables go on naming the slots of registers that have been popped. */
	const struct registers *own = &walk->registers;
	if (unlikely(*ret < own->values[MACHINE_SP]) && !holds_word(&walk->memory, *ret)) {
		*ret = own->values[recipe->target];
		return recipe->target != MACHINE_PC && is_known(own, recipe->target);
	}
	return read_word(walk, *ret, ret);
}

static bool step_by_table(struct walk *walk, const struct rule *rule)
{
	uint64_t cfa, values[MACHINE_REGISTERS];
	if (!compute(walk, rule, &rule->cfa, NULL, &cfa))
		return false;
	struct registers *registers = &walk->registers;
	uint32_t known = (registers->known & rule->kept) | MACHINE_BIT(MACHINE_SP);
	for (size_t i = 0; i < rule->recipe_count; i++)
		if (recover(walk, rule, &rule->recipes[i], cfa, &values[i]))
			known |= MACHINE_BIT(rule->recipes[i].target);
	registers->values[MACHINE_SP] = cfa;
	for (size_t i = 0; i < rule->recipe_count; i++)
		registers->values[rule->recipes[i].target] = values[i];
	registers->known = known;
	return is_known(registers, MACHINE_PC);
}

/* Whether a word is the return address of a direct call to the interrupted function. */
static bool returns_from_here(const struct walk *walk, const struct rule *rule, uint64_t word)
{
	struct unwind_mapping caller = walk->mapping;
	int64_t distance;
	if (!find_mapping(walk, word, &caller) || !caller.module ||
	    !rules_call_distance(caller.module, file_offset(&caller, word), &distance))
		return false;
	uint64_t from_start = walk->registers.values[MACHINE_PC] - (word + distance);
	return rule->from_start == UINT64_MAX ? from_start < MAX_BARE_FUNCTION
	                                      : from_start == rule->from_start;
}

/* A leaf function often sets up no frame, and any other has none at its very start. The frame
 * pointer is then still the caller's, and following it would skip the caller. */
static bool step_from_bare_function(struct walk *walk, const struct rule *rule)
{
	uint64_t *values = walk->registers.values, slot = values[MACHINE_SP], word;
	for (unsigned pushed = 0; pushed <= MAX_PUSHED_WORDS; pushed++, slot += MACHINE_WORD) {
		if (slot == values[MACHINE_FP] || !read_word(walk, slot, &word))
			break;
		if (returns_from_here(walk, rule, word)) {
			values[MACHINE_PC] = word;
			values[MACHINE_SP] = slot + MACHINE_WORD;
			walk->registers.known &= ~MACHINE_PRESERVED | MACHINE_BIT(MACHINE_FP);
			return true;
		}
	}
	return false;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	struct registers *registers = &walk->registers;
	uint64_t frame = registers->values[MACHINE_FP];
	if (!is_known(registers, MACHINE_FP) || !frame || frame % MACHINE_WORD)
		return false;
	registers->known = MACHINE_BIT(MACHINE_FP) | MACHINE_BIT(MACHINE_SP) | MACHINE_BIT(MACHINE_PC);
	registers->values[MACHINE_SP] = frame + 2 * MACHINE_WORD;
	return read_word(walk, frame, &registers->values[MACHINE_FP]) &&
	       read_word(walk, frame + MACHINE_WORD, &registers->values[MACHINE_PC]);
}

/* Changes nothing unless the frame pointer leads to a caller, as at the end of a chain it does not.
 */
static bool try_frame_pointer(struct walk *walk)
{
	struct registers before = walk->registers;
	struct unwind_mapping caller = walk->mapping;
	if (step_by_frame_pointer(walk) &&
	    find_mapping(walk, walk->registers.values[MACHINE_PC] - 1, &caller))
		return true;
	walk->registers = before;
	return false;
}

enum outcome { STEPPED, STACK_ENDS, STACK_CUT };

static enum outcome step(struct walk *walk, const struct rule *rule)
{
	if (rule->kind == RULE_FIRST_FRAME || rule->kind == RULE_PLANTED_FRAME)
		return STACK_ENDS;
	const uint64_t *values = walk->registers.values;
	uint64_t stack_pointer = values[MACHINE_SP];
	if (rule->kind == RULE_TABLE) {
		bool trusts_pointer =
		    walk->input->frame_pointers && !walk->interrupted && !rule->is_signal_trampoline;
		if (!(trusts_pointer && try_frame_pointer(walk)) && !step_by_table(walk, rule))
			return STACK_CUT;
		if (!values[MACHINE_PC])
			return STACK_ENDS;
	} else {
		bool may_be_bare = walk->interrupted && rule->kind == RULE_FRAME_POINTER;
		if (!(may_be_bare && step_from_bare_function(walk, rule)) && !step_by_frame_pointer(walk))
			return STACK_CUT;
	}
	if (unlikely(values[MACHINE_SP] <= stack_pointer) && ++walk->jumps > MAX_JUMPS)
		return STACK_CUT;
	walk->interrupted = rule->is_signal_trampoline;
	return STEPPED;
}

static bool keeps_frame_pointer(const struct rule *rule)
{
	return rule->kind == RULE_FRAME_POINTER || rule->has_frame_pointer ||
	       (rule->kind == RULE_TABLE && rule->cfa.kind == RECIPE_REGISTER &&
	        rule->cfa.source == MACHINE_FP && rule->cfa.offset == 2 * MACHINE_WORD);
}

static size_t first_index(const uint64_t *addresses, size_t count, uint64_t address)
{
	size_t index = 0;
	while (index < count && addresses[index] != address)
		index++;
	return index;
}

/* Takes the caller of the last of the frames from the input's chain. In a recursion there is no
 * telling which entry is that frame's, unless the step before came from the chain too. */
static enum outcome step_by_chain(struct walk *walk, const struct rule *rule,
                                  const uint64_t *frames, size_t count)
{
	const struct unwind_input *input = walk->input;
	uint64_t address = frames[count - 1];
	if (!input->chain_depth || !keeps_frame_pointer(rule) ||
	    (!walk->in_chain && first_index(frames, count, address) < count - 1))
		return STACK_CUT;
	if (!walk->in_chain)
		walk->in_chain = first_index(input->chain, input->chain_depth, address) + 1;
	if (walk->in_chain >= input->chain_depth)
		return STACK_CUT;
	walk->registers = (struct registers){.known = MACHINE_BIT(MACHINE_PC)};
	walk->registers.values[MACHINE_PC] = input->chain[walk->in_chain++] + 1;
	walk->interrupted = false;
	return STEPPED;
}

struct cprof_error *unwind_stack(const struct unwind_input *input, u64_vec *addresses, bool *whole)
{
	static const struct rule no_module = {.kind = RULE_UNKNOWN};
	struct walk walk = {input, input->registers, input->stack, .interrupted = true};
	enum outcome outcome = STEPPED;
	for (size_t depth = 0; outcome == STEPPED && depth < MAX_FRAMES; depth++) {
		uint64_t exact = walk.registers.values[MACHINE_PC], address = exact - !walk.interrupted;
		const struct unwind_mapping *mapping = &walk.mapping;
		if (!find_mapping(&walk, address, &walk.mapping)) {
			/* This is no return address, so the last step went astray. */
			if (depth)
				break;
			walk.mapping = (struct unwind_mapping){0};
		}
		const struct rule *rule =
		    mapping->module
		        ? rules_find(mapping->module, file_offset(mapping, address), walk.interrupted)
		        : &no_module;
		TRY_ALLOC(rule);
		bool was_called = !rule->is_signal_trampoline && rule->kind != RULE_PLANTED_FRAME;
		TRY_ALLOC(vec_push(addresses, was_called ? address : exact));
		outcome = step(&walk, rule);
		if (outcome == STACK_CUT)
			outcome = step_by_chain(&walk, rule, &vec_last(addresses) - depth, depth + 1);
	}
	*whole = outcome == STACK_ENDS;
	return NULL;
}
