#include "record/backend.h"

const struct backend *const backends[] = {
    &counts_backend,
    &perf_backend,
#ifdef __x86_64__
    &timer_backend,
#endif
    NULL,
};
