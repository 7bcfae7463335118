/* Recording a command or a running process into a file. A process makes one recording at a time,
 * from its only thread, since this takes over its signals and its children. */
#pragma once

#include "transform/filter.h"

enum record_unwind { RECORD_UNWIND_DWARF, RECORD_UNWIND_FP };
enum record_sampler { RECORD_SAMPLER_AUTO, RECORD_SAMPLER_PERF, RECORD_SAMPLER_TIMER };

struct record_options {
	char **command; /* ends with NULL; or is NULL, to attach to `pid` */
	pid_t pid;
	const char *output;
	size_t frequency;    /* samples a second */
	int64_t duration_ns; /* 0: until the program ends */
	bool wall;
	const char *event; /* NULL: time */
	enum record_unwind unwind;
	enum record_sampler sampler;
	bool count, scopes, paused;
	size_t runtime_megabytes; /* for those to be collected in; 0 for the default */
	text_vec debug_dirs;
	struct filter *filter; /* for the finished file; may be NULL */
};

/* The statuses of env(1) for a command that did not run. */
enum { RECORD_FAILED = 125, RECORD_CANNOT_EXECUTE = 126, RECORD_NOT_FOUND = 127 };

struct recording;

/* The options must outlive the recording. */
MUST_CHECK struct cprof_error *record_create(const struct record_options *options,
                                             struct recording **ret);

/* Starts the command or attaches, records to the end, and finishes the file. The program runs on
 * after a failure, and after the duration. */
MUST_CHECK struct cprof_error *record_run(struct recording *recording);

/* What was recorded, less the samples: health, mappings with their notes, and warnings. */
struct cprof_profile *record_profile(struct recording *recording);

/* Waits for the command. Returns its exit status as a shell would, which is 0 if there is no
 * command, or one of the statuses above if it did not run or the recording failed. */
int record_wait(struct recording *recording);

/* Accepts NULL. */
void record_destroy(struct recording *recording);
