/* What a recording and its back end know of each other. A new back end is one file or folder, and
 * one row in backend.c. Every call is made on the thread that forked the command. */
#pragma once

#include "base/clock.h"
#include "record/launch.h"
#include "record/record.h"
#include "trace/tracker.h"

#include <sys/resource.h>

/* The program being recorded. */
struct target {
	const struct record_options *options;
	struct cprof_profile *profile;
	struct tracker *tracker; /* knows nothing until the back end tells it */
	pid_t pid;               /* with options->command, a child that is held until `start` returns */
	int64_t start_ns;        /* the zero of sample times, on CLOCK_MONOTONIC */

	bool ended;       /* the process has exited */
	bool interrupted; /* a signal has asked to end the recording of an attached process */
	int status;       /* from wait4, as is `usage`, for a command that has ended */
	struct rusage usage;

	int signal_fd, pid_fd;
};

/* Takes over the signals that would end the recorder, and SIGCHLD. */
MUST_CHECK struct cprof_error *target_take_signals(struct target *target,
                                                   struct launch_signals *ret);

/* Makes the running process that has this id, or a thread with it, the target. */
MUST_CHECK struct cprof_error *target_attach(struct target *target, pid_t id);

/* The time on the axis of samples. */
static inline int64_t target_now(const struct target *target)
{
	return clock_ns(CLOCK_MONOTONIC) - target->start_ns;
}

/* Sleeps until the deadline, a SIGCHLD or another signal, or the end of the process. Signals are
 * passed on to a command from here, so a back end sleeps nowhere else. Returns false once the
 * process has ended or the recording is interrupted. */
bool target_sleep(struct target *target, int64_t deadline);

/* Gives the profile the values samples/count and NAME/nanoseconds, and the period of the options.
 */
MUST_CHECK struct cprof_error *target_measure_time(struct target *target, const char *name);

struct backend {
	const char *name;
	/* Whether it can do what the options ask. Those that can are tried in the table's order. */
	bool (*serves)(const struct record_options *options);
	size_t state_size; /* each call gets the same state, which starts zeroed */

	/* May be NULL. Called before the fork, and only for the first back end that serves. */
	struct cprof_error *(*prepare)(void *state, struct target *target);
	/* Attaches, and only then adds the profile's value types; nothing is written while it has none.
	 * After an error, which should say what would allow this back end, the next one is tried. */
	struct cprof_error *(*start)(void *state, struct target *target);
	/* Records until the deadline, about a tenth of a second away, or until target_sleep gives
	 * false. Between calls the profile may be flushed, which forgets its samples and stacks. */
	struct cprof_error *(*collect)(void *state, struct target *target, int64_t deadline);
	/* Lets go of whatever still runs, and adds the last samples. Follows every successful `start`.
	 */
	struct cprof_error *(*stop)(void *state, struct target *target);
	/* Releases the state's resources, however far it got. */
	void (*deinit)(void *state);
};

extern const struct backend counts_backend;
extern const struct backend perf_backend;
extern const struct backend timer_backend;

/* Ends with NULL. */
extern const struct backend *const backends[];
