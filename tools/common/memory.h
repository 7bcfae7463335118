#pragma once

#include <stdbool.h>

/* Sets malloc up for a short run. Fresh pages cost more than most of the work done in them, so
 * freed ones are kept and the heap gets huge ones. That saves a quarter of the time and costs a few
 * MiB, which `sparing` puts off until the heap is large anyway. */
void memory_tune(bool sparing);
