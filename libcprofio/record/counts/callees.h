/* What the function that an instruction calls means for the flow of control. */
#pragma once

#include "binary/module_parts.h"
#include "record/counts/instruction.h"

enum callee_kind {
	CALLEE_ORDINARY,
	CALLEE_HOOK,          /* that of -fsanitize-coverage=trace-pc */
	CALLEE_NEVER_RETURNS, /* or not with counting on */
	CALLEE_ODD,           /* may return twice or not at all */
	CALLEE_RESTARTS,      /* what ran before it may not have been counted */
	CALLEE_KINDS,
};

struct callees {
	const struct module *module;
	struct map kinds; /* by the address that is called, or that of the slot which holds it */
};

/* For a zeroed struct, and a module whose symbols have been read. */
MUST_CHECK struct cprof_error *callees_init(struct callees *callees, const struct module *module);
void callees_deinit(struct callees *callees);

enum callee_kind callees_classify(const struct callees *callees, const struct instruction *call);
