/* What is particular to programs in Go. */
#pragma once

#include "binary/symbol_table.h"

bool go_is_go(const struct elf_file *binary);

/* Adds the functions in the runtime's own table, which stripping leaves (Go 1.18 and later). */
MUST_CHECK struct cprof_error *go_add_functions(const struct elf_file *binary, symbol_vec *symbols);

/* The runtime's assembly does things to the stack that its call frame information leaves out. */
enum go_frame {
	GO_FRAME_USUAL,
	GO_FRAME_FIRST,    /* the first on a goroutine's or the scheduler's stack */
	GO_FRAME_SWITCHES, /* moves the stack pointer, but keeps a frame pointer */
};

enum go_frame go_frame_of(struct span function);
