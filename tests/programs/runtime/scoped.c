/* Scope timers. The argument chooses what it does. */
#include <cprof/runtime.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Returns the nanoseconds that it really took. */
static long long rest(void)
{
	long long start = now();
	usleep(20000);
	return now() - start;
}

static void recurse(int depth)
{
	CPROF_SCOPE("recurse");
	if (depth == 1)
		return;
	recurse(depth - 1);
}

static void jump_out(jmp_buf *to)
{
	CPROF_SCOPE("jumped");
	longjmp(*to, 1);
}

static void shapes(void)
{
	CPROF_SCOPE("outer");
	recurse(3);
	for (int i = 0; i < 5; i++) {
		char name[] = {'n', (char)('0' + i % 2), 0};
		cprof_scope_begin(name);
		printf("%u ", cprof_scope_depth());
		cprof_scope_end();
	}
	printf("%d ", cprof_scope_end() == CPROF_UNMATCHED_END);
	{
		CPROF_SCOPE("catcher");
		jmp_buf target;
		if (!setjmp(target))
			jump_out(&target);
	}
	CPROF_SCOPE("last");
	printf("%u\n", cprof_scope_depth());
}

/* Prints the least and the most that the self time of "outer" can be. */
static void clocked(void)
{
	long long start = now(), inside, elsewhere;
	{
		CPROF_SCOPE("outer");
		inside = rest();
		{
			CPROF_SCOPE("inner");
			elsewhere = rest();
		}
		cprof_collect_stop();
		elsewhere += rest();
		cprof_collect_start();
	}
	printf("%lld %lld\n", inside, now() - start - elsewhere);
}

static void *worker(void *name)
{
	CPROF_SCOPE("worker");
	prctl(PR_SET_NAME, name);
	recurse(1);
	pthread_exit(NULL);
}

static void threads(int rounds)
{
	CPROF_SCOPE("main");
	while (rounds--) {
		pthread_t left, right;
		pthread_create(&left, NULL, worker, "left");
		pthread_create(&right, NULL, worker, "right");
		pthread_join(left, NULL);
		pthread_join(right, NULL);
	}
}

static void forked(void)
{
	CPROF_SCOPE("parent");
	if (!fork()) {
		recurse(1);
		_exit(0);
	}
	wait(NULL);
}

static volatile sig_atomic_t signals;

static void on_signal(int number)
{
	recurse(number == SIGALRM);
	signals++;
}

/* Prints the number of times that "recurse" was entered. */
static void interrupted(void)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	long rounds = 0;
	for (; signals < 200; rounds++)
		recurse(1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", rounds + signals);
}

static void many_names(void)
{
	for (int i = 0; i < 50000; i++) {
		char name[16];
		snprintf(name, sizeof(name), "%d", i);
		cprof_scope_begin(name);
		cprof_scope_end();
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (!strcmp(mode, "shapes")) {
		shapes();
	} else if (!strcmp(mode, "clocked")) {
		clocked();
	} else if (!strcmp(mode, "threads")) {
		threads(500);
	} else if (!strcmp(mode, "forked")) {
		forked();
	} else if (!strcmp(mode, "signals")) {
		interrupted();
	} else if (!strcmp(mode, "names")) {
		many_names();
	} else if (!strcmp(mode, "deep")) {
		recurse(20000);
	} else {
		CPROF_SCOPE("open");
		printf("%lld\n", rest());
		fflush(stdout);
		if (!strcmp(mode, "killed"))
			raise(SIGKILL);
		exit(0);
	}
	return 0;
}
