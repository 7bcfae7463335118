/* Paths as text, without a look at the file system. */
#pragma once

#include "base/span.h"

/* Appends to a path as `cd` would, so that "." goes and ".." is left only at the start. Each part
 * gets a slash after it, so the path needs room for one byte more than is appended. */
void path_follow(char *path, size_t *size, struct span more);
