/* Each folder in tests/cases has a script `cmd`, its inputs, and in `expect` what it prints. */
#include "support/shell.h"

static void run_cases(const char *prefix)
{
	const char *names = run_ok("cd \"$CPROF_SOURCE/tests/cases\" && ls -d %s-*", prefix);
	for (struct span name, rest = span_trim(span_of(names)); span_split(&rest, '\n', &name);)
		run_ok("cp -r \"$CPROF_SOURCE/tests/cases/%.*s\" . && cd %.*s\n"
		       "bash -e -o pipefail cmd | diff expect - >&2",
		       SPAN_ARGS(name), SPAN_ARGS(name));
}

Test(cases, collapsed)
{
	run_cases("collapsed");
}

Test(cases, diff)
{
	run_cases("diff");
}

Test(cases, filter)
{
	run_cases("filter");
}

Test(cases, json)
{
	run_cases("json");
}

Test(cases, merge)
{
	run_cases("merge");
}

Test(cases, perf)
{
	run_cases("perf");
}

Test(cases, pprof)
{
	run_cases("pprof");
}

Test(cases, render)
{
	run_cases("render");
}
