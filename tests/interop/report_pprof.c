#include "support/shell.h"
#include "support/sketch.h"

enum { SAMPLES = 500 };

static void save_pair(void)
{
	AUTO_BUFFER struct buffer text = {0};
	sketch_save("old.pb.gz", sketch(sketch_random(1, SAMPLES, &text)));
	sketch_save("new.pb.gz", sketch(sketch_random(2, SAMPLES * 3 / 4, &text)));
}

/* Both become sorted lines of self, total and name. */
static void expect_same_rows(const char *pprof_flags, const char *cprof_flags)
{
	const char *theirs = run_ok(
	    "go tool pprof -top -symbolize=none -nodefraction=0 -nodecount=0 -unit=ns %s new.pb.gz |"
	    "sed '1,/flat%%/d' | awk '$1 + 0 || $4 + 0 { print $1 + 0, $4 + 0, $6 }' | sort",
	    pprof_flags);
	const char *ours = run_ok("cprof-report --format tsv %s new.pb.gz |"
	                          "awk 'NR > 1 { print $1, $2, $3 }' | sort",
	                          cprof_flags);
	cr_expect_str_not_empty(ours);
	cr_expect_str_eq(ours, theirs, "%s:\n%s\npprof:\n%s", cprof_flags, ours, theirs);
}

Test(report_pprof, rows_are_equal)
{
	save_pair();
	expect_same_rows("", "");
	expect_same_rows("-focus=f3 -hide=f1", "--focus f3 --hide f1");
}

Test(report_pprof, changes_are_equal)
{
	save_pair();
	expect_same_rows("-diff_base=old.pb.gz", "--base old.pb.gz");
	expect_same_rows("-diff_base=old.pb.gz -normalize", "--base old.pb.gz --normalize");
	expect_same_rows("-base=old.pb.gz -normalize -ignore=f2",
	                 "--base old.pb.gz --normalize --ignore f2");
}

Test(report_pprof, a_saved_difference_keeps_the_total_of_its_base)
{
	save_pair();
	run_ok("go tool pprof -proto -symbolize=none -diff_base=old.pb.gz new.pb.gz > diff.pb.gz");
	const char *saved = run_ok("cprof-report --format tsv diff.pb.gz | cut -f1-3,5,6");
	expect_output("cprof-report --format tsv --base old.pb.gz new.pb.gz | cut -f1-3,5,6", saved);
}
