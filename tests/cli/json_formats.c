#include "support/shell.h"

#define EXAMPLE(name) " \"$CPROF_SOURCE\"/tests/fuzz/inputs/" name
#define FRAMES "\"shared\":{\"frames\":[{\"name\":\"a\"},{\"name\":\"b\"}]}"
#define SPEEDSCOPE(thread) "{\"profiles\":[{" thread "}]," FRAMES "}"
#define SAMPLED(fields) SPEEDSCOPE("\"type\":\"sampled\",\"unit\":\"seconds\"," fields)
#define EVENTED(events) SPEEDSCOPE("\"unit\":\"none\",\"events\":[" events "]")
#define EVENT(type, frame, at) "{\"type\":\"" type "\",\"frame\":" #frame ",\"at\":" #at "}"
#define NODE(id, fields) "{\"id\":" #id ",\"callFrame\":{\"functionName\":\"f\"}" fields "}"

Test(json_formats, speedscope_keeps_threads_units_and_fractions)
{
	expect_output("cprof-report --collapsed --root thread" EXAMPLE("speedscope/example"),
	              "a 2\na;main;step 1.5\n");
	expect_output("cprof-report --collapsed --value time --thread b" EXAMPLE("speedscope/example"),
	              "main 2500000\nmain;step 500000\n");
	write_file("in", SPAN(SAMPLED("\"samples\":[[1]],\"weights\":[9007199.254740993]")));
	expect_output("cprof-report --collapsed in", "b 9007199254740993\n");
}

Test(json_formats, speedscope_reads_what_it_writes)
{
	write_file("in", SPAN("a \"1\" 1/2 5.000000: 7 cpu-clock:\n\t1 x\\y (/m)\n\t2 main (/m)\n\n"
	                      "b 1/3 5.000000: 9 cpu-clock:\n\t2 main (/m)\n"));
	struct ran ran = run("cprof-convert -o out.speedscope.json in");
	expect_contains(ran.err, "modules and addresses");
	expect_output("cprof-report --collapsed --root thread out.speedscope.json",
	              "a \"1\" (2);main;x\\y 7\nb (3);main 9\n");
}

Test(json_formats, v8_samples_last_until_the_next_in_time)
{
	expect_output("cprof-report --collapsed --by line" EXAMPLE("cpuprofile/example"),
	              "/my app/a.js:1 300000\n/my app/a.js:1;b.js:10 200000\n"
	              "/my app/a.js:1;b.js:12 300000\n");
	expect_output("cprof-report --collapsed --value samples" EXAMPLE("cpuprofile/example"),
	              "main 1\nmain;(anonymous) 2\n");
	expect_output("cprof-report --collapsed" EXAMPLE("cpuprofile/example-old"),
	              "f 300000\nf;g 600000\n");
}

Test(json_formats, v8_samples_in_reverse_order_are_sorted)
{
	write_file("in",
	           SPAN("{\"nodes\":[" NODE(1, "") "],\"samples\":[1,1,1,1,1],\"endTime\":9,"
	                                           "\"startTime\":0,\"timeDeltas\":[8,-1,-1,-1,-4]}"));
	expect_output("cprof-report --collapsed --time 0..0.000002 in; cprof-report --collapsed in",
	              "f 4000\nf 8000\n");
}

Test(json_formats, graalvm_is_found_amid_the_programs_output)
{
	expect_output("cprof-report --collapsed --root thread" EXAMPLE("truffle/example"),
	              "pool, one (30);pay 20000000\npool, one (30);pay;tax 40000000\n");
	expect_output("cprof-report --collapsed --value executions --section till.js:15" EXAMPLE(
	                  "truffle/example"),
	              "tax 9007199254740993\n");
	expect_output(
	    "cprof-report --collapsed --value samples --time 0.01..1" EXAMPLE("truffle/example"),
	    "pay;tax 1\n");
	expect_output(
	    "seq 100000 | cat -" EXAMPLE(
	        "truffle/example") " |\n"
	                           "cprof-report --from truffle --collapsed --value samples -",
	    "pay 1\npay;tax 2\n");
}

Test(json_formats, a_broken_file_gets_its_formats_error)
{
	static const char *const cases[][2] = {
	    {"{\"profiles\":[{\"unit\"", "byte 20: the JSON is cut short"},
	    {"{\"profiles\":[,]}", "not valid JSON"},
	    {"{\"profiles\":[]} x", "byte 16: more text follows"},
	    {"{\"profiles\":[{\"unit\":3}]}", "byte 21: \"unit\" must be a string"},
	    {SAMPLED("\"samples\":[[null]],\"weights\":[1]"),
	     "an item of \"samples\" must be a number"},
	    {SAMPLED("\"samples\":[[2]],\"weights\":[1]"), "byte 60: there is no frame 2"},
	    {SAMPLED("\"samples\":[[0]],\"weights\":[]"), "1 samples but 0 weights"},
	    {SAMPLED("\"samples\":[[0]],\"weights\":[-1]"), "-1 in \"weights\" is negative"},
	    {SAMPLED("\"samples\":[[0]],\"weights\":[1e10]"), "overflow"},
	    {EVENTED(EVENT("O", 0, 1)), "frame 0 is never closed"},
	    {EVENTED(EVENT("O", 0, 1) "," EVENT("C", 1, 2)), "the innermost open frame is 0"},
	    {EVENTED(EVENT("O", 0, 2) "," EVENT("C", 0, 1)), "earlier than the one before"},
	    {"{\"nodes\":[" NODE(1, ",\"children\":[2]") "]}", "no node has the id 2"},
	    {"{\"nodes\":[" NODE(1, "") "," NODE(1, "") "]}", "two nodes have the id 1"},
	    {"{\"nodes\":[" NODE(1, ",\"children\":[1],\"hitCount\":1") "]}", "its own ancestor"},
	    {"{\"nodes\":[" NODE(1, "") "],\"samples\":[1,1],\"timeDeltas\":[1]}", "but 1 times"},
	    {"{\"tool\":\"cputracer\",\"profile\":[{\"count\":-1}]}", "-1 in \"count\" is negative"},
	    {"{\"name\":\"app\",\"version\":\"1.0\"}", "unknown format"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		write_file("in", span_of(cases[i][0]));
		expect_failure("cprof-report in", 1, cases[i][1]);
	}
}

Test(json_formats, deep_trees_read_up_to_the_limit)
{
	expect_output("python3 -c 'n = 100000; print(\"{\\\"profile\\\":[\" + n * "
	              "\"{\\\"root_name\\\":\\\"f\\\",\\\"children\\\":[\" + "
	              "\"{\\\"self_hit_count\\\":1}\" + n * \"]}\" + \"]}\")' |\n"
	              "cprof-report --collapsed - | tr -cd f | wc -c",
	              "100000\n");
	expect_failure(
	    "{ echo '{\"profiles\":[],\"x\":'; head -c 3000000 /dev/zero | tr '\\0' '['; } >in\n"
	    "cprof-report in",
	    1, "nested deeper than the limit");
}

Test(json_formats, key_order_does_not_matter)
{
	run_ok("for example in" EXAMPLE(
	    "{speedscope,cpuprofile}/example*") "; do\n"
	                                        "  python3 -c 'import json, sys; "
	                                        "json.dump(json.load(sys.stdin, object_pairs_hook="
	                                        "lambda pairs: dict(reversed(pairs))), sys.stdout, "
	                                        "indent=1)' <\"$example\" >turned\n"
	                                        "  cmp <(cprof-report --collapsed --by line "
	                                        "\"$example\" 2>&1) "
	                                        "<(cprof-report --collapsed --by line turned)\n"
	                                        "done");
}

Test(json_formats, every_example_survives_the_native_format)
{
	run_ok("for example in" EXAMPLE(
	    "*/example*") "; do\n"
	                  "  cprof-convert -o native.cprof \"$example\"\n"
	                  "  cprof-report --collapsed --by line --root thread \"$example\" >before\n"
	                  "  cprof-report --collapsed --by line --root thread native.cprof | cmp - "
	                  "before\n"
	                  "  test -s before\n"
	                  "done");
}

Test(json_formats, stacks_whose_names_hold_another_format_stay_stacks)
{
	static const char *const texts[] = {
	    "main;log {\"tool\":\"cpusampler\"} 5\n",
	    "{\"profiles\":[1]};x 5\n",
	    "{closure};\"callFrame\":{ 3\n",
	    "heap profile: dump;f 5\n",
	    "PERFILE2;f 5\n",
	    "job 12 1234.567890: start;f 7\n",
	};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		write_file("in", span_of(texts[i]));
		expect_output("cprof-report --collapsed in", texts[i]);
	}
}

Test(json_formats, one_long_line_of_other_json_is_an_unknown_format)
{
	expect_failure("echo \"{\\\"a;b\\\":[$(seq -s , 30000)]}\" >in; cprof-report in", 1,
	               "unknown format");
}

Test(json_formats, v8_ids_may_be_any_numbers)
{
	write_file(
	    "in", SPAN("{\"nodes\":[" NODE(-1, ",\"children\":[4000000000000]") "," NODE(
	              4000000000000,
	              ",\"children\":[0]") "," NODE(0, "") "],\"samples\":[0,-1,0,4000000000000],"
	                                                   "\"timeDeltas\":[0,1,2,3],\"endTime\":10}"));
	expect_output("cprof-report --collapsed in", "f 2000\nf;f 4000\nf;f;f 4000\n");
	expect_output("cprof-convert in | cprof-report --collapsed -",
	              "f 2000\nf;f 4000\nf;f;f 4000\n");
}
