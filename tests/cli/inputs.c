/* The rules for inputs and outputs that all tools share. */
#include "support/shell.h"

#define SMALL "printf 'main;a 1\\nmain;b 2\\n' > in.folded\n"
#define SMALL_TEXT "main;a 1\nmain;b 2\n"

Test(inputs, wrappers_are_recognised_by_content)
{
	run_ok(SMALL "cprof-convert -o in.cprof in.folded");
	static const char *const wrappers[] = {
	    "gzip < in.folded",
	    "zstd < in.folded",
	    "pzstd < in.folded",
	    "zstd < in.folded | gzip",
	    "gzip < in.cprof",
	    "zstd -d < in.cprof",
	    "cat in.cprof",
	    "iconv -t UTF-16 in.folded",
	    "printf '\\xfe\\xff'; iconv -t UTF-16BE in.folded",
	    "head -1 in.folded | gzip; tail -1 in.folded | gzip",
	    "head -c 3 in.folded; sleep 0.05; tail -c +4 in.folded",
	};
	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		cr_expect_str_eq(run_ok("{ %s; } | cprof-convert --to collapsed -", wrappers[i]),
		                 SMALL_TEXT, "%s", wrappers[i]);
}

Test(inputs, large_gzip_files_read_whole_or_streamed)
{
	run_ok("seq 400000 | sed 's/.*/main;a_function_with_a_long_name_number_& 1/' > big.folded\n"
	       "gzip -1 < big.folded > big.gz; cprof-convert -o big.pb.gz big.gz\n"
	       "cat big.pb.gz | cprof-convert --to collapsed - | cmp - <(LC_ALL=C sort big.folded)");
}

Test(inputs, bad_inputs_name_the_file_the_place_and_the_cause)
{
	run_ok(SMALL
	       "cprof-convert -o in.cprof in.folded; cprof-convert -o in.pb.gz in.folded; mkdir out");
	static const char *const rows[][2] = {
	    {": > bad", "bad: byte 0: the input is empty"},
	    {"echo hello > bad", "bad: byte 0: unknown format; cprof reads cprof, "},
	    {"head -c 30 in.cprof > bad", "bad: byte 30: the file is cut short"},
	    {"cat in.cprof in.cprof > bad", "joined with cat"},
	    {"head -c 30 in.pb.gz > bad", "bad: byte 30: the gzip data is cut short"},
	    {"{ cat in.pb.gz; echo more; } > bad", "stray bytes follow the gzip data"},
	    {"zcat in.pb.gz | head -c -1 | gzip > bad", "bad: once unpacked: byte "},
	    {"zstd < in.folded | head -c -2 > bad", "the zstd data is cut short"},
	    {"iconv -t UTF-16 in.folded | head -c -1 > bad", "UTF-16 text is cut short"},
	    {"printf 'a;b 1\\na;b 9223372036854775807\\n' > bad", "bad: line 2: overflow"},
	    {"echo 'a;b 99999999999999999999' > bad", "bad: line 1: overflow"},
	    {"rm bad", "bad: cannot open: No such file"},
	};
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		run_ok("%s", rows[i][0]);
		expect_failure("cprof-merge -o out/all.cprof in.cprof bad", 1, rows[i][1]);
		expect_output("ls -A out", "");
	}
}

Test(inputs, skipped_lines_make_one_warning)
{
	struct ran ran = run("printf '# made in 2024\\nstack count\\na;b 1\\n\\nno count\\n#c;d 2\\n' "
	                     "| cprof-convert --to collapsed -");
	cr_expect_str_eq(ran.out, "#c;d 2\na;b 1\n");
	cr_expect_str_eq(ran.err, "cprof-convert: warning: standard input: skipped 2 lines with no "
	                          "count, the first at line 2\n");
}

Test(inputs, folders_and_lists)
{
	run_ok(SMALL "mkdir -p d/sub d/.hidden; for f in a sub/b .c .hidden/d e.old; do cp in.folded "
	             "d/$f; done\n"
	             "mkfifo d/fifo; ln -s . d/loop; ln -s ../in.folded d/link");
	expect_output("cprof-merge -o d/all.folded d; cprof-merge -o d/all.folded d/; cat d/all.folded",
	              "main;a 3\nmain;b 6\n");
	expect_output("printf '\\xef\\xbb\\xbfin.folded\\r\\n\\r\\nd/sub' | cprof-merge --to collapsed "
	              "--files-from -",
	              "main;a 2\nmain;b 4\n");
	expect_output("cprof-merge --to collapsed d > d/all.folded; cat d/all.folded",
	              "main;a 3\nmain;b 6\n");
	expect_output(
	    "echo 'c 1' > 'c '; printf ' in.folded \\nc \\n' | cprof-report --collapsed --files-from -",
	    "c 1\n" SMALL_TEXT);
	expect_failure("mkdir empty; cprof-merge empty", 1, "empty: no files");
	expect_failure("cprof-merge --files-from missing", 1, "missing: cannot open");
	expect_failure("find d -print0 | cprof-merge --files-from -", 1, "line 1: a NUL byte");
}

Test(inputs, a_failed_write_leaves_the_old_file)
{
	run_ok("seq 20000 | sed 's/.*/f& 1/' > big.folded; mkdir out; echo old > out/x.cprof");
	expect_failure("ulimit -f 4; cprof-convert -o out/x.cprof big.folded", 1,
	               "out/x.cprof: cannot write: File too large");
	expect_output("ls -A out; cat out/x.cprof", "x.cprof\nold\n");
	expect_failure("cprof-convert -o /dev/full big.folded", 1, "No space left on device");
	expect_failure("cprof-convert -o missing/x.cprof big.folded", 1,
	               "missing/x.cprof: cannot create");
}

Test(inputs, outputs_keep_links_modes_and_what_the_shell_appends_to)
{
	run_ok(SMALL "cp in.folded real; chmod 640 real; ln -s real link.folded; cprof-merge -o "
	             "link.folded link.folded in.folded");
	expect_output("stat -c '%F %a' real; stat -c %F link.folded; cat real",
	              "regular file 640\nsymbolic link\nmain;a 2\nmain;b 4\n");
	expect_output(
	    "echo first > log; cprof-convert --to collapsed -o /dev/stdout in.folded >> log; cat log",
	    "first\n" SMALL_TEXT);
}

Test(inputs, a_closed_pipe_ends_a_tool_quietly)
{
	run_ok("seq 200000 | sed 's/.*/f& 1/' > big.folded");
	cr_expect_str_empty(run("cprof-convert --to collapsed big.folded | true").err);
	cr_expect_str_empty(run("trap '' PIPE; cprof-convert --to collapsed big.folded | true").err);
}

Test(inputs, a_terminal_gets_neither_binary_nor_escape_sequences)
{
	run_ok("printf 'main;\\033[31mred 1\\n' > in.folded");
	struct ran ran = run("script -qec 'cprof-convert in.folded' /dev/null");
	cr_expect_eq(ran.status, 2);
	expect_contains(ran.out, "does not go to a terminal");
	expect_output("script -qec 'cprof-convert --to collapsed in.folded' /dev/null",
	              "main;\\x1b[31mred 1\r\n");
	expect_failure("cprof-convert $'\\033[31m'", 1, "\\x1b[31m: cannot open");
}

Test(inputs, bad_usage_exits_2)
{
	expect_failure("cprof-merge", 2, "no input");
	expect_failure("cprof-merge --nonsense x", 2, "--nonsense");
	expect_failure("cprof-merge -j 0 x", 2, "--jobs: '0' is not a whole number of at least 1");
	expect_failure("cprof-merge - -", 2, "only once");
	expect_failure("cprof-convert --from elf x", 2,
	               "'elf' is not a format that cprof reads: cprof, ");
	expect_failure("cprof-convert --to perf-script x", 2, "not a format that cprof writes");
	expect_failure("cprof-convert -o x.txt x", 2, "no format has this extension");
	expect_failure("cprof-convert --value-type cpu x", 2, "NAME/UNIT");
}

Test(inputs, convert_says_what_is_lost)
{
	expect_contains(
	    run("cprof-convert -o x.folded $CPROF_SOURCE/tests/cases/pprof-label-with-value-zero/in.pb")
	        .err,
	    "collapsed cannot hold: labels\n");
	cr_expect_str_empty(
	    run("cprof-convert -o y.folded x.folded; cprof-convert -o y.pb.gz x.folded").err);
}

Test(inputs, collapsed_stacks_lose_nothing_on_the_way_through)
{
	expect_output(
	    "printf ';a 1\\na;;b;c 2\\n' | cprof-convert - | cprof-convert --to collapsed - 2>&1",
	    ";a 1\na;;b;c 2\n");
}
