/* What must hold for every view. */
#include "support/shell.h"
#include "support/sketch.h"

#include <stdio.h>

#define TABLES                                                                           \
	"--top --histogram --collapsed --tree '--tree --inverted' --callers=. --call-sites " \
	"--source=. --timeline --info"

Test(report_limits, a_stack_of_100000_frames_works_in_linear_space)
{
	enum { DEPTH = 100000 };
	AUTO_BUFFER struct buffer text = {0};
	buffer_puts(&text, "samples/count\n");
	for (int i = 0; i < DEPTH; i++)
		buffer_printf(&text, "f%d;", i % 1000);
	buffer_puts(&text, "leaf 3 time=0\n");
	sketch_save("in.cprof", sketch(buffer_text(&text)));
	run_ok("for view in " TABLES
	       " --flamegraph '--tree --format json' '--tree --base in.cprof'; do\n"
	       "  test $(cprof-report $view in.cprof | wc -c) -lt 25000000\n"
	       "done");
	expect_output("cprof-report --tree in.cprof | tail -n 1 | xargs",
	              "100.00% 3 100.00% [100000] leaf\n");
}

Test(report_limits, an_empty_profile_or_stack_gives_valid_output)
{
	sketch_save("none.cprof", sketch("cpu/nanoseconds\n"));
	sketch_save("bare.cprof", sketch("cpu/nanoseconds\n- 5 time=0\n"));
	run_ok("for inputs in none.cprof bare.cprof '--base none.cprof --normalize bare.cprof'; do\n"
	       "  for view in " TABLES "; do\n"
	       "    cprof-report $view $inputs\n"
	       "    cprof-report $view --format json $inputs >> all.json\n"
	       "  done\n"
	       "  cprof-report --flamegraph $inputs | xmllint --noout -\n"
	       "done");
	expect_output("jq -s length all.json", "30\n");
	expect_output("cprof-report --histogram none.cprof", "cpu is empty.\n");
	expect_contains(run_ok("cprof-report --tree bare.cprof"),
	                "100.00%    5ns  100.00%  [no stack]");
}

Test(report_limits, names_stay_text)
{
	sketch_save("in.cprof",
	            sketch("v\33[1m/\33u\n"
	                   "\33[31m\"<a>\t\\\xff&@\33\t.c:1;]]>\x01 1 comm=\33c tid=1 time=0\n"));
	run_ok(
	    "for view in " TABLES "; do\n"
	    "  [ \"$view\" = --collapsed ] || cprof-report $view in.cprof >> all.txt 2>&1\n"
	    "  cprof-report $view --format json in.cprof | tee -a all.txt | jq -e .view\n"
	    "  cprof-report $view --format tsv in.cprof | tee -a all.txt > out.tsv\n"
	    "  test $(awk -F '\\t' '{ print NF }' out.tsv | sort -u | wc -l) = 1\n"
	    "done\n"
	    "cprof-report --flamegraph --title '<&\33' in.cprof | tee -a all.txt | xmllint --noout -");
	expect_output("LC_ALL=C tr -cd '\\001\\033\\377' < all.txt | wc -c", "0\n");
}

/* Runs a command on a terminal of this width. */
static const char *on_terminal(int columns, const char *command)
{
	return run_ok("TERM=xterm script -qec 'stty cols %d; %s' /dev/null < /dev/null | tr -d '\\r'",
	              columns, command);
}

Test(report_limits, one_slow_input_gets_a_progress_line)
{
	run_ok("echo 'until grep -q working seen; do sleep 0.1; done; echo a 1' > slow\n"
	       "script -qfec 'timeout 30 sh slow | cprof-report --collapsed -' seen < /dev/null");
	expect_contains(run_ok("cat seen"), " s, 0 inputs read\r\33[Ka 1");
}

static void save_long_names(void)
{
	sketch_save(
	    "in.cprof",
	    sketch("samples/count cpu/milliseconds\n"
	           "main@a.c:1;a_namespace::with_a_class::and_a_rather_long_name_for_its_method"
	           "@/home/someone/projects/server/source/folder/method.cc:7:5 12 120 time=0\n"));
}

Test(report_limits, tables_fit_a_terminal)
{
	static const char *const views[] = {"--top",       "--histogram",  "--tree",
	                                    "--callers=.", "--call-sites", "--source=.",
	                                    "--timeline",  "--info",       "--tree --base in.cprof"};
	save_long_names();
	for (int columns = 55; columns <= 115; columns += 30) {
		for (size_t i = 0; i < COUNT_OF(views); i++) {
			char command[100];
			snprintf(command, sizeof(command), "NO_COLOR=1 cprof-report %s in.cprof 2>/dev/null",
			         views[i]);
			const char *text = on_terminal(columns, command);
			for (struct span line, rest = span_of(text); span_split(&rest, '\n', &line);)
				cr_expect_leq(line.size, (size_t)columns, "%s at %d:\n%s", views[i], columns, text);
		}
	}
}

Test(report_limits, only_a_terminal_gets_colour_and_cut_names)
{
	save_long_names();
	const char *text = on_terminal(80, "unset NO_COLOR; cprof-report in.cprof");
	expect_contains(text, "\33[31m120.00ms\33[0m");
	expect_contains(text, "...");
	text = on_terminal(80, "cprof-report in.cprof | cat");
	expect_contains(text, "a_namespace::with_a_class::and_a_rather_long_name_for_its_method");
	cr_expect_null(strchr(text, '\33'));
}

Test(report_limits, a_failed_write_is_an_error_and_a_closed_pipe_is_not)
{
	run_ok("seq 50000 | sed 's/.*/f& &/' > in.folded");
	expect_failure("cprof-report in.folded > /dev/full", 1, "No space left");
	cr_expect_str_empty(run("cprof-report --tree --threshold 0 in.folded | head -n 1").err);
}
