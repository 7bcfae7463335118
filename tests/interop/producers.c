/* Files from the real perf, Node.js and gperftools. */
#include "support/shell.h"

#define BUILD_PROGRAM "cc -O0 -g -o busy \"$PROGRAMS\"/busy_heap.c -Wl,--no-as-needed "
#define SUM " | awk '{ sum += $NF } END { printf \"%%.0f\\n\", sum }'"
/* The sum of a column of the samples, as pprof reads them. */
#define PPROF_SUM(column, file)                                                              \
	"go tool pprof -symbolize=none -raw " file " | awk -F '[ :]+' '/^Locations/ { end = 1 }" \
	" !end && /^ *[0-9]+ +[0-9]/ { sub(/^ +/, \"\"); sum += $" #column                       \
	" } END { printf \"%%.0f\\n\", sum }'"

Test(producers, every_field_layout_of_perf_script_gives_the_same_stacks)
{
	if (run("perf record -q -N -e cpu-clock -o try.data true").status)
		cr_skip_test("perf events are refused");
	run_ok(BUILD_PROGRAM
	       "\n"
	       "for chains in '-g --user-callchains' --sample-cpu; do\n"
	       "  perf record -q -N -e cpu-clock:u -c 1000000 -d $chains ./busy\n"
	       "  perf script >text\n"
	       "  cprof-report --collapsed --root none text >expected\n"
	       "  grep -q 'work [0-9]*000000$' expected\n"
	       "  test $(awk '{ sum += $NF } END { print sum / 1000000 }' expected) = "
	       "$(grep -c cpu-clock text)\n"
	       "  for fields in +pid,+misc +addr +insn,+insnlen -time -comm,-tid -event,-symoff "
	       "period,ip,sym,dso comm,period,event,ip,sym,dso; do\n"
	       "    perf script -F $fields | cprof-report --collapsed --root none - 2>&1 | "
	       "diff - expected\n"
	       "  done\n"
	       "done");
}

Test(producers, node)
{
	write_file("spin.js", SPAN("function spin() { for (let i = 0; i < 1e6; i++) Math.sin(i); }\n"
	                           "const start = process.cpuUsage();\n"
	                           "while (process.cpuUsage(start).user < 200000) spin();\n"));
	run_ok("node --cpu-prof --cpu-prof-name=out.cpuprofile spin.js");
	cr_expect_str_eq(
	    run_ok("cprof-report --collapsed --value samples out.cpuprofile" SUM),
	    run_ok("node -p 'JSON.parse(fs.readFileSync(\"out.cpuprofile\")).samples.length'"));
	expect_contains(run_ok("cprof-report --collapsed --section \"$PWD/spin.js\" out.cpuprofile"),
	                "(anonymous);spin ");
}

Test(producers, gperftools_cpu)
{
	run_ok(BUILD_PROGRAM "-lprofiler; CPUPROFILE=cpu CPUPROFILE_FREQUENCY=250 ./busy");
	expect_contains(run_ok("cprof-report --collapsed cpu"), "main;work;mix ");
	cr_expect_str_eq(run_ok("cprof-report --collapsed cpu" SUM), run_ok(PPROF_SUM(2, "cpu")));
}

Test(producers, gperftools_heap)
{
	run_ok(BUILD_PROGRAM "-ltcmalloc; HEAPPROFILE=out ./busy");
	expect_contains(run_ok("cprof-report --collapsed out.0001.heap"), "main;keep 10000\n");
}
