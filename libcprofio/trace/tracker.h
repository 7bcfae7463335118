/* Follows processes, their threads and their mappings, and turns their stacks into the samples,
 * labels and health of a profile. Every back end feeds one, and so does the reader of perf.data.
 * Tell it things in the order they happened. A process or thread that it has not heard of comes
 * into being when it is first named. One thread at a time may use a tracker. */
#pragma once

#include "binary/unwind.h"
#include "model/profile.h"

/* Frames that stand for no code. */
#define FRAME_TRUNCATED "[truncated]"
#define FRAME_KERNEL "[kernel]"
#define FRAME_UNSAMPLED "[unsampled]"

struct tracker;

struct tracker_options {
	/* The processes are running now, on this machine: /proc is asked about them, and stack walks
	 * are timed. */
	bool live;
	bool frame_pointers; /* as in struct unwind_input */
	bool no_symbolize;   /* read no perf maps or kernel symbols */
	bool other_kernel;   /* the recording is known to come from another kernel than this one */
	bool comm_of_thread; /* a sample's comm is the name of its thread, as in perf's own output */
	const text_vec *debug_dirs;
};

/* The profile and the debug folders must outlive the tracker. A process's health gets the period
 * of the profile as its interval, if that is a time. */
MUST_CHECK struct cprof_error *tracker_create(struct cprof_profile *profile,
                                              const struct tracker_options *options,
                                              struct tracker **ret);
/* Accepts NULL. */
void tracker_destroy(struct tracker *tracker);

/* ---- Processes and threads ---- */

struct thread_id {
	pid_t pid, tid;
};

/* A new thread, which takes its parent's name; or, if the pids differ, a new process, which also
 * takes a copy of the mappings. */
MUST_CHECK struct cprof_error *tracker_fork(struct tracker *tracker, struct thread_id parent,
                                            struct thread_id child);

/* The process runs another program: it loses its mappings and all threads but the first. */
MUST_CHECK struct cprof_error *tracker_exec(struct tracker *tracker, pid_t pid, struct span name);

/* Names a thread. The name of the first thread is also that of the process. */
MUST_CHECK struct cprof_error *tracker_rename(struct tracker *tracker, struct thread_id id,
                                              struct span name);

/* A process ends with its last thread. Its memory is released some time later. */
void tracker_exit(struct tracker *tracker, struct thread_id id);

/* Executable memory. */
struct code_range {
	uint64_t start, limit, file_offset;
	const char *path;     /* "" or "//anon" if there is no file */
	const char *build_id; /* lower-case hex; may be NULL */
	uint64_t inode;       /* may be 0 */
	uint32_t generation;  /* of the inode; may be 0 */
};

/* Reads a line of a maps file: "START-LIMIT PERMISSIONS OFFSET DEVICE INODE PATH". False if it is
 * not one, or not executable. */
bool code_range_parse(struct span line, struct code_range *range, struct span *path);

/* The pid of the kernel's mappings. */
enum { KERNEL_PID = -1 };

/* The path of its image may go on with the name of a symbol. */
#define KERNEL_IMAGE "[kernel.kallsyms]"
static inline bool is_kernel_image(struct span path)
{
	return span_starts(path, SPAN(KERNEL_IMAGE));
}

/* Replaces whatever the range overlaps. */
MUST_CHECK struct cprof_error *tracker_map(struct tracker *tracker, pid_t pid,
                                           const struct code_range *range);

/* Whether executable memory is known at the address. */
bool tracker_is_mapped(const struct tracker *tracker, pid_t pid, uint64_t address);

/* These two ask /proc. A task that has gone is no error, and keeps what is known of it. Mappings
 * that have not changed cost little. */
MUST_CHECK struct cprof_error *tracker_load_maps(struct tracker *tracker, struct thread_id id);
MUST_CHECK struct cprof_error *tracker_load_name(struct tracker *tracker, struct thread_id id);

/* As tracker_load_maps, from the text of a maps file that was read earlier. */
MUST_CHECK struct cprof_error *tracker_set_maps(struct tracker *tracker, struct thread_id id,
                                                struct span maps);

/* As unwind_stack, through the mappings of the process. Of `input`, frame_pointers and
 * find_mapping are not read. */
MUST_CHECK struct cprof_error *tracker_unwind(struct tracker *tracker, pid_t pid,
                                              const struct unwind_input *input, u64_vec *addresses,
                                              bool *whole);

/* ---- Samples ---- */

struct trace_sample {
	struct thread_id id;
	int64_t time;          /* as in struct sample */
	const int64_t *values; /* one for each of the profile's types */
	struct label extra;    /* beside those of the task; none if its key is 0 */

	/* The kernel's part of the stack: addresses, leaf first, with callers' already inside their
	 * calls. If `in_kernel` is set and there are none, FRAME_KERNEL stands for them. */
	bool in_kernel;
	const uint64_t *kernel_addresses;
	size_t kernel_depth;
};

/* The next two count a sample in the health of its process. */

/* Unwinds the stack as tracker_unwind does. */
MUST_CHECK struct cprof_error *tracker_add_unwound(struct tracker *tracker,
                                                   const struct trace_sample *sample,
                                                   const struct unwind_input *input);

/* Takes a stack that has been walked: addresses as unwind_stack gives them, or none. */
MUST_CHECK struct cprof_error *tracker_add_chain(struct tracker *tracker,
                                                 const struct trace_sample *sample,
                                                 const uint64_t *addresses, size_t depth,
                                                 bool whole);

/* Adds values that no sample was taken for, so health does not count them, to one named frame. */
MUST_CHECK struct cprof_error *tracker_charge(struct tracker *tracker,
                                              const struct trace_sample *sample, const char *frame);

enum kept_stack { FIRST_STACK, LAST_STACK };

/* Likewise to a stack that the thread has had, or to FRAME_UNSAMPLED if it has had none. */
MUST_CHECK struct cprof_error *tracker_charge_again(struct tracker *tracker,
                                                    const struct trace_sample *sample,
                                                    enum kept_stack which);

/* Where to add `missed` and `bias`. Valid until the next call to the tracker; NULL if memory runs
 * out. */
struct process_health *tracker_health(struct tracker *tracker, pid_t pid);

/* Gives demangled names to the locations added since the last call. */
MUST_CHECK struct cprof_error *tracker_symbolize(struct tracker *tracker, unsigned jobs,
                                                 bool end_lines);

/* Warns of the binaries that were sampled but could not be read. Call it after symbolizing. */
void tracker_warn_unreadable(struct tracker *tracker);
