/* The options with which a tool names its inputs. */
#pragma once

#include "common/options.h"
#include "transform/load.h"

/* For a struct load_options, as is the taker of operands. */
extern const struct option_spec input_options[];
struct cprof_error *inputs_operand(void *load_options, const char *argument);

MUST_CHECK struct cprof_error *inputs_add(struct load_options *options, struct load_input input);

/* Loads the inputs, with warnings on standard error, and starts the progress line. */
MUST_CHECK struct cprof_error *inputs_load(struct load_options *options,
                                           struct cprof_profile **ret);

void inputs_deinit(struct load_options *options);
