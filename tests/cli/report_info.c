#include "support/check.h"
#include "support/shell.h"
#include "support/sketch.h"

#define SECOND NS_PER_SECOND

/* Three seconds on two CPUs, with no reading for the middle one. */
static struct cprof_profile *recording(int64_t missed, int64_t truncated)
{
	struct cprof_profile *profile =
	    sketch("samples/count cpu/nanoseconds\n"
	           "main;parse 1 30 comm=app pid=7 tid=7 thread=boss time=100\n"
	           "main;load 1 10 comm=app pid=7 tid=8 thread=hand time=200\n"
	           "main;lost 1 10 comm=app pid=7 tid=7 thread=boss time=1500000000\n"
	           "main;paint 1 20 comm=app pid=7 tid=7 thread=boss time=2500000000\n");
	struct process_health health = {
	    7,       profile_add_text(profile, "app"),  100, missed, truncated,
	    1000000, .duration = {4, 1000, 9000, 16000}};
	struct cpu_interval first = {0, SECOND, 2 * SECOND, SECOND / 2, SECOND / 2, SECOND};
	struct cpu_interval last = {2 * SECOND, SECOND, 2 * SECOND, SECOND / 5, 0, 2 * SECOND};
	cr_assert(vec_push(&profile->processes, health) && vec_push(&profile->intervals, first) &&
	          vec_push(&profile->intervals, last));
	return profile;
}

Test(report_info, json_has_health_and_utilisation)
{
	sketch_save("in.cprof", recording(1, 0));
	run_ok("cprof-report --info --format json -o info.json in.cprof");
	expect_output("jq -c .processes info.json",
	              "[{\"pid\":7,\"comm\":\"app\",\"samples\":100,\"missed\":1,\"truncated\":0,"
	              "\"interval_ns\":1000000,\"bias_ns\":null,"
	              "\"duration_ns\":{\"count\":4,\"min\":1000,\"mean\":4000,\"max\":9000}}]\n");
	expect_output("jq -c '.utilisation | [.cpus, .process, .machine, .contended] | map(. + null)' "
	              "info.json | sed 's/0*,/,/g; s/[.],/,/'",
	              "[2,0.3,0.75,true]\n");
	expect_output("jq -c '[.threads[] | .tid, .name, .samples, .value]' info.json",
	              "[7,\"boss\",3,60,8,\"hand\",1,10]\n");
	expect_output("cprof-report --info --format tsv in.cprof | grep -E 'mean|cpus'",
	              "processes.0.duration_ns.mean\t4000\nutilisation.cpus\t2.0000\n");
}

Test(report_info, text_says_when_the_machine_was_busy)
{
	sketch_save("in.cprof", recording(0, 0));
	const char *text = run_ok("cprof-report --info in.cprof");
	expect_contains(text, "1.00us / 4.00us / 9.00us");
	expect_contains(text, "process:  30.0% (user 17.5%, system 12.5%)");
	expect_contains(text, "busy with other work, which took 45%");
}

Test(report_info, processes_come_from_labels_where_there_is_no_health)
{
	sketch_save("in.cprof",
	            sketch("samples/count\na 2 comm=sh pid=5 tid=5\nb 3 comm=sh pid=5 tid=6\n"));
	expect_output("cprof-report --info --format json in.cprof | jq -c '[(.processes[] | .pid, "
	              ".samples, .missed), .utilisation]'",
	              "[5,5,null,null]\n");
}

Test(report_info, modules_say_why_they_lack_symbols)
{
	struct cprof_profile *profile = sketch("samples/count\n");
	struct mapping mapping = {0x1000, 0x2000, .file = profile_add_text(profile, "/opt/libx.so"),
	                          .note = profile_add_text(profile, "stripped; looked in /debug")};
	struct location head = {.offset = 16, .mapping = profile_add_mapping(profile, mapping)};
	uint32_t location = profile_add_location(profile, head, NULL);
	struct sample sample = {profile_add_stack(profile, &location, 1), .time = NO_TIME};
	assert_ok(profile_add_sample(profile, sample, &(int64_t){3}));
	sketch_save("in.cprof", profile);
	const char *text = run_ok("cprof-report --info --no-symbolize in.cprof");
	expect_contains(text, "3  none     /opt/libx.so\n");
	expect_contains(text, "libx.so: stripped; looked in /debug\n");
}

Test(report_info, a_binary_in_two_mappings_is_one_module)
{
	struct cprof_profile *profile = sketch("samples/count\n");
	for (uint64_t start = 0x1000; start <= 0x5000; start += 0x4000) {
		struct mapping mapping = {start, start + 0x1000, 2 * start,
		                          .file = profile_add_text(profile, "/opt/libx.so")};
		struct location head = {.offset = 16, .mapping = profile_add_mapping(profile, mapping)};
		uint32_t location = profile_add_location(profile, head, NULL);
		struct sample sample = {profile_add_stack(profile, &location, 1), .time = NO_TIME};
		assert_ok(profile_add_sample(profile, sample, &(int64_t){3}));
	}
	sketch_save("in.cprof", profile);
	expect_contains(run_ok("cprof-report --info --no-symbolize in.cprof"),
	                "6  none     /opt/libx.so\n");
	expect_contains(run_ok("cprof-report --by address in.cprof"), " libx.so+0xa010\n");
}

Test(report_info, reports_warn_of_losses_over_one_percent)
{
	sketch_save("fine.cprof", recording(1, 1));
	sketch_save("missed.cprof", recording(25, 0));
	sketch_save("cut.cprof", recording(0, 2));
	cr_expect_str_empty(run("cprof-report fine.cprof").err);
	expect_contains(run("cprof-report missed.cprof").err, "20.0% of the samples were missed");
	expect_contains(run("cprof-report --base cut.cprof fine.cprof").err,
	                "cut.cprof: 2.0% of the stacks were cut");
}

Test(report_info, timeline_draws_each_interval)
{
	sketch_save("in.cprof", recording(0, 0));
	expect_output("cprof-report --timeline in.cprof | tail -n +3",
	              "  time  process          machine          value    share  hottest\n"
	              "0.000s  #####.....  50%  #####.....  50%   50ns   60.00%  parse\n"
	              "2.000s  #.........  10%  ########## 100%   20ns  100.00%  paint\n");
	expect_output("cprof-report --timeline --limit 1 --format tsv in.cprof | tail -n +2",
	              "0\t3000000000\t0.3000\t0.7500\t70\t4\tparse\t30\n");
	expect_output("cprof-report --timeline --time 2..3 --format tsv in.cprof | cut -f7",
	              "hottest\npaint\n");
}

Test(report_info, timeline_needs_only_sample_times)
{
	sketch_save("in.cprof", sketch("samples/count\na 1 time=0\nb 2 time=1900000000\n"));
	expect_output("cprof-report --timeline --limit 2 --format tsv in.cprof | cut -f1,3,7",
	              "start_ns\tprocess\thottest\n0\t\ta\n1000000000\t\tb\n");
	sketch_save("recorded.cprof", recording(0, 0));
	expect_output(
	    "cprof-report --timeline --limit 1 --format tsv recorded.cprof recorded.cprof | cut -f3,5",
	    "process\tvalue\n\t140\n");
	expect_failure("cprof-merge recorded.cprof | cprof-report --timeline -", 1, "no sample times");
}
