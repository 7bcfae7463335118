#include "io/output.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static int drain(struct buffer *buffer, struct span bytes)
{
	struct output *out = (struct output *)buffer;
	while (bytes.size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(out->fd, bytes.data, bytes.size));
		if (done < 0)
			return errno;
		bytes = span_from(bytes, done);
	}
	return 0;
}

/* A name such as /dev/stdout can lead to a regular file, which the shell may be appending to. */
static bool is_standard_output(const struct stat *file)
{
	struct stat standard;
	return !fstat(STDOUT_FILENO, &standard) && standard.st_dev == file->st_dev &&
	       standard.st_ino == file->st_ino;
}

/* Returns 0 or an errno value. The name starts with a dot, so that reading the folder skips it. */
static int create_beside(struct output *out, mode_t mode)
{
	int folder = (int)(span_basename(span_of(out->target)).data - out->target);
	for (;;) {
		char *name;
		if (asprintf(&name, "%.*s.cprof-%d-%" PRIx64, folder, out->target, getpid(),
		             clock_ns(CLOCK_REALTIME)) < 0)
			return ENOMEM;
		if ((out->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0) {
			out->temporary = name;
			return 0;
		}
		int cause = errno;
		free(name);
		if (cause != EEXIST)
			return cause;
	}
}

static int open_path(struct output *out, const char *path)
{
	struct stat old;
	if (stat(path, &old)) {
		if (errno != ENOENT || !*path)
			return errno;
		return (out->target = strdup(path)) ? create_beside(out, 0666) : ENOMEM;
	}
	if (is_standard_output(&old))
		return 0;
	if (!S_ISREG(old.st_mode))
		return (out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY)) < 0 ? errno : 0;
	if (access(path, W_OK) || !(out->target = realpath(path, NULL)))
		return errno;
	int cause = create_beside(out, 0600);
	if (!cause)
		fchmod(out->fd, old.st_mode & 0777); /* a file system without modes may refuse */
	return cause;
}

struct cprof_error *output_open(struct output *out, const char *path)
{
	bool standard = !path || !strcmp(path, "-");
	out->buffer.drain = drain;
	out->fd = -1;
	TRY_ALLOC(out->name = strdup(standard ? "standard output" : path));
	int cause = standard ? 0 : open_path(out, path);
	out->owns_fd = out->fd >= 0;
	if (cause)
		return error_add_path(error_os(cause, "cannot create"), out->name);
	if (!out->owns_fd)
		out->fd = STDOUT_FILENO;
	return NULL;
}

struct cprof_error *output_flush(struct output *out)
{
	buffer_flush(&out->buffer);
	return error_add_path(buffer_error(&out->buffer), out->name);
}

struct cprof_error *output_publish(struct output *out)
{
	TRY(output_flush(out));
	if (out->temporary && rename(out->temporary, out->target))
		return error_add_path(error_os(errno, "cannot replace"), out->name);
	free(TAKE(out->temporary));
	return NULL;
}

struct cprof_error *output_commit(struct output *out)
{
	TRY(output_flush(out));
	/* A network file system may report a failed write only now. */
	if (out->owns_fd && close(out->fd))
		out->buffer.failure = errno;
	out->owns_fd = false;
	return output_publish(out);
}

void output_deinit(struct output *out)
{
	if (out->owns_fd)
		close(out->fd);
	if (out->temporary)
		unlink(out->temporary);
	buffer_deinit(&out->buffer);
	free(out->name);
	free(out->target);
	free(out->temporary);
	*out = (struct output){0};
}
