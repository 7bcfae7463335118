#include "support/shell.h"

#define FRAMES "\t    1155 work+0x1c (/opt/app)\n\t    116d main+0xa (/opt/app)\n"

/* The text reads, with no warning, as these collapsed stacks. */
static void expect_stacks(const char *flags, const char *text, const char *expected)
{
	write_file("in", span_of(text));
	struct ran ran = run("cprof-report --collapsed %s in", flags);
	cr_expect(!ran.status && !*ran.err && !strcmp(ran.out, expected), "%s\ngave:\n%s%s\nnot:\n%s",
	          text, ran.out, ran.err, expected);
}

Test(perf_script, any_header_field_may_be_missing)
{
	static const char *const cases[][2] = {
	    {"app 10/11 [001] U     5.000100:     250 cycles:u: ", "app-10/11;main;work 250\n"},
	    {"app 11 2024-01-31 10:20:30.000100  5.000100: cycles: ", "app-?/11;main;work 1\n"},
	    {"app    11        250 cycles: ", "app-?/11;main;work 250\n"},
	    {"app    11 cycles: ", "app-?/11;main;work 1\n"},
	    {"app        250 cycles: ", "app-?/?;main;work 250\n"},
	    {"app ", "app-?/?;main;work 1\n"},
	    {"tmux: server    11 cycles: ", "tmux:_server-?/11;main;work 1\n"},
	    {"pool 7    11  5.000100:  0 cycles: ", "pool_7-?/11;main;work 1\n"},
	    {":-1    -1 [000]  5.000100: cycles: ", ":-1-?/-1;main;work 1\n"},
	    {"swapper     0/0     [000]  5.000100: cycles: ", "swapper-?/0;main;work 1\n"},
	    {"app 11 5.000100: irq:entry: vec=1 at 2.5: (x)", "app-?/11;main;work 1\n"},
	    {"   10/11           250 ", "main;work 250\n"},
	    {"[001]  5.000100: ", "main;work 1\n"},
	    {"", "main;work 1\n"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		expect_stacks("--tid", run_ok("echo '%s\n" FRAMES "'", cases[i][0]), cases[i][1]);
}

Test(perf_script, names_lose_their_arguments_and_nothing_else)
{
	static const char *const cases[][2] = {
	    {"f(int) const::{lambda(int)#1}::operator()(int)+0x4 (/a)",
	     "f(int) const::{lambda(int)#1}::operator()"},
	    {"operator< <char>(a, b) (/a)", "operator< <char>"},
	    {"decltype (p->x) get<T>(T*) (/a)", "decltype (p->x) get<T>"},
	    {"drop<fn() -> u8> (/a)", "drop<fn() -> u8>"},
	    {"net/http.(*Client).Do+0x1f (/a)", "net/http.(*Client).Do"},
	    {"(program) (/a)", "(program)"},
	    {"Lapp/Main;.go(I)V->Lapp/Util;.add(Lapp/ (/tmp/perf-9.map)",
	     "app/Main:.go_[j];app/Util:.add_[i]"},
	    {"f+0x1 (/odd)/path+0x10)", "f"},
	    {"Hook<void (int)>::fire(int)", "Hook<void (int)>::fire"},
	    {"[unknown] (/lib/libz.so (deleted))", "[libz.so]"},
	    {" (/lib/libz.so)", "[libz.so]"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		expect_stacks("--all", run_ok("echo 'java 1 5.000000: cycles:\n\t 40 %s'", cases[i][0]),
		              run_ok("echo 'java;%s 1'", cases[i][1]));
}

Test(perf_script, one_line_means_another_name_outside_java)
{
	expect_stacks("", "java 1 e:\n\t40 La/B (/m)\n\napp 2 e:\n\t40 La/B (/m)\n",
	              "app;La/B 1\njava;a/B 1\n");
}

Test(perf_script, the_last_address_of_a_header_is_its_frame)
{
	expect_stacks("",
	              "     dd 7 5.000000: 1 page-faults:     7ff8aee0fba0 table+0x0 (/a)     "
	              "556e8dfe8151 work+0x18 (/a) ilen: 4 insn: 48 89\n"
	              "     dd 7 5.000001: PERF_RECORD_COMM exec: dd:7/7\n"
	              "PERF_RECORD_FINISHED_ROUND\n",
	              "dd;work 1\n");
}

Test(perf_script, keeps_sources_modules_threads_and_times)
{
	write_file("in", SPAN("app 1/2 7.000000: 1 e:\n\t1155 mix+0x1c\n  mix.h:3 (inlined)\n"
	                      "\t1155 work+0x1c (/opt/app)\n  src/a.c:5\n\n"
	                      "app 1/3 9.000000: 2 e:\n\tffffffffffffffff [unknown] ([unknown])\n"));
	run_ok("cprof-convert -o in.cprof in");
	expect_output("cprof-report --collapsed --by line --thread 2 in.cprof",
	              "app;src/a.c:5;mix.h:3 1\n");
	expect_output("cprof-report --collapsed --by module --time 0..1 in.cprof",
	              "app;/opt/app;/opt/app 1\n");
	expect_output("cprof-report --collapsed --addrs --time 1..3 in",
	              "app;[unknown <ffffffffffffffff>] 2\n");
}

Test(perf_script, samples_are_counted_if_there_is_one_event)
{
	run_ok("printf 'a 1 5.000000: %%s\\n' '7 e:' '8 e:' >one; echo 'a 1 6.000000: 9 f:' >other");
	expect_output("cprof-report --collapsed one; cprof-report --collapsed --value samples one",
	              "a 15\na 2\n");
	expect_failure("cat one other | cprof-report --value samples -", 1, "the profile has e, f");
}

Test(perf_script, copied_text_reads_the_same)
{
	write_file("in", SPAN("dd 1 e: \n" FRAMES "\ndd 1 e: \n" FRAMES "\ndd 1 e: \n" FRAMES));
	static const char *const changes[] = {"sed 's/$/\\r/'", "expand",          "sed 's/^\\s*//'",
	                                      "grep .",         "sed 's/ *$/  /'", "iconv -t UTF-16"};
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		cr_expect_str_eq(run_ok("%s <in | cprof-report --collapsed - 2>&1", changes[i]),
		                 "dd;main;work 3\n", "%s", changes[i]);
}

Test(perf_script, stray_lines_are_counted_in_one_warning)
{
	write_file("in",
	           SPAN("\t116d cut+0xa (/opt/app)\n\nWarning:\nProcessed 10 events\n\n"
	                "app 1 5.000000: e:\n\t1155 work (/a)\nlost 3 chunks\n\t116d main (/a)\n"));
	struct ran ran = run("cprof-report --collapsed in");
	cr_expect_str_eq(ran.out, "app;main;work 1\n");
	expect_contains(ran.err, "skipped 4 lines that belong to no sample, the first at line 1");
}

Test(perf_script, errors_give_the_line)
{
	expect_failure("printf 'a 1 5.000000: e:\\r\\t1 f (/a)\\r' | cprof-report -", 1,
	               "line 1: lines end in CR alone");
	expect_failure("printf '\\nhello\\n' | cprof-report --from perf-script -", 1,
	               "line 2: expected a sample");
	expect_failure("yes 'a 1 5.000000: 9223372036854775807 e:' | head -2 >in || true\n"
	               "cprof-report in",
	               1, "line 2: overflow");
	expect_failure("echo 'a 1 5.000000:  9223372036854775808 e:' | cprof-report -", 1,
	               "line 1: overflow");
}

Test(perf_script, deep_chains_read_up_to_the_limit)
{
#define CHAIN(depth) \
	"awk 'BEGIN { print \"a 1 e:\"; for (n = " depth "; n--;) print \"\\t1 f (/a)\" }' >in\n"
	expect_output(CHAIN("100000") "cprof-report --collapsed in | tr -cd f | wc -c", "100000\n");
	expect_failure(CHAIN("3000000") "cprof-report in", 1, "deeper than the limit");
}

Test(perf_script, collapsed_stacks_that_resemble_it_are_left_alone)
{
	static const char text[] =
	    "add (x) 3\nbig 9007199254740993\nsig ffffffff81000000 5\nthread 1 main: loop;f 10\n";
	expect_stacks("", text, text);
}

Test(perf_script, a_line_without_a_count_does_not_make_stacks_a_chain)
{
	expect_output("printf 'a;b 1\\nadd (x.py:3)\\na;c 2\\n' | cprof-report --collapsed -",
	              "a;b 1\na;c 2\n");
}

Test(perf_script, a_command_that_ends_like_an_event_needs_no_time)
{
	expect_stacks("", "job 7 x:   412     250000 cpu-clock: \n" FRAMES "\n",
	              "job_7_x:;main;work 250000\n");
}
