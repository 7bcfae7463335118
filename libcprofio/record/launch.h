/* Starts a command, and holds it before its exec so that a back end can get ready. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* What the command gets beyond what the recorder itself was given. */
struct launch_extras {
	char *variable; /* NAME=VALUE for its environment, or NULL */
	int fd;         /* a close-on-exec descriptor that it is to keep, or -1 */
	bool stdout_to_stderr;
};

/* What the recorder had before it took over its signals. */
struct launch_signals {
	sigset_t mask;
	struct sigaction on_child;
};

struct launch {
	pid_t pid;
	int channel; /* to the child; -1 once the outcome of the exec is known */
	int failure; /* the errno value of an exec that failed */
};

/* Forks. If the recorder dies before the release, the child exits without running the command. */
MUST_CHECK struct cprof_error *launch_hold(struct launch *launch, char **command,
                                           const struct launch_extras *extras,
                                           const struct launch_signals *signals);

/* Lets the child go on to its exec, and does not wait for that. */
void launch_release(struct launch *launch);

/* Makes a child that has not been released exit. */
void launch_cancel(struct launch *launch);

/* Whether the exec has happened or failed by now. Never blocks. */
bool launch_is_settled(struct launch *launch);
