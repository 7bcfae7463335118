/* Opening files whose names come from a profile or from the kernel, not from the user. */
#pragma once

#include "base/buffer.h"

/* Opens a regular file to read. Anything else, such as a FIFO or a device, is neither opened nor
 * waited for, and gives EINVAL. Returns -1 with errno set on failure. */
int file_open_regular(const char *path);

/* Replaces the buffer's content with that of a regular file, such as a source file or one in /proc.
 * Returns 0 or an errno value. */
int file_read(const char *path, struct buffer *content);
