/* Random Profile messages, and a text form to compare them by. Both use protobuf-c alone, which
 * makes them an oracle for the project's own reader and writer. */
#pragma once

#include "base/buffer.h"

/* Appends an encoded profile with the values samples/count and cpu/nanoseconds. Profiles of
 * different seeds share names, places and stacks, and load their binaries at different addresses.
 */
void random_profile(uint64_t seed, struct buffer *out);

enum dump_detail {
	DUMP_EVERYTHING, /* in the file's order */
	DUMP_SAMPLES,    /* a line for each, with offsets for addresses; the values come after a tab */
};

/* An encoded profile as text, in which ids play no part. The caller frees it. */
char *dump_profile(struct span encoded, enum dump_detail detail);
