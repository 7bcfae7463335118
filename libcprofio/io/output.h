/* Writing a result so that a failure leaves what was there before. */
#pragma once

#include "base/buffer.h"

struct output {
	struct buffer buffer; /* write here */
	int fd;
	bool owns_fd;
	char *name;      /* for messages */
	char *target;    /* the file to replace, with links followed; NULL when writing directly */
	char *temporary; /* the name beside it, once there is one */
};

/* NULL or "-" is standard output. A device or a pipe is written directly. A regular file is written
 * beside the target, and replaces it in output_commit. `out` starts zeroed, must not move, and
 * needs output_deinit also on failure. Errors name the file. */
MUST_CHECK struct cprof_error *output_open(struct output *out, const char *path);

/* Writes what is buffered. */
MUST_CHECK struct cprof_error *output_flush(struct output *out);

/* Flushes, and puts the file in its place. Writing may go on afterwards, as a live recording does.
 */
MUST_CHECK struct cprof_error *output_publish(struct output *out);

/* Flushes, publishes and closes. */
MUST_CHECK struct cprof_error *output_commit(struct output *out);

/* Discards a file that was not published. */
void output_deinit(struct output *out);
#define AUTO_OUTPUT CLEANUP(output_deinit)
