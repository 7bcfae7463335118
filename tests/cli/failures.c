/* Each allocation and each write fails in turn. The tool then either gives the usual output, or
 * exits 1 with a message and leaves the old one. */
#include "support/shell.h"
#include "support/sketch.h"

#define CASES "$CPROF_SOURCE/tests/cases/"

static void fail_in_turn(const char *what, const char *command)
{
	skip_if_instrumented();
	AUTO_BUFFER struct buffer text = {0};
	sketch_save("a.cprof", sketch(sketch_random(1, 20, &text)));
	text.len = 0;
	sketch_save("b.pb.gz", sketch(sketch_random(2, 20, &text)));
	run_ok("[ -e fail.so ] || cc -shared -fPIC -o fail.so $PROGRAMS/fail_calls.c; mkdir -p out\n"
	       "set -- %s -j 1 -o out/result; \"$@\" 2> err; mv out/result usual\n"
	       "for ((n = 1; ; n++)); do\n"
	       "  echo old > out/result; status=0; FAIL_%s=$n LD_PRELOAD=./fail.so \"$@\" 2> err || "
	       "status=$?\n"
	       "  [ -e failed ] || break; rm failed; files=(out/.[c]* out/*); read -r first < "
	       "out/result || true\n"
	       "  if [ $status = 0 ]; then cmp usual out/result; else [[ $status = 1 && -s err && "
	       "$first = old && ! -e $files ]]; fi ||\n"
	       "    { echo \"call $n: status $status: $(cat err)\" >&2; exit 1; }\n"
	       "done; [ $n -gt 1 ]",
	       command, what);
}

Test(failures, allocations_in_merging_and_filtering)
{
	fail_in_turn("ALLOCATION", "cprof-merge --drop-labels tid --weighted 0.5,a.cprof b.pb.gz");
	fail_in_turn("ALLOCATION",
	             "cprof-merge --to pprof --value-type space/bytes " CASES
	             "pprof-drop-frames/in.pb " CASES "collapsed-fractional-counts/in.folded");
	fail_in_turn("ALLOCATION", "cprof-filter --section '*:1-20' --hide-system --ignore nothing "
	                           "--tagignore a=b --fold-recursion --to collapsed a.cprof");
}

Test(failures, allocations_in_other_formats)
{
	fail_in_turn("ALLOCATION", "cprof-convert --to speedscope " CASES "perf-srcline-lines/in.txt");
	fail_in_turn("ALLOCATION", "cprof-convert --to callgrind " CASES
	                           "json-truffle-sampler-and-tracer/sampler.json");
	fail_in_turn("ALLOCATION", "cprof-convert " CASES "json-speedscope-evented/in.speedscope.json");
	fail_in_turn("ALLOCATION",
	             "cprof-convert " CASES "json-cpuprofile-negative-time-delta/in.cpuprofile");
}

Test(failures, allocations_in_reports)
{
	static const char *const commands[] = {
	    "cprof-report a.cprof --base b.pb.gz",
	    "cprof-report a.cprof --tree --format json",
	    "cprof-report a.cprof --callers .",
	    "cprof-report a.cprof --flamegraph",
	    "cprof-report a.cprof --histogram",
	    "cprof-report a.cprof --info",
	    "cprof-report a.cprof --source . --source-dir .",
	    "cprof-report a.cprof --call-sites",
	    "cprof-report a.cprof --collapsed --format tsv",
	};
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fail_in_turn("ALLOCATION", commands[i]);
}

Test(failures, writes)
{
	run_ok("seq 30000 | sed 's/.*/main;f& &/' > big.folded");
	fail_in_turn("WRITE", "cprof-convert big.folded");
	fail_in_turn("WRITE", "cprof-report --format tsv big.folded");
}

Test(failures, allocations_in_symbolizing)
{
	run_ok("g++ -O2 -g -gz -shared -fPIC -xc++ -o a.so - <<<'static int g(int x) { return x * x; } "
	       "int f(int x) { return g(x); }'\n"
	       "printf 'heap profile: 1: 8 [1: 8] @ heapprofile\\n1: 8 [1: 8] @ 0x1%%07x\\n"
	       "MAPPED_LIBRARIES:\\n10000000-10100000 r-xp 00000000 00:00 0 %%s\\n' "
	       "$((0x$(nm a.so | sed -n 's/ T _Z1fi//p') + 1)) $PWD/a.so >a.heap");
	expect_output("cprof-report --collapsed a.heap", "f;g 8\n");
	fail_in_turn("ALLOCATION", "cprof-report --collapsed --by line a.heap");
}
