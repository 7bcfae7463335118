/* Collapsed stacks: "root;caller;leaf COUNT" on each line. */
#pragma once

#include "codec/codec.h"

MUST_CHECK struct cprof_error *collapsed_write(const struct cprof_profile *profile,
                                               const struct write_options *options,
                                               struct buffer *out);
