/* For -finstrument-functions. The argument chooses what it does. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local volatile int sink;

static inline void leaf(void)
{
	sink++;
}

static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *run_fib(void *n)
{
	sink = fib(*(int *)n);
	return NULL;
}

static void run_threads(int rounds, int n)
{
	while (rounds--) {
		pthread_t threads[4];
		for (int i = 0; i < 4; i++)
			pthread_create(&threads[i], NULL, run_fib, &n);
		for (int i = 0; i < 4; i++)
			pthread_join(threads[i], NULL);
	}
}

static void leaves(int count)
{
	while (count--)
		leaf(); /* the site in leaves */
}

static void family(char *self)
{
	leaves(1);
	if (!fork()) {
		leaves(10);
		closefrom(0);
		execl(self, self, "sites", NULL);
		_exit(1);
	}
	leaves(100);
	wait(NULL);
}

static volatile sig_atomic_t signals;
static sigjmp_buf escape;

static void on_signal(int number)
{
	leaves(1);
	signals++;
	if (number == SIGUSR1)
		siglongjmp(escape, 1);
}

/* Prints the number of times that leaf ran. */
static void interrupted(void)
{
	signal(SIGUSR1, on_signal);
	if (!sigsetjmp(escape, 1))
		raise(SIGUSR1);
	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	long rounds = 0;
	for (; signals < 200; rounds++)
		leaves(1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", rounds + signals);
}

static void use_plugin(const char *path, int times)
{
	void *plugin = dlopen(path, RTLD_NOW);
	if (!plugin)
		exit(1);
	void (*work)(int) = dlsym(plugin, "work");
	work(times);
	dlclose(plugin);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (!strcmp(mode, "killed")) {
		run_threads(1, 24);
		raise(SIGKILL);
	} else if (!strcmp(mode, "threads")) {
		run_threads(1500, 3);
	} else if (!strcmp(mode, "sites")) {
		errno = EDOM;
		leaves(1000);
		leaf(); /* the site in main */
		return errno != EDOM;
	} else if (!strcmp(mode, "family")) {
		family(argv[0]);
	} else if (!strcmp(mode, "daemon")) {
		return !fork() && getchar() != EOF;
	} else if (!strcmp(mode, "signals")) {
		interrupted();
	} else if (!strcmp(mode, "plugins")) {
		use_plugin("./one.so", 3);
		use_plugin("./two.so", 40);
		use_plugin("./one.so", 500);
	}
	return 0;
}
