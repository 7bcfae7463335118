/* The back end that samples with perf events. */
#include "support/recording.h"

#define RECORD "cprof-record --backend perf "
#define FILE "profile.cprof"

TestSuite(record_perf, .init = require_perf_events);

/* Without capabilities, even root may sample only user mode and lock only the usual memory. */
static const char *unprivileged(void)
{
	return geteuid() ? "" : "setpriv --bounding-set=-all --inh-caps=-all";
}

/* The job prints the CPU time that it used. */
static void expect_true_total(const char *prefix, const char *job)
{
	double used = run_number("%s " RECORD "./workloads %s", prefix, job);
	expect_near(total_where(FILE, "^") / used, 1, 0.1);
}

static void expect_true_shares(const char *prefix)
{
	static const char *const parts[] = {"part_plain", "part_callback", "part_alloca",
	                                    "part_recursion"};
	build_program("selftimed", "");
	run_ok("%s " RECORD "./selftimed 1 >times", prefix);
	double total = run_number("awk '/^total/ { print $2 }' times");
	expect_near(total_where(FILE, "^") / total, 1, 0.1);
	/* A user who may not sample the kernel does not see on whose behalf it works. */
	double in_parts = total_where(FILE, ";worker;part_");
	cr_expect_gt(in_parts / total, 0.85);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		expect_near(total_where(FILE, parts[i]) / in_parts,
		            run_number("awk '/^%s/ { print $2 }' times", parts[i]) / total, 0.03);
	cr_expect_leq(health_total(FILE, "truncated"), 2);
	cr_expect_gt(health_total(FILE, "duration_ns.count"), 500);
	expect_contains(run_ok("cprof-report --info " FILE), "the perf back end");
	expect_output("cprof-report --collapsed " FILE " | grep 'descend;burn' |"
	              "awk '{ print gsub(/descend/, 0) }' | sort -u",
	              "200\n");
}

Test(record_perf, shares_match_the_programs_own_timing)
{
	expect_true_shares("");
}

Test(record_perf, shares_match_without_privilege)
{
	expect_true_shares(unprivileged());
}

/* Each thread is sampled once in either half, and then leaves most of a period over. */
Test(record_perf, the_end_of_a_short_thread_does_not_get_the_time_of_its_start)
{
	build_program("workloads", "");
	run_ok("taskset -c $(cut -d' ' -f39 /proc/self/stat) " RECORD
	       "-F 100 ./workloads halves 20 14000");
	cr_expect_gt(share_where(FILE, "first_half"), 0.45);
}

Test(record_perf, frame_pointers_carry_on_past_the_copy_of_the_stack)
{
	run_ok("export GOCACHE=$PWD/cache; go build -o clock $PROGRAMS/clock.go; " RECORD "./clock");
	cr_expect_gt(total_where(FILE, "runtime.main;main.main;.*clock_gettime"),
	             0.9 * total_where(FILE, "clock_gettime"));
}

Test(record_perf, works_with_the_least_locked_memory)
{
	build_program("workloads", "");
	struct ran ran = run("ulimit -l 0; %s " RECORD "./workloads deep 2", unprivileged());
	/* The user's allowance is shared with other recorders, which may have taken it all. */
	if (ran.status)
		expect_contains(ran.err, "ulimit -l");
	else
		cr_expect_gt(total_where(FILE, "main;dive;dive;spin"), 0);
}

Test(record_perf, time_in_the_kernel_is_in_the_total)
{
	build_program("workloads", "");
	expect_true_total(unprivileged(), "kernel 300");
	cr_expect_gt(share_where(FILE, ";\\[kernel\\]$"), 0.7);
	cr_expect_eq(health_total(FILE, "samples"),
	             run_number("cprof-report --collapsed --value samples " FILE
	                        " | awk '{ sum += $NF } END { print sum }'"));
}

Test(record_perf, system_calls_go_to_their_caller_where_the_kernel_allows)
{
	if (run(RECORD "-e context-switches true").status)
		cr_skip_test("this user may not sample the kernel");
	build_program("workloads", "");
	expect_true_total("", "kernel 300");
	cr_expect_gt(share_where(FILE, "main;read_zeros;.*\\[kernel\\]$"), 0.7);
}

Test(record_perf, tasks_shorter_than_a_period_add_up)
{
	build_program("workloads", "");
	expect_true_total(unprivileged(), "threads 300 400");
	expect_true_total("", "children 300 400");
	expect_output("cprof-report --by process --format tsv " FILE " | tail -n +2 | wc -l", "301\n");
}

Test(record_perf, follows_exec_and_dlopen)
{
	build_program("workloads", "");
	run_ok("cc -O2 -g -shared -fPIC $PROGRAMS/workloads.c -o plugin.so;" RECORD
	       "sh -c './workloads library ./plugin.so; exec ./workloads deep 1'");
	expect_near(share_where(FILE, "^workloads;_start;.*call_library;library_work;spin"), 0.5, 0.15);
	expect_near(share_where(FILE, "^workloads;_start;.*main;dive;spin"), 0.5, 0.15);
}

Test(record_perf, a_stack_beyond_the_copy_is_marked)
{
	build_program("workloads", "-fno-omit-frame-pointer");
	run_ok(RECORD "./workloads deep 55");
	cr_expect_eq(total_where(FILE, "truncated.*spin"), 0);
	run_ok(RECORD "./workloads deep 100");
	cr_expect_gt(share_where(FILE, "^workloads;\\[truncated\\];dive"), 0.8);
	cr_expect_gt(health_total(FILE, "truncated"), 100);

	run_ok(RECORD "--unwind fp ./workloads deep 100");
	cr_expect_gt(share_where(FILE, ";main;dive"), 0.8);
	cr_expect_lt(share_where(FILE, "truncated"), 0.1);
	expect_failure(RECORD
	               "--unwind fp ./workloads deep $(($(</proc/sys/kernel/perf_event_max_stack)))",
	               0, "perf_event_max_stack");
	cr_expect_gt(share_where(FILE, "^workloads;\\[truncated\\];dive"), 0.8);
}

Test(record_perf, names_come_from_a_perf_map_written_at_exit)
{
	build_program("workloads", "");
	run_ok(RECORD "sh -c 'echo $$ >pid; exec ./workloads jit'; rm /tmp/perf-$(<pid).map");
	cr_expect_gt(share_where(FILE, "main;run_jitted;count down"), 0.7);
}

Test(record_perf, an_event_becomes_the_value)
{
	build_program("workloads", "");
	run_ok(RECORD "-e page-faults ./workloads faults 50000");
	expect_contains(run_ok("cprof-report " FILE), "page-faults");
	expect_near(total_where(FILE, "^"), 50000, 2500);
	cr_expect_gt(share_where(FILE, "main;touch_pages$"), 0.8);

	struct ran hardware = run(RECORD "-e cache-misses true");
	cr_expect(!hardware.status || strstr(hardware.err, "no hardware counters"), "%s", hardware.err);
}

Test(record_perf, attaches_to_every_thread_and_leaves_them_running)
{
	build_program("workloads", "");
	run_ok(SERVING "serve; " RECORD "-p $server & recorder=$!; await; kill -INT $recorder;"
	               "wait $recorder; " RECORD "-o timed -p $server -d 0.5; exec 3>&-; wait $server");
	cr_expect_gt(share_where(FILE, "^workloads;.*serve_forever;spin"), 0.7);
	expect_output("cprof-report --by thread --format tsv timed | grep -c server", "2\n");
}

Test(record_perf, attaching_ends_with_the_process)
{
	build_program("workloads", "");
	run_ok(SERVING "serve; " RECORD
	               "-p $server 3>&- & recorder=$!; await; exec 3>&-; wait $recorder");
}

Test(record_perf, lost_samples_are_counted_and_stay_in_the_total)
{
	build_program("workloads", "");
	double used = run_number(RECORD "sh -c 'kill -STOP $PPID; ./workloads deep 1;"
	                                "./workloads deep 1; kill -CONT $PPID' |"
	                                "awk '{ sum += $1 } END { print sum }'");
	expect_near(total_where(FILE, "^") / used, 1, 0.15);
	cr_expect_gt(health_total(FILE, "missed"), 100);
	cr_expect_lt(share_where(FILE, "kernel"), 0.2);
}

Test(record_perf, allocations_may_fail)
{
	build_program("workloads", "-static -s");
	fail_allocations(RECORD "./workloads children 1 2500", 125);
}
