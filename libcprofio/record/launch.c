#include "record/launch.h"

#include "record/record.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static _Noreturn void run_child(int channel, char **command, const struct launch_signals *signals,
                                bool spare_stdout)
{
	/* Yama would otherwise let only ancestors trace the command, and not the recorder's helper. */
	prctl(PR_SET_PTRACER, getppid());
	char byte;
	if (send(channel, "", 1, MSG_NOSIGNAL) != 1 || TEMP_FAILURE_RETRY(read(channel, &byte, 1)) != 1)
		_exit(RECORD_FAILED);
	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigaction(SIGCHLD, &signals->on_child, NULL);
	sigprocmask(SIG_SETMASK, &signals->mask, NULL);
	execvp(command[0], command);
	int failure = errno;
	send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure == ENOENT ? RECORD_NOT_FOUND : RECORD_CANNOT_EXECUTE);
}

struct cprof_error *launch_hold(struct launch *launch, char **command,
                                const struct launch_signals *signals, bool spare_stdout)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_os(errno, "cannot start %s", command[0]);
	pid_t pid = fork();
	if (!pid) {
		close(ends[0]);
		run_child(ends[1], command, signals, spare_stdout);
	}
	int failure = pid < 0 ? errno : 0;
	close(ends[1]);
	*launch = (struct launch){.pid = MAX(pid, 0), .channel = ends[0]};
	char ready;
	if (!failure && TEMP_FAILURE_RETRY(read(launch->channel, &ready, 1)) != 1)
		failure = ESRCH;
	return failure ? error_os(failure, "cannot start %s", command[0]) : NULL;
}

void launch_release(struct launch *launch)
{
	send(launch->channel, "", 1, MSG_NOSIGNAL);
}

void launch_close(struct launch *launch)
{
	if (launch->channel < 0)
		return;
	/* A back end's helper may hold a copy of the descriptor. */
	shutdown(launch->channel, SHUT_WR);
	close(launch->channel);
	launch->channel = -1;
}

bool launch_is_settled(struct launch *launch)
{
	/* An exec closes the child's end. */
	if (launch->channel >= 0 &&
	    recv(launch->channel, &launch->failure, sizeof(launch->failure), MSG_DONTWAIT) < 0 &&
	    errno == EAGAIN)
		return false;
	launch_close(launch);
	return true;
}
