#include "base/path.h"

void path_follow(char *path, size_t *size, struct span more)
{
	if (span_starts(more, SPAN("/"))) {
		path[0] = '/';
		*size = 1;
	}
	for (struct span part; span_split(&more, '/', &part);) {
		struct span last = span_basename((struct span){path, *size ? *size - 1 : 0});
		bool goes_up = span_is(part, "..");
		if (goes_up && last.size && !span_is(last, "..")) {
			*size -= last.size + 1;
		} else if (part.size && !span_is(part, ".") && !(goes_up && *size == 1)) {
			memcpy(path + *size, part.data, part.size);
			*size += part.size;
			path[(*size)++] = '/';
		}
	}
}
