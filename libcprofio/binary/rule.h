/* How to get from a frame at one address to its caller. */
#pragma once

#include "binary/machine.h"

/* How one value is found. CFA is the stack pointer before the call. */
struct recipe {
	enum __attribute__((packed)) {
		RECIPE_SAVED,    /* in memory at CFA + offset */
		RECIPE_FROM_CFA, /* CFA + offset */
		RECIPE_REGISTER, /* register `source` + offset */
		RECIPE_SAVED_AT_EXPRESSION,
		RECIPE_EXPRESSION,
	} kind;
	uint8_t target, source;
	uint8_t expression_size;
	int32_t offset; /* for an expression, where it is among the rule's */
};

enum { RULE_EXPRESSION_BYTES = 248 };

/* It has no padding, so that equal rules can be interned. */
struct rule {
	enum __attribute__((packed)) {
		RULE_UNKNOWN,
		RULE_TABLE,
		RULE_FRAME_POINTER,
		RULE_FIRST_FRAME,
		/* Likewise, but the return address was planted, and is the start of a function. */
		RULE_PLANTED_FRAME,
	} kind;
	bool is_signal_trampoline : 1;
	bool has_frame_pointer : 1; /* although its table does not use it */
	uint8_t recipe_count, expression_bytes;
	uint32_t kept; /* the registers that the caller has unchanged */
	/* For a frame pointer in an interrupted function: how far the address is from its start, if
	 * that is known, and else UINT64_MAX. */
	uint64_t from_start;
	struct recipe cfa, recipes[MACHINE_REGISTERS];
	char expressions[RULE_EXPRESSION_BYTES];
};
