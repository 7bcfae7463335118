/* Writes a profile in instalments while it is being built, as a recorder does. Whatever has been
 * flushed can be read back, even if the writer is then killed. formats/cprof.md has the layout. */
#pragma once

#include "model/profile.h"

struct stream;

/* Starts a stream for a profile that has its value types, period and time_ns. A path with a pprof
 * extension gets gzip members (plain protobuf for .pb), and any other a live .cprof. Nothing at
 * the path is touched until the first flush. NULL or "-" is standard output. */
MUST_CHECK struct cprof_error *stream_open(const char *path, struct cprof_profile *profile,
                                           struct stream **ret);

/* Writes what the profile has gained, and then clears its samples and stacks. Everything else
 * stays, with its ids. Health and the duration are written again where they have changed. */
MUST_CHECK struct cprof_error *stream_flush(struct stream *stream);

/* Flushes, and ends the file. With `rewrite`, a regular file is replaced by one that also has what
 * was changed in place since it was flushed, as symbolizing does, and gzip members become one.
 * On failure a readable file stays. */
MUST_CHECK struct cprof_error *stream_finish(struct stream *stream, bool rewrite);

/* False for a pipe or a device, which gets each entry once: symbolize before each flush. */
bool stream_can_rewrite(const struct stream *stream);

/* Accepts NULL. The profile stays the caller's. */
void stream_destroy(struct stream *stream);
