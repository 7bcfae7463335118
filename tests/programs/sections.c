/* Prints the CPU time, in nanoseconds, of the marked lines, most of which is spent in libc. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 1 << 16 };

static long long cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static volatile double sink;

int main(void)
{
	long long inside = 0;
	while (inside < 600000000) {
		long long start = cpu_time();
		for (int i = 0; i < 8 * COUNT; i++) { /* SECTION starts */
			char text[32];
			snprintf(text, sizeof(text), "%d.5", i);
			sink = strtod(text, NULL);
		} /* SECTION ends */
		inside += cpu_time() - start;
		for (int i = 0; i < 100 * COUNT; i++)
			sink = sink / 3 + i;
	}
	printf("%lld\n", inside);
	return 0;
}
