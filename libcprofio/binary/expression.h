/* The DWARF expressions that occur in call frame information. */
#pragma once

#include "base/span.h"
#include "binary/machine.h"

struct expression_input {
	const struct registers *registers;
	bool (*read_word)(void *context, uint64_t address, uint64_t *ret);
	void *context;
	const uint64_t *first; /* on the stack from the start; may be NULL */
};

/* False if the expression is damaged or needs a value that is not known. */
bool expression_evaluate(struct span code, const struct expression_input *input, uint64_t *ret);
