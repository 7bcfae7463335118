#include "record/backend.h"

const struct backend *const backends[] = {
    &perf_backend,
    NULL,
};
