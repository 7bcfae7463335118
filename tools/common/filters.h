/* The filter options that cprof-filter and cprof-report share. */
#pragma once

#include "common/options.h"
#include "transform/filter.h"

/* For a `struct filter *`. */
extern const struct option_spec filter_options[];

/* The setter behind them. The option's constant is the filter_kind. */
OPTION_SETTER(option_filter);
