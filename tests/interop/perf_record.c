/* perf.data as the real perf writes it, against what perf script makes of it. */
#include "support/codecs.h"
#include "support/recording.h"

/* Recent kernels refuse an ordinary user any chain unless it leaves the kernel out. */
#define PERF "perf record -q -N --user-callchains "

static void require_perf(void)
{
	if (run(PERF "-o - true >/dev/null").status)
		cr_skip_test("perf cannot record here");
}

TestSuite(perf_record, .init = require_perf);

static void expect_totals_of_perf_script(void)
{
	run_ok("perf script -G -F event,period | awk '{ sub(/:$/, \"\", $2); sum[$2] += $1 }"
	       " END { for (event in sum) printf \"%%s %%.0f\\n\", event, sum[event] }' >totals;"
	       "test -s totals; while read event total; do"
	       "  cprof-report --collapsed --value $event perf.data |"
	       "  awk -v total=$total '{ sum += $NF } END { exit sum != total }'; done <totals");
}

static void expect_whole_stacks(void)
{
	expect_totals_of_perf_script();
	expect_near(share_where("perf.data", "^selftimed;.*worker;part_plain;burn"), 0.4, 0.1);
	expect_near(share_where("perf.data", "worker;part_callback;.*compare_slowly"), 0.25, 0.1);
}

Test(perf_record, samples_without_chains)
{
	build_program("selftimed", "");
	run_ok(PERF "-e cpu-clock:u -c 1000000 ./selftimed 0.2");
	expect_totals_of_perf_script();
	cr_expect_gt(share_where("perf.data", "^selftimed;burn"), 0.9);
	cr_expect_eq(run_number("cprof-report --collapsed --value samples perf.data |"
	                        "awk '{ sum += $NF } END { print sum }'"),
	             run_number("perf script | wc -l"));
}

Test(perf_record, frame_pointer_chains)
{
	build_program("workloads", "-fno-omit-frame-pointer");
	run_ok(PERF "-g ./workloads deep 3");
	expect_totals_of_perf_script();
	cr_expect_gt(share_where("perf.data", "main;dive;dive;dive;spin"), 0.8);
}

Test(perf_record, dwarf_stacks_plain_or_wrapped)
{
	build_program("selftimed", "");
	run_ok(PERF "-F 999 --call-graph dwarf ./selftimed 0.3");
	expect_whole_stacks();
	run_ok("cprof-report --collapsed perf.data >direct;"
	       "cprof-report --collapsed - <perf.data | cmp - direct;"
	       "gzip -1 <perf.data | cprof-report --collapsed - | cmp - direct");
}

Test(perf_record, compressed_records)
{
	build_program("selftimed", "");
	if (run(PERF "-F 999 -z --call-graph dwarf ./selftimed 0.3").status)
		cr_skip_test("this perf cannot compress");
	expect_whole_stacks();
}

Test(perf_record, pipe_mode)
{
	build_program("selftimed", "");
	run_ok(PERF "-F 999 -o - --call-graph dwarf ./selftimed 0.3 | cat >perf.data");
	expect_whole_stacks();
}

Test(perf_record, each_event_is_a_value_and_the_first_is_the_default)
{
	build_program("workloads", "");
	run_ok(PERF "-e page-faults:u,cpu-clock:u -g ./workloads faults 20000");
	expect_totals_of_perf_script();
	cr_expect_gt(share_where("perf.data", "touch_pages$"), 0.8);
	expect_failure("cprof-report --value samples perf.data", 1, "has page-faults:u, cpu-clock:u");

	run_ok(PERF "-e '{cpu-clock:u,page-faults:u}:S' ./workloads faults 20000");
	expect_totals_of_perf_script();
}

Test(perf_record, kernel_frames)
{
	build_program("workloads", "");
	if (run("perf record -q -N --call-graph dwarf -F 999 ./workloads kernel 100;"
	        "perf script | grep vfs_read")
	        .status)
		cr_skip_test("this user may not see the kernel");
	cr_expect_gt(share_where("perf.data", "main;read_zeros;.*vfs_read"), 0.5);
	expect_contains(run_ok("cprof-report --collapsed --kernel perf.data"), "vfs_read_[k]");
}

Test(perf_record, perf_maps)
{
	build_program("workloads", "");
	expect_contains(run_ok(PERF
	                       "-g sh -c 'echo $$ >pid; exec ./workloads jit';"
	                       "cprof-report --collapsed --jit perf.data; rm /tmp/perf-$(<pid).map"),
	                "run_jitted;count down_[j]");
}

Test(perf_record, a_rebuilt_binary_is_not_used)
{
	build_program("selftimed", "");
	run_ok(PERF "-F 999 --call-graph dwarf ./selftimed 0.1; mkdir kept; cp selftimed kept");
	build_program("selftimed", "-O1");
	expect_failure("cprof-report perf.data", 0, "selftimed");
	cr_expect_eq(total_where("perf.data", "burn|part_"), 0);
	cr_expect_gt(share_where("--debug-dir kept perf.data", "part_plain;burn"), 0.2);
}

Test(perf_record, nor_is_one_that_has_the_old_inode_number_where_there_are_no_build_ids)
{
	build_program("selftimed", "");
	if (run("lsattr -v selftimed").status)
		cr_skip_test("this file system has no generations");
	run_ok(PERF "-F 999 -o - -g ./selftimed 0.1 | cat >perf.data; mkdir kept; cp selftimed kept");
	cr_expect_gt(total_where("perf.data", "burn"), 0);
	build_program("selftimed", "-O1");
	expect_failure("cprof-report perf.data", 0, "no symbols");
	cr_expect_eq(total_where("perf.data", "burn|part_"), 0);
	cr_expect_gt(total_where("--debug-dir kept perf.data", "burn"), 0);
}

/* Whether the bytes are refused, which has to be with a place. */
static bool is_refused(struct span bytes)
{
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	struct cprof_error *err = read_bytes(bytes, &profile);
	cr_assert(!err || err->place || err->code != CPROF_ERR_CORRUPT, "no place in: %s",
	          err ? err->message : "");
	bool refused = err;
	cprof_error_destroy(err);
	return refused;
}

Test(perf_record, a_cut_is_refused_and_a_flipped_bit_does_no_harm)
{
	enum { MAGIC = 8, MOST_PLACES = 4000 };
	run_ok(PERF "-e cpu-clock:u,page-faults:u -F 99 --call-graph dwarf,64 true");
	AUTO_BUFFER struct buffer file = {0};
	buffer_put(&file, read_file("perf.data"));
	cr_assert(!is_refused(buffer_span(&file)));
	uint64_t seed = 1;
	for (size_t at = MAGIC; at < file.len; at += 1 + file.len / MOST_PLACES) {
		cr_assert(is_refused(span_head(buffer_span(&file), at)), "cut at %zu", at);
		uint64_t bit = random_below(&seed, 8);
		file.data[at] ^= (char)(1 << bit);
		is_refused(buffer_span(&file));
		file.data[at] ^= (char)(1 << bit);
	}
}

Test(perf_record, allocations_may_fail)
{
	build_program("workloads", "-static -s");
	run_ok(PERF "-e cpu-clock:u --call-graph dwarf,1024 ./workloads children 1 2000");
	fail_allocations("cprof-convert -j 1 -o out perf.data", 1);
}
