/* Recordings of every kind of binary. */
#include "support/binaries.h"

#define GCC "gcc -O2 -g " FRAMES ".c "
#define LIBRARY GCC "-shared -fPIC "
#define INLINED "main;outer;middle;leaf;mix"

/* Collapsed stacks, without the time that a back end finds in the kernel. */
static const char *report(const char *options)
{
	return run_ok("cprof-report --collapsed --root none %s profile.cprof | "
	              "sed 's/;\\[kernel\\] / /' | tee stacks",
	              options);
}

static const char *record(const char *command)
{
	run_ok("cprof-record -- %s >output", command);
	return report("");
}

/* Some stacks have the frame, and all of them are whole and match the expression. */
static void expect_stacks(const char *frame, const char *expression)
{
	const char *stacks = run_ok("cat stacks");
	struct ran with_frame = run("grep -F -- ';%s' stacks | tee with-frame", frame);
	cr_expect(!with_frame.status, "no %s in:\n%s", frame, stacks);
	const char *others =
	    run("grep -Ev '%s' with-frame; grep -F '[truncated]' with-frame", expression).out;
	cr_expect(!*others, "these do not match %s:\n%s", expression, others);
}

static void expect_plain_frames(const char *stacks)
{
	expect_contains(stacks, ";" INLINED " ");
	expect_stacks("leaf", "^_start;.*;main;outer;middle;leaf(;mix)? ");
}

static void expect_like_plain(const char *build)
{
	run_ok("%s", build);
	expect_plain_frames(record("./program"));
}

static const char *info(void)
{
	return run_ok("cprof-report --info profile.cprof");
}

Test(binaries, gnu_ld)
{
	expect_like_plain(GCC "-o program");
	expect_contains(info(), "DWARF in /");
}

Test(binaries, lld)
{
	expect_like_plain(GCC "-fuse-ld=lld -o program");
}

Test(binaries, mold)
{
	expect_like_plain(GCC "-fuse-ld=mold -o program");
}

Test(binaries, not_position_independent)
{
	expect_like_plain(GCC "-fno-pie -no-pie -gdwarf-4 -o program");
}

Test(binaries, static_without_an_index_of_frames)
{
	expect_like_plain(GCC "-static -DSTATIC -o program");
}

Test(binaries, compressed_sections_and_only_debug_frame)
{
	expect_like_plain(GCC "-gz -fno-asynchronous-unwind-tables -o program");
}

Test(binaries, split_dwarf)
{
	expect_like_plain(GCC "-gsplit-dwarf -o program");
	run_ok("rm ./*.dwo");
	record("./program");
	expect_stacks("leaf", ";main;outer;leaf ");
	expect_contains(info(), "frames.dwo is missing");
}

#define SEPARATE " && objcopy --only-keep-debug program other.dbg && strip program"

Test(binaries, debug_link_without_a_build_id)
{
	expect_like_plain(GCC "-Wl,--build-id=none -o program" SEPARATE " && mkdir .debug && "
	                      "objcopy --add-gnu-debuglink=other.dbg program && mv other.dbg .debug");
	run_ok("echo >>.debug/other.dbg");
	cr_expect_null(strstr(record("./program"), "leaf"));
	expect_contains(info(), ".debug/other.dbg (another build)");
}

Test(binaries, dwz)
{
	expect_like_plain(GCC "-o program && cp program twin && dwz -m shared program twin");
	run_ok("rm shared");
	record("./program");
	expect_contains(info(), "without its supplementary file");
}

Test(binaries, a_debug_dir_names_a_finished_recording_of_a_stripped_program)
{
	run_ok(GCC "-o program" SEPARATE " && mkdir debug && mv other.dbg debug");
	cr_expect_null(strstr(record("./program"), "leaf"));
	expect_contains(info(), "no debug information (looked for /usr/lib/debug/.build-id/");
	expect_plain_frames(report("--debug-dir debug"));
	run_ok("rm program");
	expect_plain_frames(report("--debug-dir debug"));
}

Test(binaries, frame_pointers_where_there_is_no_table)
{
	run_ok(GCC "-g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer -o program");
	record("./program");
	expect_stacks("leaf", "^_start;.*;main;outer;leaf ");
}

Test(binaries, deleted_while_it_runs)
{
	run_ok(GCC "-o program");
	expect_plain_frames(record("./program around 'rm program'"));
}

Test(binaries, replaced_while_it_runs_and_without_a_build_id)
{
	run_ok(GCC "-Wl,--build-id=none -o program && " GCC
	           "-Wl,--build-id=none -Dleaf=second -Douter=later -o next");
	expect_plain_frames(record("./program around 'mv next program && ./program'"));
	expect_stacks("second", ";main;later;middle;second(;mix)? ");
}

Test(binaries, in_another_mount_namespace)
{
	if (run("mkdir inside && unshare -rm mount -t tmpfs none inside").status)
		cr_skip_test("this user cannot make a mount namespace");
	run_ok(GCC "-o program" SEPARATE " && objcopy --add-gnu-debuglink=other.dbg program");
	expect_plain_frames(record("unshare -rm sh -c 'mount -t tmpfs none inside && "
	                           "mv program other.dbg inside && inside/program'"));
}

static void expect_both_libraries(const char *flags, const char *steps)
{
	run_ok(GCC "-o program && " LIBRARY "%s -DPLUGIN=first -o a.so && " LIBRARY
	           "%s -DPLUGIN=second -Dleaf=other -o b.so",
	       flags, flags);
	record(steps);
	expect_stacks("leaf", ";main;run_step;first;outer;middle;leaf(;mix)? ");
	expect_stacks("other", ";main;run_step;second;outer;middle;other(;mix)? ");
}

Test(binaries, another_library_at_the_same_address)
{
	expect_both_libraries("", "./program plugins ./a.so ./b.so");
	expect_output("uniq output | wc -l", "1\n");
}

Test(binaries, a_library_overwritten_in_place)
{
	const char *steps = "./program plugins ./a.so '!cp b.so a.so' ./a.so '!: >a.so'";
	expect_both_libraries("", steps);
	expect_both_libraries("-Wl,--build-id=none", steps);
}

Test(binaries, signal_handlers_realigned_frames_and_other_stacks)
{
	run_ok(GCC "-o program");
	record("./program signal");
	expect_stacks("leaf", "^_start;.*;main;interrupted;raise;.*;handler;outer;middle;leaf");
	record("./program realigned");
	expect_stacks("leaf", "^_start;.*;main;realigned;outer;middle;leaf");
	record("./program context");
	expect_stacks("leaf", "^[^;]*;coroutine;outer;middle;leaf");
}

Test(binaries, below_the_dynamic_linker)
{
	run_ok(LIBRARY "-o a.so");
	record("env LD_PRELOAD=./a.so true constructor");
	expect_stacks("leaf", ";construct;outer;middle;leaf");
}

Test(binaries, the_vdso)
{
	run_ok(GCC "-o program");
	record("./program vdso");
	expect_stacks("clock_gettime", "^_start;.*;main;ask_the_time;");
	expect_contains(run_ok("cprof-report --collapsed --by module profile.cprof"), "[vdso]");
}

Test(binaries, cxx)
{
	run_ok("g++ -O2 -g " FRAMES ".cc -o program");
	record("./program");
	expect_stacks("std::__introsort_loop", "^_start;.*;main;shapes::shuffle_and_sort;"
	                                       "shapes::\\(anonymous namespace\\)::Sorter::order;");
	expect_contains(report("--demangle full"), ";shapes::shuffle_and_sort(unsigned int);");
}

Test(binaries, rust)
{
	require_command("rustc");
	run_ok("rustc -O -g " FRAMES ".rs -o program");
	expect_contains(record("./program"), ";frames::work::churn;frames::work::Mixer::mix");
	expect_stacks("frames::work::churn", ";frames::main::\\{\\{closure\\}\\};frames::work::churn");
}

Test(binaries, go_with_and_without_symbols)
{
	run_ok("export GOCACHE=$PWD/cache; go build -o program " FRAMES
	       ".go; strip -o stripped program");
	const char *expected = "^runtime.goexit[^;]*;main.main.[a-z]+1;main.outer;main.leaf[; ]";
	expect_contains(record("./program"), ";main.leaf;main.mix ");
	run_ok("sed -i '/asyncPreempt\\|sigtramp/d' stacks");
	expect_stacks("main.leaf", expected);
	record("./stripped");
	run_ok("sed -i '/asyncPreempt\\|sigtramp/d' stacks");
	expect_stacks("main.leaf", expected);
}

Test(binaries, node_with_a_perf_map)
{
	require_command("node");
	record("sh -c 'echo $$; exec node --perf-basic-prof " FRAMES ".js'");
	run_ok("rm /tmp/perf-$(cat output).map; grep -E '^_start;.*;node::Start;.*leaf .*frames.js' "
	       "stacks");
}
