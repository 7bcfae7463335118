/* Starts a command, and holds it before its exec so that a back end can get ready. */
#pragma once

#include "base/error.h"

#include <signal.h>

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

/* Forks. If the recorder dies before the release, the child exits without running the command.
 * With `spare_stdout`, the command writes its standard output to standard error. */
MUST_CHECK struct cprof_error *launch_hold(struct launch *launch, char **command,
                                           const struct launch_signals *signals, bool spare_stdout);

/* Lets the child go on to its exec, and does not wait for that. */
void launch_release(struct launch *launch);

/* Stops listening to the child. One that has not been released exits. */
void launch_close(struct launch *launch);

/* Whether the exec has happened or failed by now. Never blocks. */
bool launch_is_settled(struct launch *launch);
