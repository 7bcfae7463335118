/* Profiles written as a few lines of text:
 *
 *     samples/count cpu/nanoseconds
 *     main@main.c:5;parse@parse.c:12:10+peek@peek.h:3 2 2000 comm=app tid=7 time=1500
 *
 * The first line has the value types. Each other line has a stack, root first or "-" for none, its
 * values, and perhaps labels. A frame is NAME[@FILE[:LINE[:START_LINE[:END_LINE]]]], and one after
 * "+" is inlined. A label is a number if it looks like one, and "time" is the sample's time. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct cprof_profile *sketch(const char *text);

/* Saves a profile in the scratch folder, in the format of the extension, and destroys it. */
void sketch_save(const char *path, struct cprof_profile *profile);

/* The text of a seeded profile of samples and CPU time, with recursion, inlining and threads. */
const char *sketch_random(uint64_t seed, size_t samples, struct buffer *text);
