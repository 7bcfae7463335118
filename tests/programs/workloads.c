/* Small jobs for the recorder's tests. Each ends by printing the CPU time, in nanoseconds, that it
 * and its children have used.
 *
 *     workloads kernel MS          reads /dev/zero in read_zeros()
 *     workloads threads N US       runs N threads, one after another, for US microseconds each
 *     workloads children N US      likewise with processes
 *     workloads halves N US        like threads, but each works as long in first_half() before
 *     workloads faults N           touches N new pages in touch_pages()
 *     workloads deep N             works below N frames of a kilobyte each
 *     workloads library PATH       works in the function library_work() of a library that it loads
 *     workloads jit                works in code that has no file, and writes a perf map for it
 *     workloads serve N            prints "ready" once N threads named "server" work, and goes on
 *                                  until its standard input ends
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { USUAL_US = 200000, PAGE = 4096 };

static void require(int condition)
{
	if (!condition)
		abort();
}

static long cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

KEEP static void spin(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (int i = 0; i < 100000; i++)
			USE(i);
}

/* So that a library built from this file has something to run. */
void library_work(void);
void library_work(void)
{
	spin(USUAL_US);
	USE(0);
}

KEEP static void read_zeros(long ms)
{
	static char block[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	while (cpu_us() < ms * 1000)
		require(read(fd, block, sizeof(block)) > 0);
}

static void *spin_in_thread(void *us)
{
	spin(*(long *)us);
	return NULL;
}

KEEP static void first_half(long us)
{
	spin(us);
	USE(&us);
}

static void *spin_in_halves(void *us)
{
	first_half(*(long *)us);
	return spin_in_thread(us);
}

static void run_threads(void *(*work)(void *), long count, long us)
{
	for (pthread_t thread; count--;)
		require(!pthread_create(&thread, NULL, work, &us) && !pthread_join(thread, NULL));
}

static void run_children(long count, long us)
{
	while (count--) {
		if (!fork()) {
			spin(us);
			_exit(0);
		}
		require(wait(NULL) > 0);
	}
}

KEEP static void touch_pages(long count)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(page != MAP_FAILED);
	while (count--) {
		*(volatile char *)page = 1;
		madvise(page, PAGE, MADV_DONTNEED);
	}
}

KEEP static void dive(long depth)
{
	char frame[1024];
	USE(frame);
	if (depth > 1)
		dive(depth - 1);
	else
		spin(USUAL_US);
	USE(frame);
}

KEEP static void call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*work)(void) = library ? (void (*)(void))dlsym(library, "library_work") : NULL;
	if (!work)
		abort();
	work();
	dlclose(library);
}

KEEP static void run_jitted(void)
{
	/* push %rbp; mov %rsp,%rbp; 1: dec %edi; jnz 1b; pop %rbp; ret */
	static const uint8_t count_down[] = {0x55, 0x48, 0x89, 0xe5, 0xff,
	                                     0xcf, 0x75, 0xfc, 0x5d, 0xc3};
	void *code =
	    mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(code != MAP_FAILED);
	memcpy(code, count_down, sizeof(count_down));
	while (cpu_us() < USUAL_US)
		((void (*)(int))code)(1000000);

	/* Last, as a JVM does when asked to write the map at its exit. */
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	require(map && fprintf(map, "%lx %zx count down\n", (long)code, sizeof(count_down)) > 0 &&
	        !fclose(map));
}

static pthread_barrier_t all_named;

KEEP static void *serve_forever(void *unused)
{
	prctl(PR_SET_NAME, "server");
	pthread_barrier_wait(&all_named);
	for (;;)
		spin(USUAL_US);
	return unused;
}

static void serve(long count)
{
	pthread_barrier_init(&all_named, NULL, count + 1);
	for (pthread_t thread; count--;)
		require(!pthread_create(&thread, NULL, serve_forever, NULL));
	pthread_barrier_wait(&all_named);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
}

static long long used_ns(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000LL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "";
	long first = strtol(argument, NULL, 10), second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	if (!strcmp(job, "kernel"))
		read_zeros(first);
	else if (!strcmp(job, "threads"))
		run_threads(spin_in_thread, first, second);
	else if (!strcmp(job, "halves"))
		run_threads(spin_in_halves, first, second);
	else if (!strcmp(job, "children"))
		run_children(first, second);
	else if (!strcmp(job, "faults"))
		touch_pages(first);
	else if (!strcmp(job, "deep"))
		dive(first);
	else if (!strcmp(job, "library"))
		call_library(argument);
	else if (!strcmp(job, "jit"))
		run_jitted();
	else if (!strcmp(job, "serve"))
		serve(first);
	else
		return 2;
	printf("%lld\n", used_ns(RUSAGE_SELF) + used_ns(RUSAGE_CHILDREN));
	return 0;
}
