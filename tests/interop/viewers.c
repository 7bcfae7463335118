/* Output that the real callgrind_annotate and speedscope's schema accept. */
#include "support/runtime.h"

#define COSTS(options)                                                                            \
	"callgrind_annotate --threshold=100 --show-percs=no --auto=no " options                       \
	" out.callgrind 2>&1 |"                                                                       \
	" awk '/file:function/ { table = 1 } /[Ww]arning|malformed/ { print }"                        \
	" table && /^ *[0-9]/ { sub(/ \\[[^ ]*\\]$/, \"\"); sub(/.*:/, \"\", $NF); print $NF, $1 }' " \
	"| LC_ALL=C sort"

Test(viewers, callgrind_costs_are_exact_under_recursion)
{
	run_ok(
	    "printf 'a;b;a;c 1\\na;b 20\\na;a;a 300\\nb;c 400\\n' | cprof-convert -o out.callgrind -");
	expect_output(COSTS("") " | grep -v ' 0$'", "a 300\nb 20\nc 401\n");
	expect_output(COSTS("--inclusive=yes"), "[root] 721\na 321\nb 421\nc 401\n");
}

Test(viewers, callgrind_has_every_value_and_the_source_lines)
{
	write_file("a.c", SPAN("void work(void)\n{ spin(); }\nint main(void)\n{ work(); }\n"));
	write_file("in", SPAN("app 1 5.000000: 70 cycles:u:\n\t11 work (/app)\n  a.c:2\n"
	                      "\t22 main (/app)\n  a.c:4\n\napp 1 5.000001: 3 cycles-u:\n"
	                      "\t22 main (/app)\n  a.c:4\n"));
	struct ran ran = run("cprof-convert -o out.callgrind in");
	expect_contains(ran.err, "processes and threads");
	expect_output(COSTS("--inclusive=yes"), "main 70\nwork 70\n");
	const char *listing =
	    run_ok("callgrind_annotate --show-percs=no out.callgrind a.c | tr -s ' '");
	expect_contains(listing, "cyclesu cyclesu2");
	expect_contains(listing, "70 0 { spin(); }");
	expect_contains(listing, "0 3 { work(); }");
}

Test(viewers, negative_values_are_refused)
{
	write_file("in", SPAN("heap profile: 0: 0 [0: 0] @ heapprofile\n-1: -8 [0: 0] @ 0x10\n"));
	expect_failure("cprof-convert -o out.callgrind in", 1, "cannot hold negative values");
	expect_failure("cprof-convert -o out.speedscope.json in", 1, "cannot hold negative values");
}

Test(viewers, speedscope_output_fits_its_schema)
{
	if (run("cp \"$CPROF_BUILD\"/speedscope/file-format-schema.json schema").status)
		cr_skip_test("make check-speedscope fetches the schema");
	run_ok("for example in \"$CPROF_SOURCE\"/tests/fuzz/inputs/*/example*; do\n"
	       "  cprof-convert -o out.speedscope.json \"$example\"\n"
	       "  /usr/bin/python3 -m jsonschema -i out.speedscope.json schema\n"
	       "done");
}

Test(viewers, callgrind_has_the_exact_calls_of_counts_and_scopes)
{
#define CALLS                                                                     \
	"cprof-convert -o out.callgrind profile.cprof\n"                              \
	"callgrind_annotate --threshold=100 --auto=no --tree=calling out.callgrind |" \
	" sed -n 's/.* > .*:\\([^ ]* (.*x)\\).*/\\1/p' | LC_ALL=C sort"
	run_ok("cc" RT_FLAGS "-finstrument-functions -fsanitize-coverage=trace-pc " RT_SOURCES
	       "counted.c" RT_STATIC "; cprof-record --count -- ./a.out sites");
	expect_output(CALLS, "leaf (1,000x)\nleaf (1x)\nleaves (1x)\nmain (1x)\n");
	run_ok("cc" RT_FLAGS RT_SOURCES "scoped.c" RT_STATIC
	       "; cprof-record --scopes -- ./a.out shapes");
	expect_output(CALLS " | grep '^[cn]'", "catcher (1x)\nn0 (3x)\nn1 (2x)\n");
}
