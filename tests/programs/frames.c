/* Spends CPU time under stacks that are hard to unwind or to name.
 *
 *     frames MODE [ARGUMENT...]
 *
 * Most modes end in outer(), whose inlined middle() calls leaf(), whose inlined mix() does the
 * work.
 *
 *     plain           directly
 *     signal          in a handler, on the stack that it interrupted
 *     realigned       below a frame that aligns the stack and has a size known only at run time
 *     context         on a stack made by makecontext
 *     constructor     before main, called by the dynamic linker if this is built as a library
 *     vdso            asks the time instead
 *     plt             calls a tiny function of libc instead
 *     plugins STEP... for each STEP that names a library built from this file, loads it, calls it
 *                     and unloads it; runs a STEP that starts with "!" as a shell command
 *     around COMMAND  plain, then the shell command, then plain again
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))
/* After a call, this keeps it from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

/* A library's function has the name that this is defined as. */
#ifndef PLUGIN
#define PLUGIN plugin
#endif

enum { STEPS = 500000, BUDGET = CLOCKS_PER_SEC / 8 };

INLINE uint64_t mix(uint64_t x)
{
	return (x ^ x << 13) * (x ^ x >> 7) + 1;
}

KEEP static uint64_t leaf(uint64_t x)
{
	for (int i = 0; i < STEPS; i++)
		x = mix(x);
	return x;
}

INLINE void middle(void)
{
	USE(leaf(3));
}

KEEP static void outer(void)
{
	for (clock_t end = clock() + BUDGET; clock() < end;)
		middle();
}

KEEP static void handler(int number)
{
	outer();
	USE(number);
}

KEEP static void interrupted(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	USE(raise(SIGUSR1));
}

KEEP static void realigned(size_t size)
{
	_Alignas(256) char aligned[256];
	char variable[size];
	USE(aligned);
	USE(variable);
	outer();
	USE(variable);
}

KEEP static void coroutine(void)
{
	outer();
	USE(0);
}

static void switch_stacks(void)
{
	static char stack[1 << 16];
	static ucontext_t there, back;
	getcontext(&there);
	there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	there.uc_link = &back;
	makecontext(&there, coroutine, 0);
	swapcontext(&back, &there);
}

KEEP static void ask_the_time(void)
{
	struct timespec now;
	for (clock_t end = clock() + BUDGET; clock() < end;)
		for (int i = 0; i < STEPS / 10; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void call_libc(const char *text)
{
	for (clock_t end = clock() + BUDGET; clock() < end;)
		for (int i = 0; i < STEPS; i++)
			USE(strlen(text));
}

/* glibc hands the program's arguments to constructors too. */
__attribute__((constructor)) static void construct(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "constructor"))
		outer();
	USE(argc);
}

KEEP static void PLUGIN(void)
{
	outer();
	USE(0);
}

void (*const plugin_entry)(void) = PLUGIN;

static int run_step(const char *step)
{
	if (*step == '!')
		return system(step + 1);
#ifdef STATIC
	return 1;
#else
	void *library = dlopen(step, RTLD_NOW);
	void (*const *entry)(void) = library ? dlsym(library, "plugin_entry") : NULL;
	if (!entry)
		return 1;
	(*entry)();
	printf("%p\n", (void *)entry);
	return dlclose(library);
#endif
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";
	int failed = 0;
	if (!strcmp(mode, "plain")) {
		outer();
	} else if (!strcmp(mode, "signal")) {
		interrupted();
	} else if (!strcmp(mode, "realigned")) {
		realigned(strlen(mode));
	} else if (!strcmp(mode, "context")) {
		switch_stacks();
	} else if (!strcmp(mode, "vdso")) {
		ask_the_time();
	} else if (!strcmp(mode, "plt")) {
		call_libc(mode);
	} else if (!strcmp(mode, "plugins")) {
		for (int i = 2; i < argc; i++)
			failed |= run_step(argv[i]);
	} else if (!strcmp(mode, "around")) {
		outer();
		failed = system(argv[2]);
		outer();
	}
	USE(mode);
	return failed != 0;
}
