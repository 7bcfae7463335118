#include "support/shell.h"
#include "support/sketch.h"

static void save_server(void)
{
	sketch_save("in.cprof",
	            sketch("samples/count cpu/nanoseconds\n"
	                   "main@src/main.c:5:3;parse@src/parse.c:12:10 6 1500000000 comm=app pid=1 "
	                   "tid=1 thread=boss\n"
	                   "main@src/main.c:6:3;walk@lib/walk.c:4:2;walk@lib/walk.c:7:2 3 750000000 "
	                   "comm=app pid=1 tid=2 thread=hand kind=slow\n"
	                   "main@src/main.c:6:3 1 250000000 comm=app pid=1 tid=1 thread=boss\n"));
}

Test(report_top, text_has_human_units_and_places)
{
	save_server();
	expect_output("cprof-report in.cprof",
	              "cpu: 2.50s in total, from 10 samples\n"
	              "\n"
	              "    self   self%     sum%     total   total%  count  name   place\n"
	              "   1.50s  60.00%   60.00%     1.50s   60.00%      6  parse  src/parse.c:10\n"
	              "750.00ms  30.00%   90.00%  750.00ms   30.00%      3  walk   lib/walk.c:2\n"
	              "250.00ms  10.00%  100.00%     2.50s  100.00%      1  main   src/main.c:3\n");
}

Test(report_top, data_is_exact)
{
	save_server();
	expect_output("cprof-report --format tsv --limit 1 in.cprof",
	              "self\ttotal\tname\tcount\tself_percent\ttotal_percent\tfile\tline\tmodule\n"
	              "1500000000\t1500000000\tparse\t6\t60.00\t60.00\tsrc/parse.c\t10\t\n");
	expect_output(
	    "cprof-report --format json --limit 2 --value samples -o out.json in.cprof\n"
	    "jq -c '[.value, .unit, .total, .omitted, (.rows[] | .name, .self, .module)]' out.json",
	    "[\"samples\",\"count\",10,1,\"parse\",6,null,\"walk\",3,null]\n");
}

Test(report_top, rows_can_be_places_or_labels)
{
	save_server();
	expect_output(
	    "for by in line dir thread label:kind; do\n"
	    "  cprof-report --by $by --value samples --format tsv in.cprof | tail -n +2 | cut -f1-3 | "
	    "xargs\n"
	    "done",
	    "6 6 src/parse.c:12 3 3 lib/walk.c:7 1 4 src/main.c:6 0 6 src/main.c:5 0 3 lib/walk.c:4\n"
	    "7 10 src 3 3 lib\n"
	    "7 7 boss (1) 3 3 hand (2)\n"
	    "7 7 [none] 3 3 slow\n");
}

Test(report_top, only_text_is_cut_short_by_default)
{
	run_ok("seq 40 | sed 's/.*/main;f& &/' > in.folded");
	expect_contains(run_ok("cprof-report in.folded"), "f11\n\n11 more not shown");
	expect_output("cprof-report --format tsv in.folded | wc -l", "42\n");
	expect_output("cprof-report --limit 0 in.folded | grep -c ' f[0-9]'", "40\n");
}

Test(report_top, says_what_the_filters_kept)
{
	save_server();
	const char *text = run_ok("cprof-report --focus walk in.cprof");
	expect_contains(text, "filters kept 750.00ms of 2.50s (30.00%)");
	expect_contains(text, "750.00ms  30.00%");
	expect_contains(run_ok("cprof-report --focus walk --relative in.cprof"), "750.00ms  100.00%");
	expect_contains(run("cprof-report --focus walk --histogram in.cprof").err, "kept 750.00ms");
}

Test(report_top, fractions_are_decimals_in_every_format)
{
	run_ok("printf 'main;a 1.25\\nmain;b 0.000001\\n' > in.folded");
	expect_output("cprof-report --format tsv in.folded | cut -f1,2 | xargs",
	              "self total 1.25 1.25 0.000001 0.000001 0 1.250001\n");
	expect_output("cprof-report --format json in.folded | jq -c '[.unit, .total]'",
	              "[\"count\",1.250001]\n");
	expect_contains(run_ok("cprof-report --histogram in.folded"), "| 1.25       |");
}

Test(report_top, execution_counts_stay_with_their_frame)
{
	sketch_save("in.cprof", sketch("entries/count\nmain;fib 1\nfib;fib 176\nstart;main 1\n"));
	expect_output("cprof-report --format tsv in.cprof | cut -f1-3",
	              "self\ttotal\tname\n177\t177\tfib\n1\t1\tmain\n");
	expect_output("cprof-report in.cprof | sed -n 3p | xargs", "count count% sum% name\n");
}

Test(report_top, histogram_has_its_layout)
{
	run_ok("printf 'main 5\\nmain;parse 40\\nmain;idle;a_very_long_name 25\\n' > in.folded");
	expect_output("cprof-report --histogram --name-width 12 --bar-width 20 in.folded",
	              "samples has 3 unique elements and 70 total elements:\n"
	              "----------------------------------------------------\n"
	              "| parse        | 40         | ==================== |\n"
	              "| a_very_lo... | 25         | ============         |\n"
	              "| main         | 5          | ==                   |\n"
	              "----------------------------------------------------\n");
	expect_output("cprof-report --histogram --limit 1 --scale 3 --title Work in.folded | cut "
	              "-c1-60 | sed -n '1p;3p;5p'",
	              "Work has 3 unique elements and 23 total elements:\n"
	              "| parse                                              | 13   \n");
}

Test(report_top, histogram_counts_columns_and_grows_its_numbers)
{
	run_ok("printf '日本語の名前 123456789012\\ne\\xcc\\x81 1\\n' > in.folded");
	expect_output("cprof-report --histogram --name-width 8 --bar-width 2 in.folded | sed -n 3,4p",
	              "| 日本...  | 123456789012 | == |\n"
	              "| e\xcc\x81        | 1            |    |\n");
}

Test(report_top, histogram_gives_time_in_milliseconds)
{
	save_server();
	expect_contains(run_ok("cprof-report --histogram in.cprof"),
	                "cpu (ms) has 3 unique elements and 2500 total");
	expect_contains(
	    run_ok("echo 'a 9000000000000000001' | cprof-report --histogram --value-type t/s -"),
	    "and 9000000000000000001000 total");
	expect_contains(run_ok("cprof-report --histogram --scale 1000000000 in.cprof"),
	                "cpu has 3 unique elements and 2 total");
}

Test(report_top, collapsed_is_rooted_at_the_command)
{
	save_server();
	expect_output("cprof-report --collapsed --value samples in.cprof",
	              "app;main 1\napp;main;parse 6\napp;main;walk;walk 3\n");
	expect_output("cprof-report --collapsed --event-filter samples --tid --limit 1 in.cprof",
	              "app-1/1;main 1\n");
	expect_output("cprof-report --collapsed --root none --format tsv --limit 2 in.cprof",
	              "value\tstack\n250000000\tmain\n1500000000\tmain;parse\n");
}

Test(report_top, threads_with_commands_of_their_own_are_one_process)
{
	sketch_save("in.cprof", sketch("samples/count\n"
	                               "f 1 comm=sh thread=sh pid=10 tid=10\n"
	                               "f 2 comm=gc thread=gc pid=10 tid=12\n"
	                               "f 4 comm=java thread=java pid=10 tid=10\n"
	                               "f 8 comm=pool thread=pool pid=20 tid=22\n"
	                               "f 16 comm=db thread=db pid=20 tid=21\n"));
	expect_output("cprof-report --collapsed --root none --by process in.cprof",
	              "db (20) 24\njava (10) 6\nsh (10) 1\n");
	expect_output("cprof-report --collapsed --process java in.cprof", "gc;f 2\njava;f 4\n");
	expect_output("cprof-report --info --format json in.cprof | jq -c '[.processes[].samples]'",
	              "[1,6,24]\n");
}

Test(report_top, the_extension_decides_what_options_leave_open)
{
	run_ok("echo 'a;b 1' > in; for to in tsv json svg folded; do cprof-report -o out.$to in; done");
	expect_output("head -qc 4 out.tsv out.svg; jq -r .view out.json; cat out.folded",
	              "self<?xmtop\na;b 1\n");
	expect_output("cprof-report --format tsv -o out.json in; head -c 4 out.json", "self");
	expect_output("cprof-report --tree -o out.svg in; head -c 7 out.svg", "samples");
}

Test(report_top, warns_of_what_would_mislead)
{
	save_server();
	expect_failure("cprof-report --by label:tdi in.cprof", 0,
	               "no label is named 'tdi'; the profile has comm, ");
	expect_output("cprof-report --root label:tid -o out in.cprof 2>&1", "");
	expect_failure("echo 'a 1.5' | cprof-report --value-type cpu/ms -", 0, "whole nanoseconds");
}

Test(report_top, bad_usage_names_the_fault)
{
	save_server();
	expect_failure("cprof-report --tree --top in.cprof", 2, "one view");
	expect_failure("cprof-report --by label: in.cprof", 2, "not one of");
	expect_failure("cprof-report --callers 'a(' in.cprof", 2, "bad pattern");
	expect_failure("cprof-report --inverted in.cprof", 2, "--tree or --flamegraph");
	expect_failure("cprof-report --flamegraph --format json in.cprof", 2, "only SVG");
	expect_failure("cprof-report --fail-over lots in.cprof", 2, "not a percentage");
	expect_failure("cprof-report --fail-growth 5 in.cprof", 2, "needs --base");
	expect_failure("cprof-report --base - - < in.cprof", 2, "standard input");
	expect_failure("cprof-report --value bytes in.cprof", 1, "the profile has samples, cpu");
}
