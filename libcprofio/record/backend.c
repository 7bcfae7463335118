#include "record/backend.h"

const struct backend *const backends[] = {
    &counts_backend,
#ifdef __x86_64__
    &perf_backend,
    &timer_backend,
#endif
    NULL,
};
