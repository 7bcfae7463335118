/* cprof-record as a command, with whichever back end this user gets. */
#include "support/recording.h"

Test(record, exits_as_the_command_does)
{
	cr_expect_eq(run("cprof-record true").status, 0);
	cr_expect_eq(run("cprof-record sh -c 'exit 7'").status, 7);
	cr_expect_eq(run("cprof-record sh -c 'kill -USR1 $$'").status, 138);
	cr_expect_eq(run("env --ignore-signal=CHLD cprof-record sh -c 'exit 7'").status, 7);
	run_ok("cprof-report profile.cprof");
}

Test(record, a_command_that_does_not_run_leaves_the_earlier_recording_alone)
{
	run_ok("echo earlier >profile.cprof; touch plain");
	expect_failure("cprof-record ./missing", 127, "cannot run ./missing: No such file");
	expect_failure("cprof-record ./plain", 126, "cannot run ./plain: Permission denied");
	expect_output("ls -A; cat profile.cprof", "plain\nprofile.cprof\nearlier\n");
	expect_output("cprof-record true; cat profile.cprof.old", "earlier\n");
}

Test(record, bad_usage_exits_125_and_runs_nothing)
{
	expect_failure("cprof-record", 125, "give a command");
	expect_failure("cprof-record -p 1 touch ran", 125, "not both");
	expect_failure("cprof-record -F 0 touch ran", 125, "frequency");
	expect_failure("cprof-record -e nonsense touch ran", 125, "page-faults");
	expect_failure("cprof-record -e faults --wall touch ran", 125, "-e needs perf events");
	expect_failure("cprof-record --paused touch ran", 125, "--paused needs");
	expect_failure("cprof-record -p 2147483647", 125, "No such process");
	expect_failure("cprof-record -o no/such/folder touch ran", 125, "cannot create");
	expect_output("ls -A", "");
}

Test(record, the_command_gets_what_it_would_without_the_recorder)
{
	write_file("state", SPAN("grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd;"
	                         "ulimit -Sn; env | grep -v ^_= | sort; echo fault >&2; cat"));
	run_ok("ulimit -Sn 200; show() { echo input | env --ignore-signal=CHLD,PIPE --block-signal=TERM"
	       " \"$@\" bash state 7</dev/null 2>&1; };"
	       "show >plain; show cprof-record >recorded; diff plain recorded");
	expect_output("cprof-record sh -c 'test -e /proc/self/fd/0 || echo closed' <&-", "closed\n");
	run_ok("cprof-record --section none.c true 2>&-; cprof-report profile.cprof");
}

Test(record, a_pipe_ends_when_the_command_closes_it)
{
	run_ok("cprof-record sh -c 'exec >&-; until test -e seen; do sleep 0.01; done' | { cat; touch "
	       "seen; }");
}

Test(record, a_signal_to_the_recorder_reaches_the_command)
{
	build_program("workloads", "");
	cr_expect_eq(run(SERVING "serve cprof-record; await; kill $server; wait $server").status, 143);
	struct ran report = run("cprof-report profile.cprof");
	expect_contains(report.out, "serve_forever");
	cr_expect(!strstr(report.err, "unfinished"), "%s", report.err);
}

Test(record, a_command_that_suspends_itself_gives_the_terminal_back)
{
	write_file("job", SPAN("set -m; cprof-record sh -c 'kill -TSTP $$; exit 7'; echo $? >statuses\n"
	                       "fg; echo $? >>statuses\n"));
	expect_output("timeout 60 script -qc 'bash job' /dev/null >/dev/null; cat statuses",
	              "148\n7\n");
}

Test(record, a_killed_recorder_leaves_a_readable_file_and_a_running_program)
{
	build_program("workloads", "");
	run_ok(SERVING "serve cprof-record; await; kill -KILL $server; wait $server || true;"
	               "exec 3>&-; read used <&4");
	expect_contains(run_ok("cprof-report --collapsed profile.cprof"), "serve_forever;spin");
}

Test(record, a_killed_recorder_leaves_a_readable_pprof_file)
{
	build_program("workloads", "");
	run_ok(SERVING
	       "ln -s run.pb.gz profile.cprof; serve cprof-record -o run.pb.gz; await;"
	       "kill -KILL $server; wait $server || true; exec 3>&-; read used <&4; gzip -t run.pb.gz");
	expect_contains(run_ok("cprof-report --collapsed run.pb.gz"), "serve_forever;spin");
}

/* A member ends with the size of its own content. */
Test(record, a_finished_pprof_file_is_one_gzip_member)
{
	build_program("selftimed", "");
	run_ok("cprof-record -o run.pb.gz ./selftimed 0.3");
	cr_expect_eq(run_number("tail -c 4 run.pb.gz | od -An -tu4"),
	             run_number("zcat run.pb.gz | wc -c"));
}

Test(record, the_duration_ends_the_recording_and_not_the_command)
{
	expect_failure("cprof-record -d 0.1 sh -c 'until cprof-report profile.cprof >said 2>&1 &&"
	               " ! grep -q unfinished said; do sleep 0.05; done; echo still here >&2; exit 3'",
	               3, "still here");
	expect_failure("cprof-record -d 0.000001 -o none ./missing", 127, "cannot run");
}

Test(record, a_full_disk_is_an_error)
{
	expect_failure("cprof-record -o /dev/full true", 125, "No space left");
	run_ok("echo earlier >profile.cprof");
	expect_failure("(ulimit -f 0; cprof-record true) 2>&1 | cat >&2", 125, "File too large");
	expect_output("ls -A; cat profile.cprof", "profile.cprof\nearlier\n");
}

Test(record, the_finished_file_needs_no_binaries)
{
	build_program("selftimed", "");
	run_ok("cprof-record ./selftimed 0.2; rm selftimed");
	cr_expect_gt(share_where("profile.cprof", "worker;part_plain;burn;mix"), 0.2);
}

Test(record, output_follows_its_name)
{
	build_program("workloads", "");
	run_ok("cprof-record -o a.pb.gz ./workloads deep 2; gzip -t a.pb.gz;"
	       "cprof-record -o b.folded ./workloads deep 2; grep -q 'dive;dive;spin' b.folded;"
	       "cprof-record -o - ./workloads deep 2 | cat >c; rm workloads");
	cr_expect_gt(share_where("a.pb.gz", "main;dive;dive;spin"), 0.5);
	cr_expect_gt(share_where("c", "main;dive;dive;spin"), 0.5);
}

Test(record, section_keeps_only_that_source)
{
	build_program("selftimed", "");
	run_ok("cprof-record --section selftimed.c ./selftimed 0.2;"
	       "cprof-record --section selftimed.c -o - ./selftimed 0.2 | cat >piped");
	cr_expect_gt(share_where("profile.cprof", "^selftimed;worker;part_callback;compare_slowly"), 0);
	cr_expect_eq(total_where("profile.cprof", "qsort"), 0);
	cr_expect_gt(share_where("piped", "^selftimed;worker;part_callback;compare_slowly"), 0);
	expect_failure("cprof-record --section nowhere.c ./selftimed 0.02", 0, "nowhere.c");
}

Test(record, says_what_would_allow_it_when_refused)
{
	build_program("refuse", "");
	expect_failure("./refuse perf cprof-record --backend perf touch ran", 125,
	               "perf_event_paranoid");
	/* LeakSanitizer needs ptrace. */
	expect_failure("ASAN_OPTIONS=detect_leaks=0 ./refuse both cprof-record touch ran", 125,
	               "perf_event_paranoid");
	expect_output("ls -A", "refuse\n");
}
