/* Prints the nanoseconds of two clock readings, of a scope, and of a scope named at run time. */
#include <cprof/runtime.h>

#include <stdio.h>
#include <time.h>

enum { ROUNDS = 5000000 };

static void read_clock_twice(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_MONOTONIC, &now);
}

static void enter_scope(void)
{
	CPROF_SCOPE("fixed");
	__asm__ volatile("" : : : "memory");
}

static void begin_and_end(void)
{
	cprof_scope_begin("made at run time");
	cprof_scope_end();
}

static double cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline __attribute__((always_inline)) void measure(void (*step)(void))
{
	double start = cpu_ns();
	for (int i = 0; i < ROUNDS; i++)
		step();
	printf("%.1f\n", (cpu_ns() - start) / ROUNDS);
}

int main(void)
{
	measure(read_clock_twice);
	measure(enter_scope);
	measure(begin_and_end);
	return 0;
}
