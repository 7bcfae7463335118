/* A threaded program that times its own parts on the CPU clock, to compare a profile with.
 *
 *     selftimed [SECONDS [THREADS]]      by default 1 second of CPU time in all, on 2 threads
 *
 * It prints "NAME NANOSECONDS" for each part, and then for "total". The parts take 40, 25, 20 and
 * 15 per cent, and do their work in burn(), which has mix() inlined:
 *
 *     part_plain      directly
 *     part_callback   in a comparison that qsort calls
 *     part_alloca     below a frame whose size is known only at run time
 *     part_recursion  below 200 frames of descend()
 */
#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
/* After a call, this keeps it from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { PARTS = 4, MAX_THREADS = 1024, STEPS = 100000, DEPTH = 200, KEYS = 16 };

static inline __attribute__((always_inline)) uint64_t mix(uint64_t x)
{
	x ^= x << 13;
	x ^= x >> 7;
	return x ^ x << 17;
}

KEEP static uint64_t burn(int steps)
{
	uint64_t x = steps;
	while (steps--)
		x = mix(x);
	return x;
}

KEEP static void part_plain(void)
{
	USE(burn(STEPS));
}

KEEP static int compare_slowly(const void *a, const void *b)
{
	USE(burn(STEPS / 40));
	return *(const int *)a - *(const int *)b;
}

KEEP static void part_callback(void)
{
	int keys[KEYS];
	for (int i = 0; i < KEYS; i++)
		keys[i] = i * 7 % KEYS;
	qsort(keys, KEYS, sizeof(*keys), compare_slowly);
	USE(keys);
}

KEEP static void part_alloca(void)
{
	static _Thread_local unsigned calls;
	char *room = alloca(64 + calls++ * 40 % 4096);
	USE(room);
	USE(burn(STEPS));
}

KEEP static void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		USE(burn(STEPS));
	USE(depth);
}

KEEP static void part_recursion(void)
{
	descend(DEPTH);
	USE(0);
}

static const struct {
	const char *name;
	void (*run)(void);
	int percent;
} parts[PARTS] = {
    {"part_plain", part_plain, 40},
    {"part_callback", part_callback, 25},
    {"part_alloca", part_alloca, 20},
    {"part_recursion", part_recursion, 15},
};

static int64_t budget_ns; /* for each thread */
static _Atomic int64_t spent_ns[PARTS];

static int64_t cpu_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

KEEP static void *worker(void *unused)
{
	for (int i = 0; i < PARTS; i++) {
		int64_t start = cpu_ns(CLOCK_THREAD_CPUTIME_ID), spent;
		do
			parts[i].run();
		while ((spent = cpu_ns(CLOCK_THREAD_CPUTIME_ID) - start) <
		       budget_ns * parts[i].percent / 100);
		spent_ns[i] += spent;
	}
	return unused;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 2;
	if (count < 1 || count > MAX_THREADS)
		return 2;
	budget_ns = (int64_t)(seconds * 1e9) / count;

	static pthread_t threads[MAX_THREADS];
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, worker, NULL))
			return 1;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);

	for (int i = 0; i < PARTS; i++)
		printf("%s %lld\n", parts[i].name, (long long)spent_ns[i]);
	printf("total %lld\n", (long long)cpu_ns(CLOCK_PROCESS_CPUTIME_ID));
	return 0;
}
