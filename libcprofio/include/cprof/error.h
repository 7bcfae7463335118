/* How libcprofio reports failure. A call that can fail returns an error, or NULL on success.
 * The caller owns the error. */
#ifndef CPROF_ERROR_H
#define CPROF_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define CPROF_API __attribute__((visibility("default")))

struct cprof_error;

enum cprof_errc {
	CPROF_ERR_MEMORY = 1,   /* an allocation failed */
	CPROF_ERR_OS,           /* a system call failed */
	CPROF_ERR_CORRUPT,      /* the input is cut, damaged or in no known format */
	CPROF_ERR_LIMIT,        /* a documented limit was passed, or a sum does not fit 64 bits */
	CPROF_ERR_INCOMPATIBLE, /* the data is sound, but cannot serve this request */
	CPROF_ERR_USAGE,        /* an argument is wrong */
};

CPROF_API enum cprof_errc cprof_error_code(const struct cprof_error *err);

/* The file, the place and the cause: "cpu.pb: byte 9: need 4 bytes, have 1". It may quote bytes
 * of the input as they are, and lasts as long as err. */
CPROF_API const char *cprof_error_message(const struct cprof_error *err);

/* Accepts NULL. */
CPROF_API void cprof_error_destroy(struct cprof_error *err);

#ifdef __cplusplus
}
#endif

#endif
