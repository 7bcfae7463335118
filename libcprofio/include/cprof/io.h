/* libcprofio: load, build, merge, filter, walk, aggregate and save profiles.
 *
 * Build with `pkg-config --cflags --libs cprofio`. The library never prints or exits. A call that
 * can fail returns an error (see <cprof/error.h>) or NULL, and sets its results only on success.
 * Texts that it is given are copied; texts that it hands out last as long as the profile is neither
 * changed nor destroyed, and may hold any bytes that the input had. Calls that take a const profile
 * may run side by side; the others need the profile to themselves. No call is safe in a signal
 * handler. */
#ifndef CPROF_IO_H
#define CPROF_IO_H

#include <cprof/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cprof_profile;

/* Such as {"cpu", "nanoseconds"}. A value in the unit "microcount" is a count times a million. */
struct cprof_value_type {
	const char *name, *unit;
};

/* What is unknown is 0, or a text that is NULL when given and "" when handed out. */
struct cprof_frame {
	const char *function;
	const char *file;
	int64_t line;
	uint64_t address;   /* of a caller: inside the call, so the return address less one */
	const char *module; /* only handed out; a given frame finds its module by its address */
};

struct cprof_label {
	const char *key;
	const char *text; /* NULL if the label is a number */
	int64_t number;
	const char *unit; /* of the number */
};

struct cprof_sample {
	const struct cprof_frame *frames; /* leaf first; an inlined frame is a frame of its own */
	size_t frame_count;
	const int64_t *values; /* one for each value type */
	const struct cprof_label *labels;
	size_t label_count;
	bool has_time;
	int64_t time_ns; /* from the start of the recording */
};

/* ---- Loading and saving ---- */

/* Zero it, and set `size`; that lets later releases add fields. */
struct cprof_load_options {
	size_t size;        /* sizeof(struct cprof_load_options) */
	const char *format; /* as for --from; NULL recognises it by content */
	const char *value;  /* as for --value: the value to keep where inputs differ */
	unsigned jobs;      /* threads; 0 is the CPUs available */
	bool keep_times;    /* otherwise samples that differ only in their time are summed */
	bool no_symbolize;  /* open no binaries, and leave names as the inputs hold them */
};

/* Reads files, pipes or folders, in any format, and merges them. The profile is as a report shows
 * it: symbolized, demangled, and with its drop_frames applied. `options` may be NULL. */
CPROF_API struct cprof_error *cprof_load(const char *const *paths, size_t count,
                                         const struct cprof_load_options *options,
                                         struct cprof_profile **ret);

/* The warnings of the calls so far, such as lines that were skipped, or a filter that matched
 * nothing. NULL past the last. */
CPROF_API const char *cprof_warning(const struct cprof_profile *profile, size_t index);

/* `format` is as for --to; with NULL the extension decides, and else it is "cprof". A file is
 * replaced only once the new one is whole. "-" is standard output. */
CPROF_API struct cprof_error *cprof_save(const struct cprof_profile *profile, const char *path,
                                         const char *format);

/* Accepts NULL. */
CPROF_API void cprof_destroy(struct cprof_profile *profile);

/* ---- Building ---- */

/* An empty profile that starts now. The last value type is the default. */
CPROF_API struct cprof_error *cprof_create(const struct cprof_value_type *types, size_t count,
                                           struct cprof_profile **ret);

/* Says that the addresses from `start` up to `limit` hold a binary, from `file_offset` on. Add the
 * main program first, and each module before its samples. `build_id` is lower-case hex, or NULL. */
CPROF_API struct cprof_error *cprof_add_module(struct cprof_profile *profile, const char *path,
                                               const char *build_id, uint64_t start, uint64_t limit,
                                               uint64_t file_offset);

/* Adds the values to those of an equal sample, or makes a new one. A sum that passes 64 bits is an
 * error. After an error, the profile can only be destroyed. */
CPROF_API struct cprof_error *cprof_add_sample(struct cprof_profile *profile,
                                               const struct cprof_sample *sample);

/* Finds functions, files, lines and inlined frames for the frames that are only addresses. Call it
 * once, after the last sample. A binary that is missing is no error. */
CPROF_API struct cprof_error *cprof_symbolize(struct cprof_profile *profile);

/* ---- Changing ---- */

/* The sum of the profiles, by the rules of cprof-merge. They stay as they are. */
CPROF_API struct cprof_error *cprof_merge(const struct cprof_profile *const *profiles, size_t count,
                                          struct cprof_profile **ret);

/* An option of cprof-filter without its dashes, such as {"section", "parser.c:120-180"} or
 * {"hide-system", NULL}. */
struct cprof_rule {
	const char *name, *argument;
};

/* Filters in place, as cprof-filter does. A bad rule gives CPROF_ERR_USAGE and changes nothing;
 * after any other error, the profile can only be destroyed. */
CPROF_API struct cprof_error *cprof_filter(struct cprof_profile *profile,
                                           const struct cprof_rule *rules, size_t count);

/* ---- Reading ---- */

CPROF_API size_t cprof_value_count(const struct cprof_profile *profile);
/* `index` is below the count. */
CPROF_API struct cprof_value_type cprof_value(const struct cprof_profile *profile, size_t index);
/* The index of the value with this name, or of the default one for NULL. SIZE_MAX if there is none.
 */
CPROF_API size_t cprof_find_value(const struct cprof_profile *profile, const char *name);

/* Calls `visit` with each sample, which lasts for that call, until it returns false. */
CPROF_API struct cprof_error *
cprof_walk(const struct cprof_profile *profile,
           bool (*visit)(const struct cprof_sample *sample, void *context), void *context);

enum cprof_row_kind {
	CPROF_BY_FUNCTION,
	CPROF_BY_LINE,
	CPROF_BY_FILE,
	CPROF_BY_DIR,
	CPROF_BY_MODULE,
	CPROF_BY_ADDRESS,
	CPROF_BY_THREAD,
	CPROF_BY_PROCESS
};

struct cprof_row {
	const char *name;
	int64_t self, total;
};

/* Calls `visit` with each row of `cprof-report --top` in its order, until it returns false. The row
 * and its name last for that call. `value` is a name, or NULL for the default. */
CPROF_API struct cprof_error *
cprof_aggregate(const struct cprof_profile *profile, const char *value, enum cprof_row_kind by,
                bool (*visit)(const struct cprof_row *row, void *context), void *context);

/* ---- Writing a stream ---- */

struct cprof_stream;

/* Starts to write a profile that is still being built, and that must outlive the stream. The file
 * is a .cprof, or pprof's format if the path has one of its extensions. */
CPROF_API struct cprof_error *cprof_stream_open(const char *path, struct cprof_profile *profile,
                                                struct cprof_stream **ret);

/* Moves the profile's samples to the file, so that memory stays level. What has been flushed can be
 * read even if the program is then killed. While a stream is open, the only calls that may change
 * its profile are cprof_add_module, cprof_add_sample and cprof_symbolize. */
CPROF_API struct cprof_error *cprof_stream_flush(struct cprof_stream *stream);

/* Flushes and finishes the file; a regular one also gets what cprof_symbolize has found since.
 * Destroys the stream, also on failure. */
CPROF_API struct cprof_error *cprof_stream_close(struct cprof_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
