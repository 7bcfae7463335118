#pragma once

#include "binary/demangle.h"
#include "codec/codec.h"

/* Gives a profile the names that a report shows: symbolizes what is only an address, and demangles.
 * With no_symbolize it opens no binary, and demangles only if a mode was chosen. */
MUST_CHECK struct cprof_error *resolve_names(struct cprof_profile *profile,
                                             const struct read_options *options,
                                             enum demangle_mode mode);
