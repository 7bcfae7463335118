/* Writes the model as a Profile message, in instalments that are encoded and packed side by side.
 * Ids in the file are the model's. Definitions come before their uses. */
#pragma once

#include "io/pack.h"
#include "model/profile.h"

/* How much of a profile has been written. Zero at the start. */
struct written {
	size_t strings, mappings, functions, locations, comments, intervals;
	VEC(struct process_health) processes; /* as they were then */
};

enum { ENCODE_TABLES = 1, ENCODE_SAMPLES = 2 };

struct encode_options {
	unsigned parts; /* all that is not a sample is among the tables */
	const struct written *since;
	enum packing packing;
	unsigned jobs;
};

/* The caller checks `out` for failure. */
MUST_CHECK struct cprof_error *encode_profile(const struct cprof_profile *profile,
                                              const struct encode_options *options,
                                              struct buffer *out);

/* Notes that all of the tables have been written. */
MUST_CHECK struct cprof_error *written_update(struct written *written,
                                              const struct cprof_profile *profile);

/* For encode.c: the value types, the mappings, and what describes the profile as a whole. */
void encode_header(const struct cprof_profile *profile, const struct written *since,
                   struct buffer *out);

/* How a pprof file of this name is packed. */
enum packing pprof_packing(const char *path);
