#pragma once

#include <stddef.h>

/* Sets malloc up for a short run that only grows. The heap gets huge pages once it is past
 * `small_bytes`, which saves a quarter of the time, and costs a few MiB. */
void memory_tune(size_t small_bytes);
