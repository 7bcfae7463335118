#include "support/shell.h"

#define CASES "$CPROF_SOURCE/tests/cases/"

Test(merge, output_does_not_depend_on_the_threads)
{
	run_ok("mkdir d; for i in {1..60}; do seq $i $((i %% 9 + 2)) 9000 | sed 's/.*/main;g&;f& &/' > "
	       "d/$i; done\n"
	       "for to in cprof pprof collapsed; do for j in 1 2 7; do cprof-merge -j $j --to $to d > "
	       "$j; done; cmp 1 2; cmp 1 7; done");
}

Test(merge, weights)
{
	run_ok("echo 'a 3' > a; echo 'b 4' > b");
	expect_output("cprof-merge --to collapsed --weighted 3,a b --weighted 0.5,a", "a 10.5\nb 4\n");
	expect_output("cprof-merge --to collapsed --weighted 0.25,b --value-type cpu/ms", "b 1\n");
	expect_failure("cprof-merge --weighted 0,a", 2, "the weight '0' is not a positive number");
	expect_failure("cprof-merge --weighted a", 2, "W,FILE");
	expect_failure("echo 'a 9000000000000000000' > c; cprof-merge --weighted 2,c", 1,
	               "c: overflow");
	expect_failure("cprof-merge c c", 1, "c: overflow");
}

Test(merge, skip_bad_takes_nothing_from_a_bad_input)
{
	struct ran ran = run("echo 'a 3' > a; seq 9999 | sed 's/.*/f& 1/' | gzip | head -c -3 > cut\n"
	                     "cprof-merge --skip-bad --to collapsed cut a missing");
	cr_expect_eq(ran.status, 0);
	cr_expect_str_eq(ran.out, "a 3\n");
	expect_contains(ran.err, "skipped: cut: byte ");
	expect_contains(ran.err, "skipped: missing: cannot open");
	expect_output("echo 'b 1' | cprof-convert --value-type cpu/ns -o cpu.pb -\n"
	              "cprof-merge --skip-bad --value samples --to collapsed cpu.pb a",
	              "a 3\n");
	expect_failure("cprof-merge --skip-bad cut", 1, "no input could be read");
}

Test(merge, a_lost_default_names_both_files_in_any_order)
{
	run_ok("cp " CASES "merge-would-lose-the-default-value/{ms.pb,bare.folded} .");
	expect_failure("cprof-merge bare.folded ms.pb", 1,
	               "cannot merge ms.pb with bare.folded: the value 'cpu'");
	expect_failure("cprof-merge ms.pb bare.folded", 1,
	               "cannot merge ms.pb with bare.folded: the value 'cpu'");
	run_ok("cprof-convert --value samples -o counts.pb ms.pb");
	expect_failure("cprof-merge counts.pb bare.folded ms.pb", 1,
	               "cannot merge ms.pb with bare.folded");
	expect_failure("cprof-merge --value cpu ms.pb bare.folded", 1,
	               "bare.folded: no value named 'cpu'; the profile has samples");
	expect_failure("cprof-merge --value-type cpu/bytes ms.pb bare.folded", 1, "kind of unit");
}

Test(merge, values_are_reconciled_between_batches)
{
	run_ok("cp " CASES "merge-would-lose-the-default-value/{ms.pb,bare.folded} .; cprof-convert "
	       "--value samples -o counts.pb ms.pb\n"
	       "head -1000 <(yes counts.pb) > many");
	expect_output("cprof-merge --to collapsed --files-from many bare.folded --files-from many",
	              "main;paint 2000\nmain;parse 4005\n");
	expect_failure("cprof-merge counts.pb bare.folded --files-from many ms.pb", 1,
	               "cannot merge ms.pb with bare.folded");
	expect_failure("cprof-merge counts.pb ms.pb --files-from many bare.folded", 1,
	               "cannot merge ms.pb with bare.folded");
}

Test(merge, each_input_has_its_own_drop_frames)
{
	run_ok("cp " CASES "pprof-drop-frames/in.pb .; echo 'main;alloc_small 7' > other");
	const char *expected = "main;alloc_pool;carve 20\nmain;alloc_small 7\nmain;load "
	                       "101\nmain;realloc_table 300\nmain;save 4000\n";
	expect_output("cprof-merge --value-type space/bytes in.pb other | cprof-report --collapsed -",
	              expected);
	expect_output("cprof-merge --value-type space/bytes other in.pb | cprof-report --collapsed -",
	              expected);
}

Test(merge, labels_are_dropped)
{
	run_ok("cp " CASES "pprof-label-with-value-zero/in.pb .");
	expect_output(
	    "cprof-merge --drop-labels shard in.pb | cprof-report --collapsed --root label:pad -",
	    "0 bytes;main;serve 8\n64 bytes;main;serve 16\n[none];main;serve 7\n");
	expect_output(
	    "cprof-merge --drop-labels shard,pad in.pb | zstd -d | grep -ac 'shard\\|pad' || true",
	    "0\n");
}

Test(merge, detail_is_aggregated)
{
	run_ok("cp " CASES "render-collapsed-semicolons-and-labels/in.pb .");
	const char *lines = "cprof-merge --aggregate %s in.pb | cprof-report --by line --format tsv - "
	                    "| cut -f1,3 | grep Cart";
	cr_expect_str_eq(run_ok(lines, "lines"), "5\tCart.java:10\n4\tCart.java:12\n");
	cr_expect_str_eq(run_ok(lines, "functions"), "9\tCart.java:0\n");
}

Test(merge, samples_that_cancel_leave_nothing)
{
	expect_output("printf 'a;gone 3\\na;stays 1\\n' > a; echo 'a;gone -3' > b; cprof-merge a b | "
	              "zstd -d | grep -ao 'gone\\|stays'",
	              "stays\n");
}
