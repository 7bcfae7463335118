/* A library to preload that makes one call fail: the allocation numbered $FAIL_ALLOCATION, or the
 * write to a file numbered $FAIL_WRITE. When it has, it creates the file "failed". */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long allocations_left, writes_left;

static long setting(const char *name)
{
	const char *text = getenv(name);
	return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
	allocations_left = setting("FAIL_ALLOCATION");
	writes_left = setting("FAIL_WRITE");
}

static bool fails(atomic_long *left, int cause)
{
	if (--*left)
		return false;
	close(creat("failed", 0644));
	errno = cause;
	return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size)
{
	return fails(&allocations_left, ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails(&allocations_left, ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
	return fails(&allocations_left, ENOMEM) ? NULL : __libc_realloc(memory, size);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	return fd > STDERR_FILENO && fails(&writes_left, ENOSPC) ? -1
	                                                         : syscall(SYS_write, fd, bytes, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
