/* The file that a recording goes to. */
#pragma once

#include "codec/stream.h"
#include "record/backend.h"

/* A zeroed one can be closed. */
struct recording_file {
	struct stream *stream;
	bool in_place; /* it has taken the output's name */
};

/* Finds out whether the output can be written, and leaves an existing file alone. */
MUST_CHECK struct cprof_error *recording_file_open(struct recording_file *file,
                                                   const struct target *target);

/* Writes the samples so far. The first call moves an existing file to FILE.old. */
MUST_CHECK struct cprof_error *recording_file_flush(struct recording_file *file,
                                                    const struct target *target);

/* Adds the symbols, applies the filter, and ends the file in the format that its name asks for. */
MUST_CHECK struct cprof_error *recording_file_finish(struct recording_file *file,
                                                     const struct target *target);

void recording_file_close(struct recording_file *file);
