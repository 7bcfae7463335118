/* Writing a name so that it stays text wherever it lands. */
#pragma once

#include "base/buffer.h"

enum escape {
	/* Control characters, direction overrides and broken UTF-8 become \xNN. */
	ESCAPE_TERMINAL,
	/* As for a terminal, with \t, \n, \r and \\ for those four characters. */
	ESCAPE_TSV,
	/* The inside of a string. Broken UTF-8 becomes U+FFFD. */
	ESCAPE_JSON,
	/* Element content or a quoted attribute. What XML cannot hold becomes \xNN. */
	ESCAPE_XML,
};

void escape_put(struct buffer *out, struct span text, enum escape escape);
