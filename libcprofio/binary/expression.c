#include "binary/expression.h"

#include "base/cursor.h"

#include <dwarf.h>

enum { MAX_DEPTH = 32 };

/* Any failure is recorded in the cursor, which ends the run. */
struct machine {
	struct cursor code;
	const struct expression_input *input;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < MAX_DEPTH)
		machine->stack[machine->depth++] = value;
	else
		cursor_fail(&machine->code);
}

static uint64_t peek(struct machine *machine, size_t below)
{
	return below < machine->depth ? machine->stack[machine->depth - 1 - below]
	                              : cursor_fail(&machine->code);
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);
	machine->depth -= machine->depth > 0;
	return value;
}

static uint64_t register_plus_offset(struct machine *machine, uint64_t number)
{
	const struct registers *registers = machine->input->registers;
	if (number >= MACHINE_REGISTERS || !(registers->known & MACHINE_BIT(number)))
		return cursor_fail(&machine->code);
	return registers->values[number] + cursor_signed_varint(&machine->code);
}

static uint64_t load(struct machine *machine, uint64_t address)
{
	const struct expression_input *input = machine->input;
	uint64_t word;
	return input->read_word(input->context, address, &word) ? word : cursor_fail(&machine->code);
}

/* DW_OP_const1u to DW_OP_const8s: each size, unsigned and then signed. */
static uint64_t read_constant(struct cursor *code, unsigned variant)
{
	unsigned size = 1U << variant / 2, spare_bits = 64 - 8 * size;
	uint64_t value = cursor_uint(code, size);
	return variant % 2 ? (uint64_t)((int64_t)(value << spare_bits) >> spare_bits) : value;
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
	uint64_t b = pop(machine), a = pop(machine);
	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		return cursor_fail(&machine->code);
	}
}

/* The value that an operation pushes. */
static uint64_t compute(struct machine *machine, uint8_t operation)
{
	struct cursor *code = &machine->code;
	switch (operation) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return operation - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_const8s:
		return read_constant(code, operation - DW_OP_const1u);
	case DW_OP_constu:
		return cursor_varint(code);
	case DW_OP_consts:
		return cursor_signed_varint(code);
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_offset(machine, operation - DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_offset(machine, cursor_varint(code));
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_deref:
		return load(machine, pop(machine));
	case DW_OP_plus_uconst:
		return pop(machine) + cursor_varint(code);
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	default:
		return combine(machine, operation);
	}
}

bool expression_evaluate(struct span code, const struct expression_input *input, uint64_t *ret)
{
	struct machine machine = {.code = cursor_over(code), .input = input};
	if (input->first)
		push(&machine, *input->first);
	while (cursor_left(&machine.code)) {
		uint8_t operation = cursor_u8(&machine.code);
		if (operation == DW_OP_drop)
			pop(&machine);
		else if (operation != DW_OP_nop)
			push(&machine, compute(&machine, operation));
	}
	*ret = pop(&machine);
	return !machine.code.failed;
}
