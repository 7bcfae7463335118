/* Sets malloc up for a short run. Fresh pages cost more than most of the work done in them, so
 * freed ones are kept and the heap gets huge ones. That saves a quarter of the time, and costs a
 * few MiB. Every step is a hint: where one fails, the tool is only slower. */
#pragma once

#include <stdbool.h>

/* With `sparing`, the cost is put off until memory_review finds the heap large anyway. */
void memory_tune(bool sparing);
void memory_review(void);
