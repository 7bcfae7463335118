/* What `make install` gives a user. tests/package/run tries the packages, from a clean start. */
#include "support/shell.h"

#define MAKE "make -s -C $CPROF_SOURCE BUILD=$CPROF_BUILD PREFIX=/opt/cprof DESTDIR=$PWD/root "
#define INSTALLED                                                               \
	"prefix=$PWD/root/opt/cprof; export PKG_CONFIG_PATH=$prefix/lib/pkgconfig " \
	"LD_LIBRARY_PATH=$prefix/lib\n"                                             \
	"flags() { pkg-config --define-variable=includedir=$prefix/include "        \
	"--define-variable=libdir=$prefix/lib --cflags --libs \"$@\"; }\n"          \
	"examples=$prefix/share/doc/cprof/examples\n"

static void install(void)
{
	skip_if_instrumented();
	/* The tests share the build folder. */
	run_ok("flock $CPROF_BUILD " MAKE "install");
}

Test(install, the_examples_build_against_the_libraries)
{
	install();
	const char *out =
	    run_ok(INSTALLED
	           "cc -g -O1 -Wall -Werror -o own_sampler $examples/own_sampler.c $(flags cprofio); "
	           "./own_sampler self.cprof\n"
	           "c++ -Wall -Wextra -Werror -x c++ -o shared $examples/hot_spots.c $(flags cprofio)\n"
	           "cc -o static $examples/hot_spots.c $(flags --static cprofio | sed "
	           "s/-lcprofio/-l:libcprofio.a/)\n"
	           "cmp <(./shared own_sampler.c self.cprof) <(./static own_sampler.c self.cprof); "
	           "./static own_sampler.c self.cprof");
	expect_contains(out, "/own_sampler.c:");
	expect_contains(out, "300000 microseconds in all");
	expect_contains(run_ok("cprof-report --collapsed self.cprof"), "main;busy_work ");
	run_ok(INSTALLED "echo '#include <cprof/runtime.h>\nint main() { CPROF_SCOPE(\"x\"); }' | c++ "
	                 "-x c++ - $(flags cprofrt); ./a.out");
}

Test(install, only_public_symbols_are_exported)
{
	install();
	expect_output(
	    "cd root/opt/cprof; export LC_ALL=C\n"
	    "diff <(grep -ohP '\\bcprof_\\w+(?=\\()' include/cprof/{io,error}.h | sort -u) <(nm -gj "
	    "--defined-only lib/libcprofio.a | grep -v '^$\\|:' | sort)\n"
	    "nm -Dj --defined-only lib/*.so.0 | grep -v "
	    "'^$\\|:\\|^cprof_\\|^CPROF\\|^GLIBC_\\|^__cyg_profile\\|^__sanitizer_cov' || true\n"
	    "readelf -d lib/*.so | grep -o 'soname.*'",
	    "soname: [libcprofio.so.0]\nsoname: [libcprofrt.so.0]\n");
}

Test(install, every_option_is_in_the_man_page_and_the_completions)
{
	install();
	run_ok(
	    "share=root/opt/cprof/share; for tool in cprof-{record,merge,filter,convert,report}; do\n"
	    "  . $share/bash-completion/completions/$tool; zsh -n $share/zsh/site-functions/_$tool\n"
	    "  _$tool $tool -- $tool; page=$(sed 's/\\\\-/-/g' $share/man/man1/$tool.1); $tool "
	    "--version | grep -q \"^$tool [0-9]\"\n"
	    "  for option in $($tool --help | grep -oP '^  (-., |    )\\K--[a-z-]+'); do\n"
	    "    [[ \" ${COMPREPLY[*]} \" = *\" $option \"* && $page = *$option* ]]; grep -q -- "
	    "\"$option[=[]\" $share/zsh/site-functions/_$tool\n"
	    "  done; [ $option = --describe ]\n"
	    "done");
}

Test(install, the_shells_complete_what_is_typed)
{
	install();
	const char *completed = "cprof-report --by file \ncprof-report --by=file \n"
	                        "cprof-convert --to callgrind \ncprof-merge -o input.cprof \n"
	                        "cprof-record -o out whoami \ncprof-record -- whoami --wal\n";
	write_file("typed", SPAN("cprof-report --by fi\ncprof-report --by=fi\n"
	                         "cprof-convert --to cal\ncprof-merge -o inp\n"
	                         "cprof-record -o out whoam\ncprof-record -- whoami --wal\n"));
	write_file("input.cprof", SPAN(""));
	expect_output("zsh -f $CPROF_SOURCE/tests/support/press-tab bash root/opt/cprof/share <typed",
	              completed);
	expect_output("zsh -f $CPROF_SOURCE/tests/support/press-tab zsh root/opt/cprof/share <typed",
	              completed);
}

Test(install, uninstall_removes_every_file)
{
	install();
	expect_output("ls root/opt/cprof/bin | wc -l; " MAKE
	              "uninstall; find root ! -type d -o -name '*cprof*' -path '*/cprof/*'",
	              "5\n");
}
