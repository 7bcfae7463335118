/* fragile SCENARIO [ROUNDS]
 * Makes system calls that a sampler can disturb, and never retries one. It prints "ok", or says
 * what went wrong and exits 1. With 0 ROUNDS it prints "ready" and goes on until a file named
 * "stop" exists. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define MS INT64_C(1000000)

enum { BLOCK = 4 << 20 };
static unsigned char block[BLOCK];
static int64_t waited_ns;

_Noreturn static void fail(const char *condition, int line)
{
	printf("line %d: %s (%s)\n", line, condition, strerror(errno));
	exit(1);
}

static int64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

KEEP static void work(int64_t ns)
{
	for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

/* Returns how long it took. */
KEEP static int64_t wait_for_events(int ms)
{
	int poller = epoll_create1(0);
	struct epoll_event event;
	int64_t start = now(CLOCK_MONOTONIC);
	CHECK(epoll_wait(poller, &event, 1, ms) == 0);
	int64_t took = now(CLOCK_MONOTONIC) - start;
	CHECK(took >= ms * MS);
	close(poller);
	waited_ns += took;
	return took;
}

static void reap(pid_t child)
{
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void work_and_wait(void)
{
	work(5 * MS);
	wait_for_events(15);
}

/* Most of the time goes into entering waits, which is when a stop does harm. */
static void brief_waits(void)
{
	sigset_t none;
	sigemptyset(&none);
	int ends[2];
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	CHECK(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000},
	                  sizeof(struct timeval)));
	CHECK(read(ends[0], block, 1) == -1 && errno == EAGAIN);
	close(ends[0]);
	close(ends[1]);
	for (int i = 0; i < 200; i++) {
		CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) == -1 && errno == EAGAIN);
		CHECK(!nanosleep(&(struct timespec){0, 1000}, NULL));
	}
}

/* The exit of a child sends a SIGCHLD, which is ignored unless the process is traced. */
static void ignored_signal(void)
{
	pid_t child = fork();
	if (!child) {
		usleep(800 * 1000);
		_exit(0);
	}
	CHECK(wait_for_events(1000) < 1700 * MS);
	reap(child);
}

static unsigned char pattern(size_t position)
{
	return (unsigned char)(position % 251);
}

/* A process that checks what arrives. The caller keeps only the end to write to. */
static pid_t start_reader(const int ends[2], int blocks)
{
	for (size_t i = 0; i < BLOCK; i++)
		block[i] = pattern(i);
	pid_t child = fork();
	if (child) {
		close(ends[0]);
		return child;
	}
	close(ends[1]);
	static unsigned char arrived[BLOCK];
	while (blocks--) {
		ssize_t got = recv(ends[0], arrived, BLOCK, MSG_WAITALL);
		if (got < 0 && errno == ENOTSOCK)
			for (ssize_t more = got = 0; got < BLOCK; got += more)
				CHECK((more = read(ends[0], arrived + got, BLOCK - got)) > 0);
		CHECK(got == BLOCK && !memcmp(arrived, block, BLOCK));
	}
	CHECK(read(ends[0], arrived, 1) == 0);
	_exit(0);
}

static void write_blocks(const int ends[2], int is_socket)
{
	struct iovec parts[] = {{block, 1000},
	                        {block, 0},
	                        {block + 1000, BLOCK / 2 - 1000},
	                        {block + BLOCK / 2, BLOCK / 2}};
	pid_t reader = start_reader(ends, 6);
	for (int i = 0; i < 3; i++) {
		CHECK(write(ends[1], block, BLOCK) == BLOCK);
		if (is_socket)
			CHECK(sendmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0) ==
			      BLOCK);
		else
			CHECK(writev(ends[1], parts, 4) == BLOCK);
	}
	close(ends[1]);
	reap(reader);
}

static void pipe_writes(void)
{
	int ends[2];
	CHECK(!pipe(ends));
	write_blocks(ends, 0);
}

static void socket_writes(void)
{
	int ends[2];
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	write_blocks(ends, 1);
}

KEEP static void device_reads(void)
{
	int zero = open("/dev/zero", O_RDONLY);
	for (int i = 0; i < 20; i++)
		CHECK(read(zero, block, BLOCK) == BLOCK);
	CHECK(getrandom(block, BLOCK / 4, 0) == BLOCK / 4);
	close(zero);
}

/* Counts that are short by nature stay so. */
static void short_counts(void)
{
	int ends[2];
	CHECK(!pipe(ends) && !fcntl(ends[1], F_SETFL, O_NONBLOCK));
	int capacity = fcntl(ends[1], F_GETPIPE_SZ);
	for (int i = 0; i < 500; i++)
		CHECK(write(ends[1], block, BLOCK) == capacity && read(ends[0], block, BLOCK) == capacity);
	signal(SIGPIPE, SIG_IGN);
	pid_t reader = fork();
	if (!reader)
		_exit(read(ends[0], block, 1) != 1);
	close(ends[0]);
	CHECK(!fcntl(ends[1], F_SETFL, 0) && write(ends[1], block, BLOCK) == capacity);
	close(ends[1]);
	reap(reader);
}

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
	handled += number > 0;
}

/* Signals with a handler all arrive, and still interrupt. */
static void caught_signals(void)
{
	struct sigaction action = {.sa_handler = count_signal};
	CHECK(!sigaction(SIGPROF, &action, NULL) && !sigaction(SIGALRM, &action, NULL) &&
	      !sigaction(SIGTRAP, &action, NULL));
	handled = 0;
	for (int i = 0; i < 200; i++)
		raise(i % 2 ? SIGPROF : SIGTRAP);
	CHECK(handled == 200);

	int ends[2], poller = epoll_create1(0);
	struct epoll_event event;
	CHECK(!pipe(ends) && !setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL));
	CHECK(epoll_wait(poller, &event, 1, -1) == -1 && errno == EINTR);
	ssize_t written = write(ends[1], block, BLOCK);
	CHECK(written > 0 && written < BLOCK);
	CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
	close(ends[0]);
	close(ends[1]);
	close(poller);
}

/* A program that blocks everything is sampled, and finds only its own signals. */
static void blocked_signals(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	int signals = signalfd(-1, &all, SFD_NONBLOCK), number;
	work(10 * MS);
	struct signalfd_siginfo info;
	CHECK(read(signals, &info, sizeof(info)) == -1 && errno == EAGAIN);
	CHECK(!raise(SIGUSR1) && !sigwait(&all, &number) && number == SIGUSR1);
	close(signals);
}

static void job_control(void)
{
	pid_t child = fork();
	if (!child)
		for (;;)
			work(MS);
	int status;
	clockid_t clock;
	CHECK(!clock_getcpuclockid(child, &clock) && !kill(child, SIGSTOP));
	CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	work(10 * MS);
	int64_t used = now(clock);
	work(10 * MS);
	CHECK(now(clock) - used < MS && !kill(child, SIGCONT));
	CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
	while (now(clock) - used < 5 * MS)
		usleep(1000);
	CHECK(!kill(child, SIGTERM) && waitpid(child, &status, 0) == child && status == SIGTERM);
}

static void *brief_thread(void *unused)
{
	work(2 * MS);
	return unused;
}

static void many_threads(void)
{
	pthread_t threads[200];
	for (int i = 0; i < 200; i++)
		CHECK(!pthread_create(&threads[i], NULL, brief_thread, NULL));
	for (int i = 0; i < 200; i++)
		pthread_join(threads[i], NULL);
}

static void undumpable_threads(void)
{
	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	many_threads();
	socket_writes();
}

static void *exec_from_thread(void *unused)
{
	work(20 * MS);
	execl("/proc/thread-self/exe", "fragile", "blocked", "5", (char *)NULL);
	return unused;
}

static void thread_exec(void)
{
	pthread_t thread;
	CHECK(!pthread_create(&thread, NULL, exec_from_thread, NULL));
	pthread_exit(NULL);
}

static volatile int levels;

/* NOLINTNEXTLINE(misc-no-recursion) */
KEEP static void descend(int depth)
{
	volatile char frame[256];
	frame[0] = 1;
	if (depth)
		descend(depth - 1);
	else
		work(50 * MS);
	levels += frame[0];
}

static void deep_stack(void)
{
	descend(5000);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
    {"epoll", work_and_wait}, {"waits", brief_waits},         {"ignored", ignored_signal},
    {"pipe", pipe_writes},    {"socket", socket_writes},      {"device", device_reads},
    {"short", short_counts},  {"caught", caught_signals},     {"blocked", blocked_signals},
    {"jobs", job_control},    {"threads", many_threads},      {"exec", thread_exec},
    {"deep", deep_stack},     {"hidden", undumpable_threads},
};

/* The times are for tests to compare a profile with: CPU, elapsed, and in wait_for_events. */
static void write_times(int64_t start)
{
	FILE *file = fopen("times", "w");
	CHECK(file);
	fprintf(file, "%ld %ld %ld\n", now(CLOCK_PROCESS_CPUTIME_ID), now(CLOCK_MONOTONIC) - start,
	        waited_ns);
	CHECK(!fclose(file));
}

int main(int argc, char **argv)
{
	size_t which = 0, count = sizeof(scenarios) / sizeof(scenarios[0]);
	while (argc > 1 && which < count && strcmp(argv[1], scenarios[which].name))
		which++;
	CHECK(argc > 1 && which < count);
	long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	int64_t start = now(CLOCK_MONOTONIC);
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (long i = 0; rounds ? i < rounds : access("stop", F_OK); i++) {
		scenarios[which].run();
		if (!rounds && !i)
			puts("ready");
	}
	write_times(start);
	puts("ok");
	return 0;
}
