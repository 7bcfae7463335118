/* For tests of programs that are linked with libcprofrt. */
#pragma once

#include "support/shell.h"

/* Parts of a compiler's command line. */
#define RT_SOURCES "$PROGRAMS/runtime/"
#define RT_FLAGS " -g -D_GNU_SOURCE -pthread -I$CPROF_SOURCE/libcprofio/include "
#define RT_STATIC " $CPROF_BUILD/lib/libcprofrt.a "
#define RT_SHARED " -L$CPROF_BUILD/lib -lcprofrt "

/* The self value of one row of profile.cprof, with further options for the report. 0 if absent. */
static inline long long self_value(const char *name, const char *options)
{
	return strtoll(run_ok("cprof-report --format tsv %s profile.cprof | "
	                      "awk -F'\\t' -v name='%s' '$3 == name { print $1 }'",
	                      options, name),
	               NULL, 10);
}

#define expect_self(name, options, expected)                                              \
	do {                                                                                  \
		long long actual_ = self_value(name, options), expected_ = (expected);            \
		cr_expect_eq(actual_, expected_, "%s %s: %lld, not %lld", name, options, actual_, \
		             expected_);                                                          \
	} while (0)
