/* For the targets that need their input as a file. */
#pragma once

#include "base/error.h"

#include <stdio.h>
#include <sys/mman.h>

/* The path of a file that holds the bytes until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size)
{
	static int fd = -1;
	static char path[32];
	if (fd < 0 && (fd = memfd_create("input", 0)) >= 0)
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (ftruncate(fd, (off_t)size) || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return path;
}

/* Damage is never an error here, but may look like a request for too much memory. */
static inline void must(const struct cprof_error *err)
{
	if (err && err != &error_no_memory)
		abort();
}
