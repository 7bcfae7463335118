/* A program that samples itself, and writes the samples as a stream.
 *
 *     cc -g -O2 own_sampler.c $(pkg-config --cflags --libs cprofio) && ./a.out self.cprof */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <cprof/io.h>

#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* A backtrace from a signal handler starts with the handler and the kernel's trampoline. */
enum { PERIOD_US = 10000, BATCH = 10, MAX_DEPTH = 64, HANDLER_FRAMES = 2 };

static void *stacks[BATCH][MAX_DEPTH];
static int depths[BATCH];
static volatile sig_atomic_t taken;

static void check(struct cprof_error *err)
{
	if (!err)
		return;
	fprintf(stderr, "own_sampler: %s\n", cprof_error_message(err));
	cprof_error_destroy(err);
	exit(1);
}

/* The library cannot be called from a handler, so samples wait in an array. */
static void take_sample(int signal_number)
{
	(void)signal_number;
	if (taken < BATCH) {
		depths[taken] = backtrace(stacks[taken], MAX_DEPTH);
		taken++;
	}
}

static int add_module(struct dl_phdr_info *module, size_t size, void *profile)
{
	(void)size;
	char *path = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", NULL);
	for (int i = 0; path && i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uint64_t start = module->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			check(cprof_add_module(profile, path, NULL, start, start + segment->p_memsz,
			                       segment->p_offset));
	}
	free(path);
	return 0;
}

static void add_batch(struct cprof_profile *profile)
{
	for (int i = 0; i < BATCH; i++) {
		struct cprof_frame frames[MAX_DEPTH] = {0};
		size_t count = 0;
		for (int at = HANDLER_FRAMES; at < depths[i]; at++)
			frames[count++].address = (uintptr_t)stacks[i][at] - (at > HANDLER_FRAMES);
		const int64_t values[] = {1, PERIOD_US};
		check(cprof_add_sample(profile, &(struct cprof_sample){frames, count, values}));
	}
	taken = 0;
}

static void busy_work(void)
{
	static volatile unsigned sink;
	while (taken < BATCH)
		sink = sink * 31 + 7;
}

int main(int argc, char **argv)
{
	const struct cprof_value_type types[] = {{"samples", "count"}, {"cpu", "microseconds"}};
	struct cprof_profile *profile;
	struct cprof_stream *stream;
	check(cprof_create(types, 2, &profile));
	backtrace(stacks[0],
	          MAX_DEPTH); /* the first call loads the unwinder, which a handler must not */
	dl_iterate_phdr(add_module, profile);
	check(cprof_stream_open(argc > 1 ? argv[1] : "self.cprof", profile, &stream));

	sigaction(SIGPROF, &(struct sigaction){.sa_handler = take_sample, .sa_flags = SA_RESTART},
	          NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
	for (int round = 0; round < 3; round++) {
		busy_work();
		add_batch(profile);
		check(cprof_stream_flush(stream));
	}
	setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);

	check(cprof_symbolize(profile));
	check(cprof_stream_close(stream));
	cprof_destroy(profile);
	return 0;
}
