#include "record/backend.h"

const struct backend *const backends[] = {
    &counts_backend,
    &perf_backend,
    &timer_backend,
    NULL,
};
