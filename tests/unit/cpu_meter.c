#include "record/cpu_meter.h"

#include "base/clock.h"
#include "base/proc.h"
#include "model/utilisation.h"
#include "record/cgroup.h"
#include "support/check.h"
#include "support/shell.h"

#include <math.h>
#include <sched.h>
#include <sys/wait.h>

#define MS (NS_PER_SECOND / 1000)

static double quota(const char *groups, const char *mounts)
{
	double cpus;
	assert_ok(cgroup_cpu_quota(span_of(groups), span_of(mounts), &cpus));
	return cpus;
}

Test(cpu_meter, version_2_quota_is_the_least_of_the_group_and_those_above)
{
	run_ok("mkdir -p v2/a/b/c v2/free; echo '150000 100000' >v2/a/cpu.max;"
	       "echo 'max 100000' | tee v2/free/cpu.max >v2/a/b/cpu.max;"
	       "echo '200000 50000' >v2/a/b/c/cpu.max");
	const char *mounts = "20 1 0:5 / /proc rw - proc proc rw\n"
	                     "30 1 0:26 / v2 rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
	cr_expect_eq(quota("0::/a/b/c\n", mounts), 1.5);
	cr_expect(isinf(quota("0::/free\n", mounts)));
	cr_expect(isinf(quota("0::/../v2/a\n", mounts)));
	cr_expect(isinf(quota("", mounts)));
	cr_expect(isinf(quota("0::/a\n", "")));
}

Test(cpu_meter, version_1_quota_is_found_beside_version_2_and_in_a_container)
{
	run_ok("mkdir -p v1/job v2/job set/job; echo -1 >v1/cpu.cfs_quota_us;"
	       "echo 50000 >v1/job/cpu.cfs_quota_us; echo 1 >set/job/cpu.cfs_quota_us;"
	       "echo 100000 | tee {v1,v1/job,set/job}/cpu.cfs_period_us");
	cr_expect_eq(quota("5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/job\n",
	                   "30 1 0:26 / v2 rw - cgroup2 cgroup2 rw\n"
	                   "31 1 0:27 / set rw - cgroup cgroup rw,cpuset\n"
	                   "32 1 0:28 / v1 rw - cgroup cgroup rw,cpu,cpuacct\n"),
	             0.5);
	cr_expect_eq(
	    quota("4:cpu:/docker/1f\n", "32 1 0:28 /docker/1f v1/job ro - cgroup none rw,cpu\n"), 0.5);
}

Test(cpu_meter, a_name_may_hold_spaces_and_parentheses)
{
	struct proc_stat stat;
	cr_assert(
	    proc_parse_stat(SPAN("7 (a) R (b) S 3 7 7 0 -1 64 10 1 2 1 40 30 20 10 20 0"), &stat));
	cr_expect(span_is(stat.name, "a) R (b"));
	cr_expect(stat.state == 'S' && stat.faults == 12);
	cr_expect(stat.user == 40 && stat.system == 30);
	cr_expect(stat.children_user == 20 && stat.children_system == 10);
	cr_expect_not(proc_parse_stat(SPAN("7 (cut) S 3 7"), &stat));
	cr_expect_not(proc_parse_stat(SPAN(""), &stat));
}

Test(cpu_meter, clocks_that_disagree_are_reconciled)
{
	static const struct cpu_interval cases[][2] = {
	    {{0, 50, 100, 30, 10, 70}, {0, 50, 100, 30, 10, 70}},
	    {{0, 50, 100, 30, 10, 20}, {0, 50, 100, 30, 10, 40}},
	    {{0, 50, 100, 30, 10, 130}, {0, 50, 100, 30, 10, 100}},
	    {{0, 50, 100, 105, 35, 90}, {0, 50, 120, 90, 30, 120}},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cpu_interval interval = cases[i][0];
		cpu_interval_reconcile(&interval);
		cr_expect_arr_eq(&interval, &cases[i][1], sizeof(interval), "case %zu", i);
	}
}

Test(cpu_meter, a_longer_interval_moves_the_averages_further)
{
	struct moving_utilisation moving = {0};
	moving_utilisation_add(&moving, &(struct cpu_interval){0, 100, 100, 60, 40, 100});
	moving_utilisation_add(&moving, &(struct cpu_interval){100, 100, 100, 0, 0, 50});
	cr_expect(moving.average.process == 0.5 && moving.average.machine == 0.75);
	moving_utilisation_add(&moving, &(struct cpu_interval){200, 200, 200, 0, 0, 150});
	cr_expect(moving.average.process == 0.125 && moving.average.machine == 0.75);
	cr_expect_eq(moving.interval_ns, 150);
}

/* A child that has used this much CPU time and exited, and has not been waited for. */
static pid_t spend_in_child(int64_t ns)
{
	pid_t child = fork();
	if (!child) {
		while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) < ns)
			continue;
		_exit(0);
	}
	siginfo_t info;
	cr_assert(!waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	return child;
}

/* The program's time in an interval that is too long to limit it. */
static int64_t next_program_ns(struct cpu_meter *meter)
{
	struct cpu_interval interval;
	assert_ok(cpu_meter_read(meter, meter->last_ns + 100 * NS_PER_SECOND, NULL, &interval));
	cr_expect_eq(interval.length_ns, 100 * NS_PER_SECOND);
	return interval.user_ns + interval.system_ns;
}

Test(cpu_meter, a_child_is_counted_once_whether_or_not_it_was_watched)
{
	CLEANUP(cpu_meter_deinit) struct cpu_meter meter = {0};
	assert_ok(cpu_meter_init(&meter, getpid(), 0));
	pid_t watched = spend_in_child(150 * MS);
	assert_ok(cpu_meter_watch(&meter, watched));
	cr_expect_leq(llabs(next_program_ns(&meter) - 150 * MS), 40 * MS);
	waitpid(watched, NULL, 0);
	cr_expect_leq(next_program_ns(&meter), 40 * MS);
	cr_expect_leq(next_program_ns(&meter), 40 * MS);
	waitpid(spend_in_child(150 * MS), NULL, 0);
	cr_expect_leq(llabs(next_program_ns(&meter) - 150 * MS), 40 * MS);
}

Test(cpu_meter, capacity_follows_affinity_and_quota)
{
	CLEANUP(cpu_meter_deinit) struct cpu_meter meter = {0};
	assert_ok(cpu_meter_init(&meter, getpid(), 0));
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	cr_assert(!sched_setaffinity(0, sizeof(one), &one));
	struct cpu_interval interval;
	meter.quota = 3;
	assert_ok(cpu_meter_read(&meter, NS_PER_SECOND, NULL, &interval));
	cr_expect_eq(interval.capacity_ns, NS_PER_SECOND);
	meter.quota = 0.25;
	assert_ok(cpu_meter_read(&meter, 2 * NS_PER_SECOND, NULL, &interval));
	cr_expect_eq(interval.capacity_ns, NS_PER_SECOND / 4);
}

Test(cpu_meter, an_interval_without_a_program_is_invalid)
{
	CLEANUP(cpu_meter_deinit) struct cpu_meter meter = {0};
	pid_t child = spend_in_child(0);
	assert_ok(cpu_meter_init(&meter, child, 0));
	waitpid(child, NULL, 0);
	struct cpu_interval interval;
	assert_ok(cpu_meter_read(&meter, NS_PER_SECOND, NULL, &interval));
	cr_expect_eq(interval.length_ns, 0);
}
