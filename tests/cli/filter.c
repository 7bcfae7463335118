#include "support/shell.h"
#include "support/sketch.h"

static void make_shop(void)
{
	sketch_save("in.cprof",
	            sketch("samples/count\n"
	                   "main@app/main.c:5;parse@app/src/parser.c:120+peek@app/src/peek.h:3;strlen@/"
	                   "usr/include/string.h:9 1 comm=shop pid=10 thread=io tid=11 time=500000000\n"
	                   "main@app/main.c:5;parse@app/src/parser.c:130 2 comm=shop pid=10 "
	                   "thread=pool tid=12 time=1500000000\n"
	                   "main@app/main.c:6;parse@app/src/parser.c:190;parse@app/src/parser.c:131 4 "
	                   "comm=shop pid=10 thread=pool tid=13 time=2000000000\n"
	                   "main@app/main.c:7;secret@app/myparser.c:125 8 comm=helper pid=20 "
	                   "thread=helper tid=20 time=2500000000\n"));
}

/* The report, and the report of the filtered file, are both this. */
static void expect_stacks(const char *filters, const char *expected)
{
	cr_expect_str_eq(run_ok("cprof-report --collapsed --root none %s in.cprof", filters), expected,
	                 "%s", filters);
	cr_expect_str_eq(
	    run_ok("cprof-filter %s in.cprof | cprof-report --collapsed --root none -", filters),
	    expected, "%s", filters);
}

Test(filter, sections)
{
	make_shop();
	expect_stacks("--section parser.c", "parse 3\nparse;parse 4\n");
	expect_stacks("--section parser.c:120-130", "parse 3\n");
	expect_stacks("--section ./src/parser.c:131", "parse 4\n");
	expect_stacks("--section peek.h", "peek 1\n");
	expect_stacks("--section src/", "parse 2\nparse;parse 4\nparse;peek 1\n");
	expect_stacks("--section 'app/*.c'", "main 7\nmain;secret 8\n");
	expect_stacks("--section 'app/**/*.h' --section /usr/", "peek;strlen 1\n");
	expect_stacks("--hide-section parser.c", "main 6\nmain;peek;strlen 1\nmain;secret 8\n");
	expect_stacks("--focus-section peek.h:3 --focus-section main.c:7",
	              "main;parse;peek;strlen 1\nmain;secret 8\n");
	expect_stacks("--ignore-section src/", "main;secret 8\n");
	expect_stacks("--section src/ --hide-section '*.h' --focus-section main.c:5", "parse 3\n");
}

Test(filter, sections_follow_dots_in_paths)
{
	sketch_save("in.cprof", sketch("samples/count\n"
	                               "main@/p/build/../src/./main.c:5;made@/p/build/made.c:7 1\n"));
	expect_stacks("--hide-section build/", "main 1\n");
	expect_stacks("--section /p/src/main.c:5", "main 1\n");
	expect_stacks("--section ../../build/made.c", "made 1\n");
}

Test(filter, the_documentation_link_is_not_shared)
{
	struct cprof_profile *profile = sketch("samples/count\nmain 1\n");
	profile->doc_url = profile_add_text(profile, "https://intranet.example/");
	sketch_save("in.pb", profile);
	run_ok("grep -q intranet in.pb; cprof-filter --focus main -o out.pb in.pb; ! grep intranet "
	       "out.pb");
}

Test(filter, tasks_and_times)
{
	make_shop();
	expect_stacks("--process helper", "main;secret 8\n");
	expect_stacks("--process 10 --thread pool", "main;parse 2\nmain;parse;parse 4\n");
	expect_stacks("--thread 12 --thread 20", "main;parse 2\nmain;secret 8\n");
	expect_stacks("--time 1.5..2", "main;parse 2\n");
	expect_stacks("--time 2.1.. --time ..1", "main;parse;peek;strlen 1\nmain;secret 8\n");
	expect_stacks("--tagfocus tid=12:13 --tagignore tid=13", "main;parse 2\n");
	expect_stacks("--tagfocus thread:pool,comm:shop", "main;parse 2\nmain;parse;parse 4\n");
	expect_output("cprof-filter --thread pool in.cprof | cprof-report --collapsed --time 2.. -",
	              "shop;main;parse;parse 4\n");
	expect_failure("cprof-merge in.cprof | cprof-filter --time 1..2 -", 1, "no sample times");
}

Test(filter, system_frames)
{
	sketch_save("in.cprof",
	            sketch("samples/count\n"
	                   "_start;__libc_start_main@csu/libc-start.c:1;main@a.cc:1;std::sort@/usr/"
	                   "include/algo.h:2+less@a.cc:9;[kernel] 1\n"
	                   "runtime.main@/go/src/runtime/proc.go:1;main.run@/app/run.go:2;sort.Ints@/"
	                   "go/src/sort/sort.go:3 2\n"
	                   "runtime.gc@/go/src/runtime/mgc.go:1 4\n"));
	expect_stacks("--hide-system", "main.run 2\nmain;less 1\n");
	expect_output("echo 'main;rand@plt 1' | cprof-report --hide-system --collapsed -", "main 1\n");
}

Test(filter, recursion_folds_across_inlining)
{
	sketch_save("in.cprof",
	            sketch("samples/count\nmain+f@f.c:1;f@f.c:2+f@f.c:3;g;f@f.c:4;f@f.c:5 1\n"));
	expect_stacks("--fold-recursion", "main;f;g;f 1\n");
	expect_stacks("--fold-recursion --hide g --hide main", "f 1\n");
	expect_output("cprof-report --fold-recursion --collapsed --by line in.cprof",
	              "main;f.c:3;g;f.c:5 1\n");
}

Test(filter, execution_counts_leave_with_their_frame)
{
	sketch_save("in.cprof", sketch("entries/count wall/nanoseconds\nouter 1 10\nouter;inner 5 "
	                               "20\nouter;inner+leaf 7 40\n"));
	expect_stacks("--hide inner --value entries", "outer 1\nouter;leaf 7\n");
	expect_stacks("--hide inner --value wall", "outer 30\nouter;leaf 40\n");
	expect_stacks("--prune-from inner --value entries", "outer 1\nouter;inner 5\n");
}

Test(filter, time_is_conserved)
{
	for (uint64_t seed = 1; seed <= 5; seed++) {
		AUTO_BUFFER struct buffer text = {0};
		sketch_save("in.cprof", sketch(sketch_random(seed, 200, &text)));
		const char *total =
		    "cprof-report --collapsed %s in.cprof | awk '{ sum += $NF } END { print sum }'";
		const char *focused = run_ok(total, "--focus-section '*:1-20'");
		cr_expect(atol(focused) > 0);
		cr_expect_str_eq(run_ok(total, "--section '*:1-20'"), focused);
		cr_expect_eq(atol(focused) + atol(run_ok(total, "--ignore-section '*:1-20'")),
		             atol(run_ok(total, "--fold-recursion")));
	}
}

Test(filter, the_output_tells_nothing_of_the_rest)
{
	make_shop();
	expect_output("cprof-filter --section peek.h in.cprof | zstd -d | grep -aoE "
	              "'peek(.h)?|secret|helper|parse|main|pool'",
	              "peek\npeek.h\n");
}

Test(filter, a_section_of_a_recording_has_the_time_that_the_program_measured)
{
	const char *out =
	    run_ok("cc -O2 -g -o sections $PROGRAMS/sections.c; cprof-record ./sections > times\n"
	           "range=$(grep -n 'SECTION' $PROGRAMS/sections.c | cut -d: -f1 | paste -sd-)\n"
	           "cprof-report --collapsed --section sections.c:$range profile.cprof | awk '{ sum += "
	           "$NF } END { print sum }'");
	double measured = strtod(read_file("times").data, NULL);
	cr_expect_float_eq(strtod(out, NULL) / measured, 1, 0.05, "%s against %.0f", out, measured);
}

Test(filter, no_match_names_the_nearest)
{
	make_shop();
	expect_failure(
	    "cprof-filter --section praser.c in.cprof", 0,
	    "--section 'praser.c' matches nothing; nearest: app/myparser.c, app/src/parser.c");
	expect_failure("cprof-filter --section parser.c:140-150 in.cprof", 0,
	               "nearest: app/src/parser.c:131\n");
	expect_failure("cprof-filter --focus Secrte in.cprof", 0, "nearest: secret");
	expect_failure("cprof-filter --thread poool in.cprof", 0, "nearest: pool");
	expect_failure("cprof-filter --tagfocus comm=chop in.cprof", 0, "nearest: comm=shop");
	expect_failure("echo 'a;b 1' | cprof-filter --section a.c -", 0,
	               "no source files or lines; to get them, record a program built with -g");
}

Test(filter, bad_arguments_point_at_the_fault)
{
	expect_failure("cprof-filter --focus 'a(b' x", 2, "missing closing parenthesis\n  a(b\n     ^");
	expect_failure("cprof-filter --section a.c:9-3 x", 2,
	               "ends before it starts\n  a.c:9-3\n        ^");
	expect_failure("cprof-filter --section a.c:1-x x", 2, "\n  a.c:1-x\n        ^");
	expect_failure("cprof-filter --section a.c:0 x", 2, "a line number from 1");
	expect_failure("cprof-filter --section :3 x", 2, "the path is missing");
	expect_failure("cprof-filter --section 'a[.c' x", 2, "bad section");
	expect_failure("cprof-filter --time 3 x", 2, "FROM..TO");
	expect_failure("cprof-filter --time 3..x x", 2, "\n  3..x\n     ^");
	expect_failure("cprof-filter --time 3..2 x", 2, "does not end after it starts");
	expect_failure("cprof-filter --tagfocus 'k=[' x", 2, "bad pattern");
}
