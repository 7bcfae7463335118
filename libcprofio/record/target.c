/* Waiting for the recorded program, and the signals that come meanwhile. */
#include "base/proc.h"
#include "model/value.h"
#include "record/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct cprof_error *target_take_signals(struct target *target, struct launch_signals *ret)
{
	static const int taken[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,
	                            SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(taken); i++)
		sigaddset(&set, taken[i]);
	if ((target->signal_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)) < 0)
		return error_os(errno, "cannot wait for signals");
	/* With these blocked too, a write that cannot be done fails, and can be reported. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &ret->mask);
	/* If SIGCHLD is ignored, there is no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &ret->on_child);
	return NULL;
}

struct cprof_error *target_attach(struct target *target, pid_t id)
{
	AUTO_BUFFER struct buffer status = {0};
	TRY(proc_read(&status, "/proc/%d/status", id));
	if (!(target->pid = (pid_t)proc_status_number(buffer_span(&status), "\nTgid:", 10)))
		return error_os(ESRCH, "process %d", id);
	target->pid_fd = (int)syscall(SYS_pidfd_open, target->pid, 0);
	return NULL;
}

static bool is_ignored(int number)
{
	struct sigaction action;
	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* The command has had its own copy of a signal from the terminal, which goes to the whole group but
 * for the hangup that a session leader gets, and of one that it sent to its group. */
static bool is_for_command(const struct target *target, const struct signalfd_siginfo *info)
{
	if (info->ssi_code != SI_KERNEL)
		return (pid_t)info->ssi_pid != target->pid;
	return info->ssi_signo == SIGALRM || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
}

/* A program that reads Ctrl-Z as a key then stops only itself, and the shell is waiting for the
 * recorder to stop. It will continue both. */
static void follow_suspension(pid_t command)
{
	siginfo_t info = {0};
	if (waitid(P_PID, command, &info, WSTOPPED | WNOHANG) || info.si_status != SIGTSTP)
		return;
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp())
		raise(SIGTSTP);
}

static void handle_signals(struct target *target)
{
	struct signalfd_siginfo info;
	while (read(target->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;
		if (number == SIGCHLD)
			follow_suspension(target->pid);
		else if (!target->options->command)
			target->interrupted |= number != SIGHUP || !is_ignored(SIGHUP);
		else if (is_for_command(target, &info))
			kill(target->pid, number);
	}
}

bool target_sleep(struct target *target, int64_t deadline)
{
	if (target->ended || target->interrupted)
		return false;
	int64_t left = deadline - target_now(target);
	left = MAX(left, 0);
	struct pollfd watched[] = {{target->signal_fd, POLLIN}, {target->pid_fd, POLLIN}};
	ppoll(watched, COUNT_OF(watched),
	      &(struct timespec){left / NS_PER_SECOND, left % NS_PER_SECOND}, NULL);
	if (watched[0].revents)
		handle_signals(target);
	if (!target->options->command)
		target->ended = watched[1].revents || (kill(target->pid, 0) && errno == ESRCH);
	else if (watched[0].revents)
		target->ended = wait4(target->pid, &target->status, WNOHANG, &target->usage) != 0;
	return !target->ended && !target->interrupted;
}

struct cprof_error *target_measure_time(struct target *target, const char *name)
{
	struct cprof_profile *profile = target->profile;
	TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(profile, span_of(name), SPAN("nanoseconds")));
	profile->period_type = vec_last(&profile->types);
	profile->period = NS_PER_SECOND / (int64_t)target->options->frequency;
	return NULL;
}
