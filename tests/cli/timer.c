/* The timer back end and --wall, for a user who is not root and is refused perf events. */
#include "support/recording.h"

/* `user` runs a command as that user, and `record` is such a recording. `await` waits until its
 * command succeeds, and `total` sums the last column of collapsed stacks that match a pattern. */
#define FUNCTIONS                                                                               \
	"user() { if [ $EUID = 0 ]; then set -- setpriv --reuid 65534 --regid 65534 --clear-groups" \
	" \"$@\"; fi; exec \"$@\"; }\n"                                                             \
	"record() { user ./refuse perf ./cprof-record \"$@\"; }\n"                                  \
	"await() { for _ in $(seq 6000); do eval \"$1\" && return; sleep 0.01; done; false; }\n"    \
	"total() { cprof-report --collapsed --value \"$1\" \"${@:3}\" profile.cprof |"              \
	" awk -v p=\"$2\" '$0 ~ p { sum += $NF } END { printf \"%%.0f\", sum }'; }\n"

static void build(const char *program, const char *flags)
{
	build_program("refuse", "");
	build_program(program, flags);
	run_ok("chmod 777 . && cp \"$(command -v cprof-record)\" .");
}

static double number(const char *script)
{
	return run_number(FUNCTIONS "%s", script);
}

static double total(const char *value, const char *pattern)
{
	return run_number(FUNCTIONS "total %s '%s'", value, pattern);
}

static void expect_undisturbed(const char *options, const char *scenario)
{
	struct ran ran = run(FUNCTIONS "record %s ./fragile %s", options, scenario);
	cr_expect(!ran.status && !strcmp(ran.out, "ok\n"), "%s %s: %s%s", options, scenario, ran.out,
	          ran.err);
}

static void expect_whole_stacks(const char *value)
{
	cr_expect_leq(total(value, "truncated"), 0.005 * total(value, ""));
}

Test(timer, shares_agree_with_the_programs_own_clock)
{
	static const char *const parts[] = {"part_plain", "part_callback", "part_alloca",
	                                    "part_recursion"};
	build("selftimed", "");
	const char *told = run_ok(FUNCTIONS "record ./selftimed 1 2");
	double all = strtod(strstr(told, "total") + strlen("total"), NULL);
	expect_near(total("cpu", "") / all, 1, 0.02);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		expect_near(total("cpu", parts[i]) / all,
		            strtod(strstr(told, parts[i]) + strlen(parts[i]), NULL) / all, 0.03);
	expect_whole_stacks("cpu");
}

Test(timer, health_and_utilisation_are_recorded)
{
	build("selftimed", "");
	run_ok(FUNCTIONS "record -F 500 ./selftimed 0.3 1");
	run_ok("cprof-report --info --format json profile.cprof >info");
	expect_output("jq '.processes | length == 1 and (.[0] | .comm == \"selftimed\" and"
	              " .interval_ns == 2000000 and .bias_ns.min > 0 and .duration_ns.min > 0)' info",
	              "true\n");
	cr_expect_eq(number("jq '.processes[0].samples' info"), total("samples", ""));
	expect_output(
	    "jq '.utilisation | 0 < .process and .process <= .machine and .machine <= 1' info",
	    "true\n");
}

Test(timer, samples_follow_cpu_time_when_threads_share_a_cpu)
{
	build("selftimed", "");
	run_ok(FUNCTIONS "taskset -pc $(cut -d' ' -f39 /proc/self/stat) $$; record ./selftimed 0.6 6");
	double counted = total("samples", "") + health_total("profile.cprof", "missed");
	expect_near(counted / (total("cpu", "") / 1e9 * 999), 1, 0.1);
	cr_expect_lt(total("cpu", "clock_gettime"), 0.03 * total("cpu", ""));
}

static const char *const scenarios[] = {
    "epoll 5", "waits 5",  "pipe 2",    "socket 4", "device 8",
    "short 4", "caught 5", "blocked 3", "jobs 2",
};

Test(timer, calls_signals_and_job_control_are_undisturbed)
{
	build("fragile", "");
	for (size_t i = 0; i < COUNT_OF(scenarios); i++)
		expect_undisturbed("-F 4000", scenarios[i]);
}

/* With frame pointers, a waiting thread has to be stopped for its stack. */
Test(timer, stopping_threads_that_wait_does_not_disturb_them)
{
	build("fragile", "-fno-omit-frame-pointer -static");
	for (size_t i = 0; i < COUNT_OF(scenarios); i++)
		expect_undisturbed("--wall -F 4000", scenarios[i]);
}

Test(timer, an_ignored_signal_neither_ends_nor_lengthens_a_wait)
{
	build("fragile", "");
	expect_undisturbed("", "ignored");
}

static void expect_wait_is_seen(const char *options)
{
	expect_undisturbed(options, "epoll 25");
	double elapsed = number("cut -d' ' -f2 times"), waited = number("cut -d' ' -f3 times");
	/* On a busy machine the sampler is kept waiting too, and says so. */
	double margin = 0.05 + health_total("profile.cprof", "missed") * 1e6 / elapsed;
	expect_near(total("wall", "main;.*wait_for_events;epoll_wait") / elapsed, waited / elapsed,
	            margin);
	expect_near(number("total wall ';work[ ;]' --tagfocus state=running") / elapsed,
	            1 - waited / elapsed, margin);
	cr_expect_gt(number("total wall epoll_wait --tagfocus state=waiting"), 0.5 * waited);
	expect_whole_stacks("wall");
}

Test(timer, wall_time_has_the_wait_whatever_the_back_end)
{
	build("fragile", "");
	expect_wait_is_seen("--wall --backend timer");
	expect_wait_is_seen("--wall --backend perf");
}

Test(timer, wall_time_has_whole_stacks_with_frame_pointers)
{
	build("fragile", "-O0");
	expect_wait_is_seen("--wall");
}

Test(timer, a_thread_that_goes_on_waiting_is_stopped_at_most_once)
{
	build("fragile", "");
	const char *switches = run_ok(
	    FUNCTIONS "mkfifo -m 666 gate; exec 3<>gate; cat <&3 >/dev/null & cat=$!\n"
	              "count() { awk '/^voluntary/ { print $2 }' /proc/$cat/status; }\n"
	              "await 'grep -q \"(cat) S\" /proc/$cat/stat'; before=$(count)\n"
	              "cprof-record --wall -d 0.3 -p $cat; echo $(($(count) - before)); kill $cat");
	cr_expect_leq(strtol(switches, NULL, 10), 3);
	cr_expect_geq(total("wall", "read"), 0.25e9);
}

Test(timer, time_in_a_system_call_goes_to_its_caller)
{
	build("fragile", "");
	expect_undisturbed("", "device 40");
	cr_expect_geq(total("cpu", "main;device_reads;"), 0.9 * number("cat times"));
}

Test(timer, short_lived_threads_keep_their_time)
{
	build("fragile", "");
	expect_undisturbed("", "threads");
	expect_near(total("cpu", "") / number("cat times"), 1, 0.05);
	cr_expect_eq(
	    number("cprof-report --by label:tid --value cpu --format tsv profile.cprof | wc -l"),
	    1 + 201);
}

Test(timer, short_lived_processes_keep_their_time)
{
	build("fragile", "");
	double used =
	    number("printf 'N := $(shell seq 100)\\nall: $N\\n$N:\\n\\t@/bin/true\\n' >Makefile\n"
	           "unset MAKEFLAGS; record bash -c 'make -sj2; times' |"
	           "tr -s 'ms ' '\\n' | awk '{ sum += $1 } END { print sum }'");
	expect_near(total("cpu", "") / 1e9 / used, 1, 0.1);
	expect_output("cprof-report --info --format json profile.cprof |"
	              "jq '[.processes[] | select(.comm == \"true\")] | length'",
	              "100\n");
}

Test(timer, a_second_thread_may_outlive_the_first_and_exec)
{
	build("fragile", "");
	expect_undisturbed("", "exec");
	expect_near(total("cpu", "exec_from_thread;work"), 20e6, 12e6);
	expect_near(total("cpu", "main;blocked_signals;work"), 50e6, 15e6);
}

Test(timer, a_program_that_makes_itself_undumpable_keeps_its_names)
{
	build("fragile", "");
	expect_undisturbed("", "hidden");
	cr_expect_gt(total("cpu", "brief_thread"), 0);
	cr_expect_lt(total("cpu", "unknown"), 0.02 * total("cpu", ""));
}

Test(timer, deep_stacks_are_whole)
{
	build("fragile", "");
	expect_undisturbed("", "deep 4");
	cr_expect_geq(
	    number("cprof-report --collapsed --value cpu profile.cprof |"
	           "awk -F ';' '/;main;/ && NF > 5000 { n = split($NF, a, \" \"); sum += a[n] }"
	           " END { print sum }'"),
	    0.8 * number("cat times"));
	expect_whole_stacks("cpu");
}

Test(timer, the_program_is_undisturbed_by_the_recorders_death)
{
	build("fragile", "-fno-omit-frame-pointer");
	expect_output(
	    "for scenario in pipe socket device epoll; do rm -f stop out\n"
	    "  cprof-record --wall sh -c \"echo \\$\\$; exec ./fragile $scenario 0\" >out &\n"
	    "  until grep -qs ready out; do sleep 0.01; done; kill -KILL $!; pid=$(head -1 out)\n"
	    "  while grep -qs 'TracerPid:.[1-9]' /proc/$pid/status; do sleep 0.01; done; touch stop\n"
	    "  until [ $(wc -l <out) -ge 3 ]; do sleep 0.01; done; tail -1 out\n"
	    "done",
	    "ok\nok\nok\nok\n");
}

Test(timer, attaching_leaves_the_process_as_it_was)
{
	if (strcmp(run_ok("cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0"), "0\n"))
		cr_skip_test("Yama lets a user trace only descendants");
	build("fragile", "");
	const char *out = run_ok(FUNCTIONS "user ./fragile pipe 0 >out & pid=$!\n"
	                                   "await 'grep -q ready out'; (record -d 0.3 -p $pid)\n"
	                                   "await 'grep -q TracerPid:.0 /proc/$pid/status'\n"
	                                   "touch stop; wait $pid; tail -1 out");
	cr_expect_str_eq(out, "ok\n");
	cr_expect_gt(total("cpu", "main;.*write"), 0);
}

Test(timer, with_both_refused_the_message_has_both_remedies)
{
	build("fragile", "");
	/* LeakSanitizer needs ptrace too. */
	struct ran ran = run("ASAN_OPTIONS=detect_leaks=0 ./refuse both cprof-record touch ran");
	cr_expect_eq(ran.status, 125);
	expect_contains(ran.err, "perf_event_paranoid");
	expect_contains(ran.err, "ptrace_scope");
	run_ok("test ! -e ran");
}
