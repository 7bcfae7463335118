/* Profiles of a real Go program, against the real pprof and flamegraph.pl. */
#include "support/shell.h"

/* Prints "self total name" for each row, sorted. */
#define PPROF_ROWS                                                                                 \
	"pprof_rows() { go tool pprof -symbolize=none -top -nodefraction=0 -nodecount=0 \"$@\" "       \
	"2>/dev/null |\n"                                                                              \
	"  sed -nE 's/^ *(-?[0-9]+)[a-zA-Z]* +\\S+% +\\S+% +(-?[0-9]+)[a-zA-Z]* +\\S+% +(.*)/\\1 \\2 " \
	"\\3/p' |\n"                                                                                   \
	"  sed -E 's/ \\((partial-)?inline\\)$//' | sort; }\n"                                         \
	"cprof_rows() { cprof-report --no-symbolize --format tsv \"$@\" | tail -n +2 | cut -f1-3 | "   \
	"tr '\\t' ' ' | sort; }\n"

static void make_profiles(void)
{
	run_ok("go build -o profiled $PROGRAMS/profiled.go; ./profiled a; ./profiled b");
}

Test(go_profiles, merges_equal_pprofs_and_pprof_reads_them)
{
	static const char *const rows[][3] = {{"cpu", "cpu", "ns"},
	                                      {"cpu", "samples", "count"},
	                                      {"heap", "alloc_space", "b"},
	                                      {"heap", "inuse_objects", "count"}};
	make_profiles();
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		run_ok(
		    "%skind=%s value=%s unit=%s\n"
		    "pprof_rows -sample_index=$value -unit=$unit {a,b}.$kind > expected; test -s expected\n"
		    "cprof-merge -o all.cprof {a,b}.$kind; cprof-merge -o all.pb.gz {a,b}.$kind; zstd -df "
		    "all.cprof -o all.pb\n"
		    "cprof_rows --value $value all.cprof | diff expected - >&2\n"
		    "for file in all.pb all.pb.gz; do pprof_rows -sample_index=$value -unit=$unit $file | "
		    "diff expected - >&2; done",
		    PPROF_ROWS, rows[i][0], rows[i][1], rows[i][2]);
	run_ok("cprof-convert -o copy.pb.gz a.cpu; diff <(go tool pprof -raw a.cpu) <(go tool pprof "
	       "-raw copy.pb.gz) >&2");
}

Test(go_profiles, filters_equal_pprofs)
{
	static const char *const rows[][2] = {
	    {"cpu", "focus=json ignore=sort"},
	    {"cpu", "tagfocus=job=enc,zzz"},
	    {"cpu", "tagignore=job:enc,tier"},
	    {"heap", "hide=strconv\\|label"},
	    {"heap", "show=^main"},
	    {"heap", "show_from=label\\|Marshal"},
	    {"heap", "prune_from=label\\|build"},
	    {"heap", "hide=order show_from=label prune_from=Itoa focus=profiled.go"},
	    {"heap", "tagfocus=64b:2kb"},
	    {"heap", "tagignore=bytes=:48b"},
	};
	make_profiles();
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		run_ok("%skind=%s; filters=(%s); [ $kind = cpu ] && value=samples || value=alloc_objects\n"
		       "pprof_rows -sample_index=$value \"${filters[@]/#/-}\" a.$kind > expected; test -s "
		       "expected\n"
		       "filters=(\"${filters[@]/_/-}\")\n"
		       "cprof_rows --value $value \"${filters[@]/#/--}\" a.$kind | diff expected - >&2",
		       PPROF_ROWS, rows[i][0], rows[i][1]);
}

Test(go_profiles, pprof_and_flamegraph_pl_take_a_recording)
{
	run_ok("%scc -O2 -g -pthread -o selftimed $PROGRAMS/selftimed.c\n"
	       "for file in run.cprof run.pb.gz; do cprof-record -o $file ./selftimed 0.3; done; rm "
	       "selftimed; zstd -d run.cprof -o run.pb\n"
	       "for file in run.pb run.pb.gz; do diff <(pprof_rows -unit=ns $file) <(cprof_rows $file) "
	       ">&2; done",
	       PPROF_ROWS);
	run_ok("cprof-report --collapsed run.cprof > run.folded");
	struct ran drawn = run("perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl run.folded");
	cr_expect_str_empty(drawn.err);
	expect_contains(drawn.out, "<title>part_callback (");
}
