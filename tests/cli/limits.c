/* Input past a limit is refused, also with little memory. */
#include "support/shell.h"

/* AddressSanitizer reserves more address space than any cap allows. */
#ifdef __SANITIZE_ADDRESS__
#define CAPPED ""
#else
#define CAPPED "ulimit -v 2000000; "
#endif

/* A small file of many equal frames, each of which expands to 64 MiB. */
#define BOMB(start, filler)                               \
	"head -c 64M < <(" filler ") | zstd > part; { " start \
	" | zstd; for i in {1..400}; do cat part; done; } > bomb; " CAPPED

Test(limits, a_line_without_end)
{
	expect_failure(BOMB("echo 'a;b 1'", "tr '\\0' a < /dev/zero") "cprof-report bomb", 1,
	               "bomb: line 2: longer than the limit of 64 MiB");
}

Test(limits, text_without_end)
{
	expect_failure(BOMB("echo 'a;b 1'", "yes \"# $(printf %0500d 0)\"") "cprof-report bomb", 1,
	               "expands past the limit");
}

Test(limits, a_message_without_end)
{
	expect_failure(BOMB("printf '\\x32\\0'", "cat /dev/zero") "cprof-report --from pprof bomb", 1,
	               "larger than the limit of 1024 MiB");
}

Test(limits, depth_and_wrappers)
{
	expect_failure("{ head -1000001 <(yes f) | tr '\\n' ';'; echo ' 1'; } | cprof-report -", 1,
	               "line 1: a stack is deeper than the limit");
	expect_failure("echo 'a 1' | gzip | gzip | zstd | gzip | gzip | cprof-report -", 1,
	               "compressed more than");
}
