/* The JSON format of the speedscope viewer. */
#pragma once

#include "codec/codec.h"

#define SPEEDSCOPE_SCHEMA "https://www.speedscope.app/file-format-schema.json"

MUST_CHECK struct cprof_error *speedscope_write(const struct cprof_profile *profile,
                                                const struct write_options *options,
                                                struct buffer *out);
