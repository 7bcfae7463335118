#include "support/shell.h"
#include "support/sketch.h"

static void save_with_source(void)
{
	sketch_save("in.cprof",
	            sketch("samples/count\n"
	                   "main@/build/src/a.c:9:8;sum@/build/src/a.c:4:2:6 7\n"
	                   "main@/build/src/a.c:9:8;sum@/build/src/a.c:3:2:6+peek@/build/b.h:1 2\n"));
	run_ok("mkdir -p tree/src\n"
	       "printf '%%s\\r\\n' '#include <b.h>' 'int sum(void) {' '\tint n = peek();' '\tn *= 3;' "
	       "'\treturn n;' '}' '' 'int main(void) {' '\tsum();' '}' > tree/src/a.c");
}

Test(report_source, lines_stand_beside_their_values)
{
	save_with_source();
	expect_output(
	    "cprof-report --source '^sum' --source-dir none --source-dir tree in.cprof | tail -n +3",
	    "self  total  line  source\n"
	    "   7      9        sum\n"
	    "                   tree/src/a.c\n"
	    "                2  int sum(void) {\n"
	    "          2     3      int n = peek();\n"
	    "   7      7     4      n *= 3;\n"
	    "                5      return n;\n"
	    "                6  }\n");
	expect_output(
	    "cprof-report --source main --source-dir tree --format tsv in.cprof | cut -f1-3,6,7",
	    "self\ttotal\tname\tline\ttext\n"
	    "0\t0\tmain\t8\tint main(void) {\n"
	    "0\t9\tmain\t9\t\\tsum();\n"
	    "0\t0\tmain\t10\t}\n");
}

Test(report_source, a_pattern_matches_files_too)
{
	save_with_source();
	expect_output("cprof-report --source 'a[.]c$' --format json in.cprof | jq -c '[.rows[] | "
	              ".name, .line, .text]'",
	              "[\"main\",9,null,\"sum\",3,null,\"sum\",4,null]\n");
}

Test(report_source, says_what_is_missing)
{
	save_with_source();
	struct ran ran = run("mkfifo tree/b.h; cprof-report --source peek --source-dir tree in.cprof");
	cr_expect_eq(ran.status, 0);
	expect_contains(ran.out, "(source file not found)\n   2      2     1\n");
	expect_contains(ran.err, "source file not found: /build/b.h");
	expect_contains(
	    run("echo > tree/src/a.c; cprof-report --source sum --source-dir tree in.cprof").err,
	    "has changed");
	expect_contains(run("echo 'a 1' | cprof-report --source a -").err, "no source places");
	expect_contains(run("cprof-report --source nothing in.cprof").err, "matches no function");
}

Test(report_source, long_quiet_runs_are_left_out)
{
	sketch_save(
	    "in.cprof",
	    sketch(
	        "samples/count\nf@long.c:2:1 1\nf@long.c:900:1 1\nf@long.c:9223372036854775807:1 1\n"));
	expect_output(
	    "seq 1000 > long.c; cprof-report --source f --format tsv in.cprof | cut -f6 | xargs",
	    "line 1 2 3 4 5 897 898 899 900 9223372036854775807\n");
}

Test(report_source, views_of_lines_prefer_executions)
{
	struct cprof_profile *profile = sketch("entries/count executions/count\n"
	                                       "main@a.c:9;f@a.c:0:1:2 5 0\nf@a.c:2:1:2 0 40\n");
	profile->default_type = profile_add_text(profile, "entries");
	sketch_save("in.cprof", profile);
	run_ok("printf 'void f() {\\nspin(); }\\n' > a.c");
	expect_output("cprof-report --source f in.cprof | sed -n '3p;6,7p'",
	              "count  line  source\n          1  void f() {\n   40     2  spin(); }\n");
	expect_output("cprof-report --by line --format tsv in.cprof | tail -n +2 | cut -f1,3",
	              "40\ta.c:2\n");
	expect_output(
	    "cprof-report --source f --value entries --format tsv in.cprof | sed -n 2p | cut -f1,6",
	    "5\t1\n");
}
