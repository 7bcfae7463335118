#include "support/runtime.h"

#define INSTRUMENTED RT_FLAGS "-finstrument-functions "
#define COUNTED INSTRUMENTED RT_SOURCES "counted.c -o counted"
#define PLUGIN INSTRUMENTED "-fPIC -shared " RT_SOURCES "plugin.c"

/* The number of a line of counted.c. */
static int line_of(const char *text)
{
	return (int)strtol(run_ok("grep -nF '%s' " RT_SOURCES "counted.c", text), NULL, 10);
}

static long long calls_on_line(const char *text)
{
	return strtoll(run_ok("cprof-report --format tsv --call-sites profile.cprof | "
	                      "grep -P 'counted.c\\t%d$'",
	                      line_of(text)),
	               NULL, 10);
}

Test(counts, fib_on_four_threads_is_exact_after_sigkill)
{
	run_ok("cc" COUNTED RT_STATIC);
	cr_expect_eq(run("cprof-record --count -- ./counted killed").status, 128 + 9);
	expect_self("fib", "", 4 * (2 * 75025 - 1));
	expect_self("run_fib", "", 4);
}

Test(counts, every_compiler_and_way_to_link_counts_callers_and_sites)
{
	static const char *const builds[] = {
	    "gcc -O0" COUNTED RT_SHARED,
	    "gcc -O2 -no-pie -Wl,--as-needed" COUNTED RT_SHARED "-Wl,-rpath,$CPROF_BUILD/lib",
	    "gcc -O1 -static" COUNTED RT_STATIC "2>/dev/null",
	    "clang -O0" COUNTED RT_STATIC,
	    "clang -O2" COUNTED RT_SHARED,
	};
	for (size_t i = 0; i < COUNT_OF(builds); i++) {
		run_ok("%s; cprof-record --count -- ./counted sites", builds[i]);
		expect_output("cprof-report --collapsed --root none profile.cprof | grep -v ';main '",
		              "leaves;leaf 1000\nmain;leaf 1\nmain;leaves 1\n");
		cr_expect_eq(calls_on_line("the site in leaves"), 1000, "%s", builds[i]);
		cr_expect_eq(calls_on_line("the site in main"), 1, "%s", builds[i]);
	}
}

Test(counts, a_section_keeps_the_functions_that_reach_into_it)
{
	run_ok("cc" COUNTED RT_STATIC
	       "; cprof-record --count --section counted.c:%d -- ./counted sites",
	       line_of("sink++"));
	expect_output("cprof-report --collapsed --root none profile.cprof", "leaf 1001\n");
}

Test(counts, a_process_that_is_left_running_gets_a_warning)
{
	run_ok("cc" COUNTED RT_STATIC "; mkfifo gate");
	expect_failure("exec 3<>gate; cprof-record --count -- ./counted daemon <gate 3>&-", 0,
	               "left processes running");
}

Test(counts, thousands_of_short_threads_reuse_their_counters)
{
	run_ok("cc" COUNTED RT_STATIC "; cprof-record --count --memory 1 -- ./counted threads");
	expect_self("fib", "", 6000 * 5);
}

Test(counts, forked_and_executed_processes_count_for_themselves)
{
	run_ok("cc" COUNTED RT_STATIC "; cprof-record --count -- ./counted family");
	expect_output("cprof-report --format tsv --by process --focus '^leaf$' profile.cprof | "
	              "cut -f1 | tail -n +2",
	              "1011\n101\n");
}

Test(counts, signal_handlers_are_counted_and_lose_nothing)
{
	const char *out = run_ok("cc" COUNTED RT_STATIC "; cprof-record --count -- ./counted signals");
	expect_self("leaf", "", strtoll(out, NULL, 10));
}

Test(counts, libraries_loaded_in_turn_at_one_address_stay_apart)
{
	static const struct {
		const char *program, *plugin;
	} links[] = {
	    {"-finstrument-functions" RT_SHARED, ""},
	    {"-finstrument-functions" RT_STATIC, ""},
	    {"", RT_SHARED}, /* glibc's empty hooks come first in the order of search */
	    {"", RT_STATIC},
	};
	for (size_t i = 0; i < COUNT_OF(links); i++) {
		run_ok("for name in one two; do cc" PLUGIN " -DNAME=$name -o $name.so %s; done;"
		       "cc" RT_FLAGS RT_SOURCES "counted.c -o counted %s;"
		       "cprof-record --count -- ./counted plugins",
		       links[i].plugin, links[i].program);
		expect_self("one", "", 503);
		expect_self("two", "", 40);
	}
}

Test(counts, the_program_controls_collection_with_or_without_the_recorder)
{
	const char *said = "collecting: 0\ncollecting: 1\ndefault: entries 21\n"
	                   "the kinds counted cannot change while collecting; stop first\n"
	                   "an argument is not valid\n"
	                   "chosen: entries 4001\nchosen: calls 4000\nchosen: calls 1\n"
	                   "collection has been closed\n";
	run_ok("cc" INSTRUMENTED RT_SOURCES "control.c -o control" RT_STATIC);
	expect_output("./control", said);
	expect_output("ls", "control\n");
	expect_output("cprof-record --count --paused -- ./control", said);
	expect_self("step", "", 4001);
}

Test(counts, a_program_without_the_runtime_or_the_flags_is_told_what_to_add)
{
	run_ok("cc" RT_FLAGS "-finstrument-functions " RT_SOURCES "counted.c -o unlinked;"
	       "cc" RT_FLAGS RT_SOURCES "counted.c -o plain -Wl,--no-as-needed" RT_SHARED);
	expect_failure("cprof-record --count -- ./unlinked", 125, "-lcprofrt");
	expect_failure("cprof-record --count -- ./plain", 125, "-finstrument-functions");
	expect_failure("cprof-record --scopes -- ./plain", 125, "CPROF_SCOPE");
	expect_failure("cprof-record --count --paused -- ./plain", 0, "cprof_collect_start");
	expect_failure("cprof-record --count -- ./absent", 127, "absent");
}

Test(counts, a_stale_variable_does_no_harm)
{
	run_ok("cc" COUNTED RT_STATIC
	       "; for id in -1 2147483647; do CPROF_RUNTIME=$id ./counted sites; done");
}

Test(counts, damaged_memory_never_crashes_the_recorder)
{
	run_ok("cc" INSTRUMENTED "-fsanitize-coverage=trace-pc " RT_SOURCES "scribble.c" RT_STATIC);
	for (int seed = 0; seed < 25; seed++) {
		struct ran ran = run("cprof-record --count --scopes --memory 1 -- ./a.out %d", seed);
		cr_expect(!ran.status || (ran.status == 125 && strstr(ran.err, "overflow")), "seed %d: %s",
		          seed, ran.err);
	}
}

/* The program is static, so the failing allocator does not reach it. */
Test(counts, allocations_of_the_recorder_may_fail)
{
	skip_if_instrumented();
	run_ok("cc -shared -fPIC -o fail.so $PROGRAMS/fail_calls.c\n"
	       "echo 'void f(void) { CPROF_SCOPE(\"f\"); } int main(void) { f(); }' >tiny.c\n"
	       "cc -static -include cprof/runtime.h -fsanitize-coverage=trace-pc" INSTRUMENTED
	       "tiny.c" RT_STATIC "\n"
	       "for ((n = 1; ; n += 1 + n / 150)); do\n"
	       "  FAIL_ALLOCATION=$n LD_PRELOAD=./fail.so cprof-record --count --scopes -- ./a.out "
	       "2>err ||\n"
	       "    [[ $? = 125 && -s err ]] || { echo allocation $n >&2; exit 1; }\n"
	       "  rm failed 2>/dev/null || break\n"
	       "done; [ $n -gt 100 ]");
}

Test(counts, the_libraries_need_only_libc_and_export_only_their_interface)
{
	expect_output("cd $CPROF_BUILD/lib; objdump -p libcprofrt.so | awk '/NEEDED|SONAME/ && "
	              "!/ld-linux/ { print $2 }'",
	              "libc.so.6\nlibcprofrt.so.0\n");
	expect_output("cd $CPROF_BUILD/lib; { nm -D --defined-only libcprofrt.so; nm -g --defined-only "
	              "libcprofrt.a; } | "
	              "awk '$2 ~ /^[B-Z]$/ && $3 !~ /^(cprof_|__cyg_profile_|__sanitizer_cov_)/'",
	              "");
}

Test(counts, thread_sanitizer_finds_no_race_in_the_runtime)
{
	if (run("setarch -R true").status)
		cr_skip_test("ThreadSanitizer needs address randomisation to be off on recent kernels");
	run_ok("gcc -O1 -fsanitize=thread" RT_FLAGS "-I$CPROF_SOURCE/libcprofio -c "
	       "$CPROF_SOURCE/libcprofio/runtime/*.c; rm glibc_version.o;"
	       "gcc -fsanitize=thread *.o -fsanitize-coverage=trace-pc" INSTRUMENTED RT_SOURCES
	       "racing.c");
	run_ok("cprof-record --count --scopes -- setarch -R ./a.out");
	cr_expect_gt(self_value("step", "--value entries"), 0);
}
