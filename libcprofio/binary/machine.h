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

#define MACHINE_PROLOGUE "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */
/* The code that a signal handler returns to: "mov $SYS_rt_sigreturn, %rax; syscall". */
#define MACHINE_SIGRETURN "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"
/* The stack pointer is then at a ucontext_t. For each register, the word of that which holds it. */
#define MACHINE_CONTEXT_WORDS                                         \
	{                                                                 \
		18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21 \
	}

struct registers {
	uint64_t values[MACHINE_REGISTERS];
	uint32_t known; /* a MACHINE_BIT for each value that is set */
};
