#include "base/file.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

int file_open_regular(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return -1;
	}
	/* O_NONBLOCK covers a swap since the stat, and files such as /proc/kmsg that wait for data. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int file_read(const char *path, struct buffer *content)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0)
		return errno;
	for (content->len = 0; content->len < LIMIT_HELD_BYTES;) {
		char *room = buffer_room(content, 4096);
		if (!room)
			return ENOMEM;
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, content->cap - content->len - 1));
		if (got <= 0)
			return got ? errno : 0;
		content->len += got;
	}
	return EFBIG;
}
