/* Spends a tenth of a second of CPU time in `mix`, inlined into `work`, and keeps ten blocks of
 * 1000 bytes from `keep`. */
#include <stdlib.h>
#include <time.h>

static void *volatile kept;

static inline __attribute__((always_inline)) void mix(volatile long *sum)
{
	for (int i = 0; i < 1000000; i++)
		*sum += i;
}

__attribute__((noinline)) static void work(void)
{
	volatile long sum = 0;
	mix(&sum);
}

__attribute__((noinline)) static void keep(void)
{
	kept = malloc(1000);
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		keep();
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
		work();
	return 0;
}
