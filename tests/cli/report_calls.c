#include "support/shell.h"
#include "support/sketch.h"

static void save_walk(void)
{
	sketch_save("in.cprof",
	            sketch("samples/count cpu/milliseconds\n"
	                   "main@m.c:5 1 10 tid=1\n"
	                   "main@m.c:6;walk@w.c:4;walk@w.c:4;walk@w.c:5;hash@h.c:2 6 60 tid=1\n"
	                   "main@m.c:7;hash@h.c:2 3 30 tid=2\n"));
}

static void save_counts(void)
{
	sketch_save("in.cprof", sketch("entries/count\n"
	                               "main@f.c:12;fib@f.c:0:2:7 1\n"
	                               "fib@f.c:5;fib@f.c:0:2:7 88\n"
	                               "fib@f.c:6;fib@f.c:0:2:7 87\n"));
}

Test(report_calls, tree_has_shares_of_the_parent_and_self_rows)
{
	save_walk();
	expect_output("cprof-report --tree in.cprof | tail -n +3",
	              "parent%     total   total%  count  name\n"
	              "100.00%  100.00ms  100.00%     10  main\n"
	              " 10.00%   10.00ms   10.00%      1    self\n"
	              " 60.00%   60.00ms   60.00%      6    walk\n"
	              "100.00%   60.00ms   60.00%      6      walk\n"
	              "100.00%   60.00ms   60.00%      6        walk\n"
	              "100.00%   60.00ms   60.00%      6          hash\n"
	              " 30.00%   30.00ms   30.00%      3    hash\n");
}

Test(report_calls, inverted_tree_starts_at_leaves_under_an_added_root)
{
	save_walk();
	expect_output(
	    "cprof-report --tree --inverted --format tsv --limit 3 in.cprof | cut -f2,3,5 | xargs",
	    "total name depth 90 hash 0 60 walk 1 60 walk 2\n");
	expect_output("cprof-report --tree --inverted --root thread --format json in.cprof |"
	              "jq -c '[.rows[] | select(.depth < 2) | .name]'",
	              "[\"1\",\"hash\",\"main\",\"2\",\"hash\"]\n");
}

Test(report_calls, small_branches_are_summed_in_text)
{
	run_ok("{ echo 'main;big 990'; seq 5 | sed 's/.*/main;f&;g 2/'; } > in.folded");
	expect_output("cprof-report --tree in.folded | tail -n 2 | xargs",
	              "99.00% 990 99.00% big 1.00% 10 1.00% [5 small branches]\n");
	expect_output("cprof-report --tree --threshold 0.2 in.folded | grep -c ' g$'", "5\n");
	expect_output("cprof-report --tree --format tsv in.folded | wc -l", "13\n");
	expect_output(
	    "cprof-report --tree --format tsv --threshold 1% in.folded | tail -n 1 | cut -f2,6",
	    "10\tsmall\n");
}

Test(report_calls, scopes_show_their_own_entries)
{
	sketch_save("in.cprof", sketch("entries/count wall/milliseconds\n"
	                               "frame 10 100\nframe;draw 500 899\nframe;draw;tick 7000 1\n"));
	expect_output("cprof-report --tree in.cprof | tail -n +3",
	              "parent%     total   total%  count  name\n"
	              "100.00%     1.00s  100.00%     10  frame\n"
	              " 10.00%  100.00ms   10.00%           self\n"
	              " 90.00%  900.00ms   90.00%    500    draw\n"
	              " 99.89%  899.00ms   89.90%             self\n"
	              "  0.11%    1.00ms    0.10%   7000      tick\n");
	expect_output("cprof-report --format tsv in.cprof | cut -f1-4 | tail -n +2 | xargs",
	              "899 900 draw 500 100 1000 frame 10 1 1 tick 7000\n");
}

Test(report_calls, a_sample_counts_once_for_a_call)
{
	save_walk();
	expect_output("cprof-report --callers walk --format tsv in.cprof | cut -f1-3,5",
	              "self\ttotal\tname\trelation\n"
	              "0\t60\twalk\tmatch\n"
	              "\t60\tmain\tcaller\n"
	              "\t60\twalk\tcaller\n"
	              "\t60\thash\tcallee\n"
	              "\t60\twalk\tcallee\n");
	expect_output("cprof-report --callers 'main|hash' --limit 2 in.cprof | tail -n 3",
	              "90.00ms   90.00ms   90.00%      9                  hash\n"
	              "          60.00ms   60.00%      6  66.67%  caller    walk\n"
	              "          30.00ms   30.00%      3  33.33%  caller    main\n");
	expect_contains(run("cprof-report --callers nothing in.cprof").err, "matches no name");
}

Test(report_calls, counts_have_callers_and_call_sites_but_no_totals)
{
	save_counts();
	expect_output("cprof-report --callers fib in.cprof | tail -n +3",
	              "count   share          name\n"
	              "  176                  fib\n"
	              "  175  99.43%  caller    fib\n"
	              "    1   0.57%  caller    main\n"
	              "  175          callee    fib\n");
	expect_output("cprof-report --call-sites --format tsv in.cprof | cut -f1-3,5,6",
	              "value\tcaller\tcallee\tfile\tline\n"
	              "88\tfib\tfib\tf.c\t5\n87\tfib\tfib\tf.c\t6\n1\tmain\tfib\tf.c\t12\n");
	expect_output("cprof-report --tree in.cprof | tail -n +3",
	              "count  name\n       fib\n  175    fib\n       main\n    1    fib\n");
}
