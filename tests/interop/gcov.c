/* Line counts, with gcov as the oracle. */
#include "support/runtime.h"

/* Compares the lines that end in a semicolon or open a condition. */
static void expect_as_gcov(const char *oracle, const char *compiler, const char *file)
{
	run_ok(
	    "rm -f *.gc??; cp " RT_SOURCES "%s .; %s --coverage" RT_FLAGS "%s -o oracle" RT_STATIC
	    "; ./oracle; gcov -t oracle-*.gcda | "
	    "awk -F: '/Source:/ { ours = $4 == \"%s\" } "
	    "ours && $1 ~ /[0-9#=]/ && /:[ \\t]*(if|for|while|switch) |;$/ { print $2 + 0, $1 + 0 }' "
	    ">expected; test $(wc -l <expected) -gt 5",
	    file, oracle, file, file);
	run_ok("%s -fsanitize-coverage=trace-pc" RT_FLAGS "%s -c -o counted.o; %s counted.o" RT_STATIC
	       "; cprof-record --count -- ./a.out",
	       compiler, file, oracle);
	const char *differences =
	    run_ok("cprof-report --format tsv --value executions --by line profile.cprof | "
	           "awk 'NR == FNR { if (sub(/.*%s:/, \"\", $3)) count[$3] = $1; next } "
	           "count[$1] + 0 != $2 { print \"line\", $1, \"has\", count[$1] + 0, \"not\", $2 }' - "
	           "expected",
	           file);
	cr_expect_str_empty(differences, "%s %s:\n%s", compiler, file, differences);
}

Test(gcov, lines_built_by_gcc)
{
	expect_as_gcov("gcc", "gcc", "lines.c");
	expect_as_gcov("gcc -no-pie", "gcc -fno-pie -fno-plt -finstrument-functions", "lines.c");
}

Test(gcov, lines_built_by_clang)
{
	expect_as_gcov("gcc", "clang", "lines.c");
	expect_as_gcov("gcc -no-pie", "clang -fno-pie", "lines.c");
}

Test(gcov, lines_that_exceptions_skip)
{
	expect_as_gcov("g++", "g++", "thrown.cc");
	expect_as_gcov("g++", "clang++", "thrown.cc");
}

Test(gcov, lines_count_only_while_collecting_and_once_in_each_process)
{
	run_ok("cp " RT_SOURCES "phases.c .");
	for (int clang = 0; clang <= 1; clang++) {
		run_ok("%s -fsanitize-coverage=trace-pc" RT_FLAGS "-c phases.c; cc phases.o" RT_STATIC
		       "; cprof-record --count --paused -- ./a.out",
		       clang ? "clang" : "gcc");
		expect_output(
		    "cprof-report --format tsv --by line profile.cprof | "
		    "awk 'NR == FNR { sub(/.*:/, \"\", $3); count[$3] = $1; next } "
		    "/runs [0-9]/ && count[FNR] + 0 != $(NF - 1) { print count[FNR] + 0, $0 }' - phases.c",
		    "");
	}
}
