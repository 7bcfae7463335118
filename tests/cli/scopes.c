#include "support/runtime.h"

#define BUILD "cc -O2 -Wall -Wextra -Werror" RT_FLAGS RT_SOURCES "scoped.c -o scoped" RT_STATIC
#define RECORD BUILD "; cprof-record --scopes -- ./scoped "
#define ENTRIES "cprof-report --collapsed --value entries profile.cprof --root "

Test(scopes, nesting_recursion_names_and_jumps_give_the_right_tree)
{
	struct ran ran = run(RECORD "shapes");
	cr_expect_str_eq(ran.out, "2 2 2 2 2 1 2\n");
	expect_contains(ran.err, "unmatched cprof_scope_end");
	expect_output(ENTRIES "none",
	              "outer 1\nouter;catcher 1\nouter;catcher;jumped 1\nouter;last 1\n"
	              "outer;n0 3\nouter;n1 2\nouter;recurse 1\nouter;recurse;recurse 1\n"
	              "outer;recurse;recurse;recurse 1\n");
	expect_output("line=$(grep -n 'scope_begin(name)' " RT_SOURCES
	              "scoped.c | sed -n '1s/:.*//p');" ENTRIES "none --section scoped.c:$line",
	              "n0 3\nn1 2\n");
}

Test(scopes, depth_is_known_when_nothing_is_timed)
{
	expect_output(BUILD "; ./scoped shapes; ls", "2 2 2 2 2 1 2\nscoped\n");
}

Test(scopes, self_time_leaves_out_inner_scopes_and_pauses)
{
	char *rest;
	long long least = strtoll(run_ok(RECORD "clocked"), &rest, 10), most = strtoll(rest, NULL, 10);
	long long self = self_value("outer", "");
	cr_expect(least <= self && self <= most, "%lld is not in %lld..%lld", self, least, most);
}

Test(scopes, one_left_open_lasts_until_the_exit_or_the_kill)
{
	long long least = strtoll(run_ok(RECORD "exited"), NULL, 10);
	cr_expect_geq(self_value("open", ""), least);
	least = strtoll(run("cprof-record --scopes -- ./scoped killed").out, NULL, 10);
	cr_expect_geq(self_value("open", ""), least);
}

Test(scopes, one_left_open_does_not_outlast_its_process)
{
	const char *out = run_ok(BUILD "; cprof-record --scopes -- bash -c "
	                               "'a=$(date +%%s%%N); ./scoped killed >/dev/null; "
	                               "sleep 0.5; echo $(($(date +%%s%%N) - a)); sleep 0.5'");
	cr_expect_lt(self_value("open", ""), strtoll(out, NULL, 10));
}

Test(scopes, each_thread_has_its_own_tree)
{
	run_ok(RECORD "threads");
	expect_output(ENTRIES "label:thread",
	              "left;worker 500\nleft;worker;recurse 500\nright;worker 500\n"
	              "right;worker;recurse 500\nscoped;main 1\n");
	expect_output("cprof-report --format tsv --by label:tid --limit 0 profile.cprof | wc -l",
	              "1002\n");
}

Test(scopes, a_forked_child_goes_on_inside_its_parents_scopes)
{
	run_ok(RECORD "forked");
	expect_output(ENTRIES "none", "parent 1\nparent;recurse 1\n");
	expect_output("cprof-report --format tsv --by process profile.cprof | wc -l", "3\n");
}

Test(scopes, signal_handlers_lose_no_entry)
{
	const char *out = run_ok(RECORD "signals");
	expect_self("recurse", "--value entries", strtoll(out, NULL, 10));
}

Test(scopes, deep_recursion_keeps_its_count)
{
	run_ok(RECORD "deep");
	expect_self("recurse", "--value entries", 20000);
}

Test(scopes, what_finds_the_memory_full_is_reported_and_still_in_the_total)
{
	expect_failure(BUILD "; cprof-record --scopes --memory 1 -- ./scoped names", 0,
	               "raise --memory");
	cr_expect_gt(self_value("[lost]", "--value entries"), 0);
	expect_output(ENTRIES "none | awk '{ sum += $NF } END { print sum }'", "50000\n");
}

Test(scopes, exceptions_close_them)
{
	run_ok("c++ -O2 -std=c++11 -Wall -Wextra -pedantic -Werror" RT_FLAGS RT_SOURCES
	       "thrown.cc" RT_SHARED "; cprof-record --scopes -- ./a.out");
	expect_output(ENTRIES "none", "caught 25\nmain 100\nmain;check 100\n");
}

Test(scopes, disabled_they_need_no_library)
{
	expect_output("for file in scoped.c control.c thrown.cc; do "
	              "cc -O0 -Wall -Wextra -Werror -DCPROF_DISABLE -c -o out.o" RT_FLAGS RT_SOURCES
	              "$file;"
	              "nm -u out.o | awk /cprof/; done",
	              "");
}
