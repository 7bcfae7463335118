/* For tests that build programs and look at their frames. */
#pragma once

#include "support/shell.h"

/* The source of a program, less its extension. */
#define FRAMES "$PROGRAMS/frames"

static inline void require_command(const char *name)
{
	if (run("command -v %s", name).status)
		cr_skip_test("%s is not installed", name);
}
