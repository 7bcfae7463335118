/* The table of file formats. A new format is one file or folder, and one row in codec.c. */
#pragma once

#include "base/buffer.h"
#include "io/input.h"
#include "io/output.h"
#include "model/profile.h"
#include "model/rows.h"

struct read_options {
	const struct codec *codec; /* NULL: recognise it by content */
	const char *value_type;    /* NAME/UNIT for a format that names none; may be NULL */
	/* The profile will only be added to a sum, so its strings need not be interned. */
	bool for_merge;
	/* For a format that holds only addresses and needs the binaries to be read at all: */
	text_vec debug_dirs;
	bool no_symbolize;
	unsigned jobs;
};

struct write_options {
	const char *path;         /* only for its extension; may be NULL */
	const char *value;        /* for a format that holds one value; NULL is the default one */
	struct rows_options rows; /* for a format that holds only names */
	bool terminal;            /* text goes to a terminal, so control characters are escaped */
	unsigned jobs;
};

/* What a format can hold beyond stacks of names with one value. */
enum {
	HOLDS_VALUES = 1 << 0, /* more than one */
	HOLDS_VALUE_NAMES = 1 << 1,
	HOLDS_SOURCE = 1 << 2, /* files and lines */
	HOLDS_ADDRESSES = 1 << 3,
	HOLDS_THREADS = 1 << 4,
	HOLDS_LABELS = 1 << 5,
	HOLDS_TIMES = 1 << 6,
	HOLDS_HEALTH = 1 << 7,
	HOLDS_COMMENTS = 1 << 8,
	HOLDS_CONTEXT = 1 << 9, /* whole stacks, not only callers and callees */
	HOLDS_EVERYTHING = (1 << 10) - 1,
};

/* A probe sees at least this much of an input that has it. */
enum { PROBE_BYTES = 64 << 10 };

struct codec {
	const char *name;
	const char *extensions[6]; /* of files to write */
	bool binary;
	unsigned holds;
	/* Asked before any probe: whether the input can be nothing else. May be NULL. */
	bool (*is_certain)(struct span head);
	/* Once this accepts an input, the error of `read` is the one that the user sees. */
	bool (*probe)(struct span head);
	/* Fills an empty profile. Errors give the place and
	 * the cause, not the file. */
	struct cprof_error *(*read)(struct input *in, const struct read_options *options,
	                            struct cprof_profile *profile);
	/* The caller checks `out` for failure. */
	struct cprof_error *(*write)(const struct cprof_profile *profile,
	                             const struct write_options *options, struct buffer *out);
};

/* In probe order, ending with NULL. */
extern const struct codec *const codecs[];
extern const struct codec codec_cprof, codec_pprof, codec_collapsed;
extern const struct codec codec_perf_script, codec_speedscope, codec_cpuprofile, codec_gperftools,
    codec_truffle, codec_callgrind;
extern const struct codec codec_perf_data;

/* The error lists the formats that can be written, or read. */
MUST_CHECK struct cprof_error *codec_by_name(const char *name, bool to_write,
                                             const struct codec **ret);
/* NULL if no format has the path's extension. */
const struct codec *codec_by_extension(const char *path);

/* Reads one input into an empty profile. */
MUST_CHECK struct cprof_error *codec_read(struct input *in, const struct read_options *options,
                                          struct cprof_profile *profile);

/* Refuses to send a binary format to a terminal. */
MUST_CHECK struct cprof_error *codec_check_terminal(const struct codec *codec,
                                                    const struct output *out);

/* Writes a profile to a file, or to standard output for a NULL path: see output_open. */
MUST_CHECK struct cprof_error *codec_save(const struct codec *codec,
                                          const struct cprof_profile *profile,
                                          const struct write_options *options);

/* Lists, for people, what the profile has and the format cannot hold. Nothing if all is held. */
void codec_list_losses(const struct codec *codec, const struct cprof_profile *profile,
                       struct buffer *out);
