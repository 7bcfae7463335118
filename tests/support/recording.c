#include "support/recording.h"

#include "base/buffer.h"

void build_program(const char *name, const char *flags)
{
	run_ok("cc -O2 -g -pthread %s $PROGRAMS/%s.c -o %s -ldl", flags, name, name);
}

void require_perf_events(void)
{
	struct ran probe = run("cprof-record --backend perf -o /dev/null true");
	if (probe.status == 125 &&
	    (strstr(probe.err, "are refused") || strstr(probe.err, "no back end")))
		cr_skip_test("perf events are not available");
}

double run_number(const char *fmt, ...)
{
	AUTO_BUFFER struct buffer script = {0};
	BUFFER_PRINT_ARGUMENTS(&script, fmt);
	const char *out = run_ok("%s", buffer_text(&script));
	char *end;
	double number = strtod(out, &end);
	cr_assert(end > out, "%s\nprinted no number: %s", buffer_text(&script), out);
	return number;
}

double total_where(const char *path, const char *stack)
{
	return run_number(
	    "cprof-report --collapsed %s | STACK='%s' awk '{ n = $NF; sub(/ [0-9]+$/, \"\") }"
	    " $0 ~ ENVIRON[\"STACK\"] { sum += n } END { printf \"%%.0f\", sum }'",
	    path, stack);
}

double share_where(const char *path, const char *stack)
{
	return total_where(path, stack) / total_where(path, "^");
}

double health_total(const char *path, const char *field)
{
	return run_number("cprof-report --info --format json %s | jq '[.processes[].%s] | add'", path,
	                  field);
}

void fail_allocations(const char *command, int status)
{
	skip_if_instrumented();
	run_ok("cc -shared -fPIC -o fail.so $PROGRAMS/fail_calls.c\n"
	       "for ((n = 1; ; n += 1 + n / 20)); do\n"
	       "  FAIL_ALLOCATION=$n LD_PRELOAD=./fail.so %s 2>err ||\n"
	       "    [[ $? = %d && -s err ]] || { echo allocation $n >&2; exit 1; }\n"
	       "  rm failed 2>/dev/null || break\n"
	       "done; [ $n -gt 50 ]",
	       command, status);
}
