#include "support/shell.h"
#include "support/sketch.h"

/* Between the two builds the lines have moved, and the unit has changed. */
static void save_builds(void)
{
	sketch_save("old.cprof", sketch("samples/count cpu/milliseconds\n"
	                                "main@a.c:5;parse@a.c:20 400 400 time=0\n"
	                                "main@a.c:6;log@a.c:30 100 100 time=0\n"
	                                "main@a.c:7;paint@a.c:40 500 500 time=0\n"));
	sketch_save("new.cprof", sketch("samples/count cpu/microseconds\n"
	                                "main@a.c:8;parse@a.c:25 700 700000 time=0\n"
	                                "main@a.c:9;paint@a.c:45 550 550000 time=0\n"));
}

Test(report_compare, table_has_before_after_and_change)
{
	save_builds();
	expect_output("cprof-report --base old.cprof new.cprof",
	              "cpu: 1.00s before, 1.25s after, a change of +250.00ms (+25.00%)\n"
	              "~ marks a change that is within sampling noise\n"
	              "\n"
	              "  before     after     change  change%     total change     name   place\n"
	              "400.00ms  700.00ms  +300.00ms  +30.00%        +300.00ms     parse  a.c\n"
	              "100.00ms         0  -100.00ms  -10.00%        -100.00ms     log    a.c\n"
	              "500.00ms  550.00ms   +50.00ms   +5.00%  ~      +50.00ms  ~  paint  a.c\n"
	              "       0         0          0    0.00%        +250.00ms     main   a.c\n");
	expect_output(
	    "cprof-report --base new.cprof --format json old.cprof | jq -c "
	    "'[.unit, .base_total, (.rows[2] | .self, .self_before, .self_after, .self_noise)]'",
	    "[\"microseconds\",1250000,-50000,550000,500000,true]\n");
}

Test(report_compare, every_view_shows_the_change)
{
	save_builds();
	run_ok("echo 'cprof-report --base old.cprof --value samples new.cprof \"$@\"' > diff");
	expect_output("sh diff --collapsed", "main;log -100\nmain;paint 50\nmain;parse 300\n");
	expect_output("sh diff --collapsed --normalize",
	              "main;log -100\nmain;paint -60\nmain;parse 160\n");
	expect_contains(run_ok("sh diff --histogram --name-width 5 --bar-width 6"),
	                "| log   | -100       | --     |");
	expect_output("sh diff --tree --format tsv | cut -f2,3 | xargs",
	              "total name 250 main 300 parse -100 log 50 paint\n");
	expect_output("sh diff --callers log --format tsv | cut -f2,3 | xargs",
	              "total name -100 log -100 main\n");
	expect_output("sh diff --call-sites --focus log --format tsv | cut -f1-3 | xargs",
	              "value caller callee -100 main log\n");
	expect_output("sh diff --source log --format tsv | cut -f1,6 | xargs", "self line -100 30\n");
	expect_output("sh diff --timeline --format tsv | cut -f5,7 | xargs",
	              "value hottest 250 parse\n");
	expect_output("sh diff --info --format json | jq -c '[.total, .base_total, .values[].total]'",
	              "[1250,1000,1250,1250000]\n");
}

Test(report_compare, flame_graph_keeps_what_vanished_in_blue)
{
	save_builds();
	const char *svg = run_ok("cprof-report --base old.cprof --flamegraph new.cprof");
	expect_contains(svg, "<title>log (100.00ms before, 0 after, -100.00ms, -10.00%)</title>");
	expect_contains(svg, "width=\"52.44\" height=\"15\" fill=\"rgb(90,90,255)\"");
	expect_contains(strstr(svg, "<title>parse"), "fill=\"rgb(255,");
}

Test(report_compare, fail_over_names_the_rows_past_it)
{
	save_builds();
	struct ran ran = run("cprof-report --fail-over 39.9 --limit 1 old.cprof");
	cr_expect_eq(ran.status, 3);
	expect_contains(ran.out, "paint");
	cr_expect_str_eq(ran.err,
	                 "cprof-report: --fail-over 39.9: paint has 500.00ms, 50.00% of the total\n"
	                 "cprof-report: --fail-over 39.9: parse has 400.00ms, 40.00% of the total\n");
	run_ok("cprof-report --fail-over 50 old.cprof");
	expect_failure("cprof-report --fail-over 50 --focus log --relative old.cprof", 3, "log has");
	expect_failure("cprof-report --fail-over 55 --base old.cprof new.cprof", 3, "56.00%");
}

Test(report_compare, fail_growth_ignores_noise_and_shrinking)
{
	save_builds();
	struct ran ran = run("cprof-report --base old.cprof --fail-growth 1 new.cprof");
	cr_expect_eq(ran.status, 3);
	cr_expect_str_eq(
	    ran.err,
	    "cprof-report: --fail-growth 1: parse grew by 300.00ms, 30.00% of the base's total\n");
	run_ok("cprof-report --base old.cprof --fail-growth 30 new.cprof");
	run_ok("cprof-report --base old.cprof --fail-growth 0 old.cprof");
}

Test(report_compare, values_that_are_not_sampled_have_no_noise)
{
	sketch_save("old.cprof", sketch("samples/count entries/count\nf 1 10\n"));
	sketch_save("new.cprof", sketch("samples/count entries/count\nf 1 11\n"));
	expect_failure("cprof-report --base old.cprof --fail-growth 5 new.cprof", 3, "f grew by 1,");
	run_ok("echo 'f 10' > old.folded; echo 'f 11' > new.folded");
	run_ok("cprof-report --base old.folded --fail-growth 5 new.folded");
	expect_failure(
	    "cprof-report --base old.folded --fail-growth 5 --value-type heap/bytes new.folded", 3,
	    "f grew by 1B,");
}

Test(report_compare, noise_goes_by_the_samples_really_taken)
{
	run_ok("printf 'a 5000\\nb 5000\\n' > old.folded; printf 'a 7\\nb 3\\n' > few.folded");
	run_ok("cprof-report --base old.folded --normalize --fail-growth 5 few.folded");
}

Test(report_compare, normalizing_does_not_round_rare_stacks_away)
{
	run_ok("echo 'main;f 45' > old.folded; seq 100 | sed 's/.*/main;f;g& 1/' > new.folded\n"
	       "echo 'cprof-report --base old.folded --normalize \"$@\" new.folded' > diff");
	expect_output("sh diff --hide g --collapsed", "");
	expect_output("sh diff --focus '^g7$' --collapsed", "main;f;g7 0.45\n");
	expect_contains(run("sh diff --value-type heap/bytes").err, "whole bytes");
}

Test(report_compare, threads_and_processes_match_by_name)
{
	sketch_save("old.cprof", sketch("samples/count\nf 500 comm=app pid=1 thread=io tid=2\n"));
	sketch_save("new.cprof", sketch("samples/count\nf 510 comm=app pid=7 thread=io tid=8\n"));
	expect_output("cprof-report --base old.cprof --by thread --root process --collapsed "
	              "--fail-growth 5 new.cprof",
	              "app;io 10\n");
}

Test(report_compare, a_filter_that_matches_nothing_cannot_pass_a_gate)
{
	save_builds();
	expect_failure("cprof-report --focus prase --fail-over 10 -o out new.cprof", 1,
	               "cannot be checked");
	run_ok("test ! -e out; cprof-report --focus prase new.cprof");
	run_ok("cprof-report --focus log --base old.cprof --fail-growth 1 new.cprof");
}

Test(report_compare, refuses_what_cannot_be_compared)
{
	save_builds();
	sketch_save("heap.cprof", sketch("cpu/bytes\nf 1\n"));
	run_ok("echo 'f 9223372036854775807' > huge.folded");
	expect_failure("cprof-report --base huge.folded new.cprof", 1, "huge.folded: cannot compare");
	expect_failure("cprof-report --base heap.cprof new.cprof", 1, "in bytes in the base");
	expect_failure("cprof-report --base huge.folded huge.folded", 1, "overflow");
	expect_failure("cprof-report --base absent new.cprof", 1, "absent");
}

Test(report_compare, a_timeline_has_all_of_a_longer_base)
{
	struct cprof_profile *profile = sketch("samples/count\nf 1 time=5\nf 2 time=12\n");
	cr_assert(vec_push(&profile->intervals, (struct cpu_interval){0, 10, 10, 5, 0, 5}));
	sketch_save("new.cprof", profile);
	sketch_save("old.cprof", sketch("samples/count\nf 4 time=5\nf 8 time=90\n"));
	run_ok(
	    "echo 'cprof-report --timeline --format tsv \"$@\" new.cprof | cut -f2,5 | xargs' > show");
	expect_output("sh show", "end_ns value 12 3\n");
	expect_output("sh show --base old.cprof", "end_ns value 10 -3 90 -6\n");
	expect_output("sh show --base old.cprof --limit 1", "end_ns value 90 -9\n");
}
