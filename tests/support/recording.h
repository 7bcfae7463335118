/* For tests of cprof-record and perf.data. */
#pragma once

#include "support/shell.h"

/* Compiles tests/programs/NAME.c, optimised and with debug information, into ./NAME. */
void build_program(const char *name, const char *flags);

/* Skips the test if this user is refused perf events, or this machine has no back end for them. */
void require_perf_events(void);

/* The number that a script prints. */
PRINTF_LIKE(1, 2) double run_number(const char *fmt, ...);

/* The total of a profile's default value in the stacks that match an extended regular expression,
 * which sees them as collapsed: COMM;ROOT;...;LEAF. */
double total_where(const char *path, const char *stack);

/* The same as a fraction of the whole. */
double share_where(const char *path, const char *stack);

/* A field of the processes in a profile's sampler health, summed. */
double health_total(const char *path, const char *field);

/* Makes the allocations of a command fail in turn. It must then succeed, or give a message and this
 * status. A program that it runs has to be static, to be out of the failing allocator's reach. */
void fail_allocations(const char *command, int status);

#define expect_near(actual, expected, margin)                                         \
	do {                                                                              \
		double actual_ = (actual), expected_ = (expected);                            \
		cr_expect(actual_ >= expected_ - (margin) && actual_ <= expected_ + (margin), \
		          "%s is %g, not %g", #actual, actual_, expected_);                   \
	} while (0)

/* Shell functions. `serve [PREFIX]` starts `workloads serve` as $server, which ends when descriptor
 * 3 is closed. `await` waits until the unfinished profile.cprof has samples of its work. */
#define SERVING                                                                                   \
	"serve() { mkfifo in out; \"$@\" ./workloads serve 2 <in >out & server=$!; exec 3>in 4<out; " \
	"read ready <&4; }\n"                                                                         \
	"await() { until cprof-report --collapsed profile.cprof 2>&1 | grep spin >/dev/null; do "     \
	"sleep 0.05; done; }\n"
