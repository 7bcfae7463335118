#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct cprof_error error_no_memory = {.code = CPROF_ERR_MEMORY, .message = "out of memory"};

/* The text that the enclosing function's fmt and further arguments make, or NULL. */
#define FORMAT_ARGUMENTS(fmt)                     \
	({                                            \
		va_list args;                             \
		va_start(args, fmt);                      \
		char *text_;                              \
		int size_ = vasprintf(&text_, fmt, args); \
		va_end(args);                             \
		size_ < 0 ? NULL : text_;                 \
	})

/* Takes over message, which may be NULL. */
static struct cprof_error *create(enum cprof_errc code, char *message)
{
	struct cprof_error *err = message ? malloc(sizeof(*err)) : NULL;
	if (!err) {
		free(message);
		return &error_no_memory;
	}
	*err = (struct cprof_error){.code = code, .message = message};
	return err;
}

struct cprof_error *error_new(enum cprof_errc code, const char *fmt, ...)
{
	return create(code, FORMAT_ARGUMENTS(fmt));
}

struct cprof_error *error_os(int os_code, const char *fmt, ...)
{
	AUTO_FREE char *what = FORMAT_ARGUMENTS(fmt);
	TRY_ALLOC(what && os_code != ENOMEM);
	char meaning[128];
	struct cprof_error *err =
	    error_new(CPROF_ERR_OS, "%s: %s", what, strerror_r(os_code, meaning, sizeof(meaning)));
	if (err != &error_no_memory)
		err->os_code = os_code;
	return err;
}

struct cprof_error *error_at_byte(uint64_t pos, const char *fmt, ...)
{
	return error_add_place(create(CPROF_ERR_CORRUPT, FORMAT_ARGUMENTS(fmt)), ERROR_AT_BYTE, pos);
}

struct cprof_error *error_at_line(uint64_t pos, const char *fmt, ...)
{
	return error_add_place(create(CPROF_ERR_CORRUPT, FORMAT_ARGUMENTS(fmt)), ERROR_AT_LINE, pos);
}

struct cprof_error *error_fault_in(const char *text, size_t size, size_t offset, const char *fmt,
                                   ...)
{
	AUTO_FREE char *cause = FORMAT_ARGUMENTS(fmt);
	TRY_ALLOC(cause);
	return error_new(CPROF_ERR_USAGE, "%s\n  %.*s\n  %*s^", cause, (int)size, text, (int)offset,
	                 "");
}

struct cprof_error *error_wrap(struct cprof_error *err, const char *fmt, ...)
{
	if (!err || err == &error_no_memory)
		return err;
	AUTO_FREE char *prefix = FORMAT_ARGUMENTS(fmt);
	char *message;
	if (prefix && asprintf(&message, "%s: %s", prefix, err->message) >= 0) {
		free(err->message);
		err->message = message;
	}
	return err;
}

struct cprof_error *error_add_place(struct cprof_error *err, enum error_place place, uint64_t pos)
{
	if (!err || err == &error_no_memory || err->place || err->has_path)
		return err;
	err->place = place;
	err->pos = pos;
	return error_wrap(err, "%s %" PRIu64, place == ERROR_AT_BYTE ? "byte" : "line", pos);
}

struct cprof_error *error_add_path(struct cprof_error *err, const char *path)
{
	if (!err || err == &error_no_memory || err->has_path)
		return err;
	err->has_path = true;
	return error_wrap(err, "%s", path);
}

struct cprof_error *error_first(struct cprof_error *a, struct cprof_error *b)
{
	if (!a)
		return b;
	cprof_error_destroy(b);
	return a;
}

enum cprof_errc cprof_error_code(const struct cprof_error *err)
{
	return err->code;
}

const char *cprof_error_message(const struct cprof_error *err)
{
	return err->message;
}

void cprof_error_destroy(struct cprof_error *err)
{
	if (!err || err == &error_no_memory)
		return;
	free(err->message);
	free(err);
}
