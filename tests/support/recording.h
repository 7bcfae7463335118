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

#define expect_near(actual, expected, margin)                                         \
	do {                                                                              \
		double actual_ = (actual), expected_ = (expected);                            \
		cr_expect(actual_ >= expected_ - (margin) && actual_ <= expected_ + (margin), \
		          "%s is %g, not %g", #actual, actual_, expected_);                   \
	} while (0)

/* Starts `workloads serve` as $server, which ends when descriptor 3 is closed. */
#define SERVE(prefix)                                                                      \
	"mkfifo in out; " prefix " ./workloads serve 2 <in >out & server=$!; exec 3>in 4<out;" \
	"read ready <&4;"
/* Waits until a recording that is under way has samples in a function. */
#define AWAIT(file, name)                                                             \
	"until cprof-report --collapsed " file " 2>/dev/null | grep " name " >/dev/null;" \
	"do sleep 0.05; done;"
