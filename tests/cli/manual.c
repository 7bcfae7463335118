/* The manual's commands work, and its links and options exist. */
#include "support/shell.h"

Test(manual, the_tutorial_finds_the_line_and_trips_the_gate)
{
	struct ran ran = run("ln -s $CPROF_SOURCE/examples .; . <(sed -n 's/^\\$ //p' "
	                     "$CPROF_SOURCE/docs/tutorial.md); xmllint --noout slow.svg");
	cr_assert_eq(ran.status, 0, "%s", ran.err);
	expect_contains(ran.out, "for (size_t i = 0; i < strlen(letters); i++)");
	expect_contains(ran.out, "words.c:13");
	expect_contains(ran.out, "exit 3\n");
	expect_contains(ran.err, "lower_case");
}

Test(manual, links_lead_to_files)
{
	expect_output("cd $CPROF_SOURCE; for page in *.md docs/*.md formats/*.md; do\n"
	              "  for link in $(grep -oP '\\]\\(\\K[^)#:]+(?=[)#])' $page); do [ -e $(dirname "
	              "$page)/$link ] || echo $page: $link; done\n"
	              "done",
	              "");
}

Test(manual, commands_use_options_that_exist)
{
	expect_output(
	    "for tool in cprof-{record,merge,filter,convert,report}; do\n"
	    "  grep -ohP \"$tool\\K( (?!-- )[^ |>\\`]+)+\" $CPROF_SOURCE/{README.md,docs/*.md} | grep "
	    "-oP ' \\K--[a-z-]+' | sort -u > used\n"
	    "  $tool --help | grep -oP '^  (-., |    )\\K--[a-z-]+' | sort | comm -23 used -\n"
	    "done",
	    "");
}
