/* What unwinding has to know about x86-64. It is only data, so recordings read on any host. */
#pragma once

#include "base/util.h"

#include <elf.h>

#define MACHINE_ELF EM_X86_64

/* DWARF's numbering. */
enum machine_register {
	MACHINE_AX,
	MACHINE_DX,
	MACHINE_CX,
	MACHINE_BX,
	MACHINE_SI,
	MACHINE_DI,
	MACHINE_FP, /* rbp */
	MACHINE_SP,
	MACHINE_R8, /* r9 to r15 follow */
	MACHINE_PC = 16,
	MACHINE_REGISTERS,
};

#define MACHINE_BIT(number) (UINT32_C(1) << (number))
#define MACHINE_ALL_REGISTERS (MACHINE_BIT(MACHINE_REGISTERS) - 1)
/* Those that a call leaves alone: rbx, rbp and r12 to r15. */
#define MACHINE_PRESERVED (MACHINE_BIT(MACHINE_BX) | MACHINE_BIT(MACHINE_FP) | UINT32_C(0xf000))

enum { MACHINE_WORD = 8 };

/* Opcodes. The first three are followed by a 32-bit displacement from the next instruction. */
#define MACHINE_CALL "\xe8"
#define MACHINE_JUMP "\xe9"
#define MACHINE_JUMP_THROUGH "\xff\x25"
#define MACHINE_RETURN "\xc3"

struct registers {
	uint64_t values[MACHINE_REGISTERS];
	uint32_t known; /* a MACHINE_BIT for each value that is set */
};
