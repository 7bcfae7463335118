/* What control flow needs to know about x86-64 instructions. */
#pragma once

#include "binary/elf_file.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_NOP,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* a conditional jump */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

struct instruction {
	enum instruction_kind kind;
	uint64_t address, next;
	uint64_t target; /* of a direct call or jump, or 0 */
	uint64_t data;   /* the fixed address in a memory operand, or 0 */
	bool indexed;    /* a register is added to that address */
};

/* False if there is no valid instruction at the address. */
bool instruction_decode(const struct elf_file *binary, uint64_t address, struct instruction *ret);
