#include "support/shell.h"

Test(fuzz_inputs, every_kept_input_runs_clean)
{
	expect_contains(run_ok("for folder in \"$CPROF_SOURCE\"/tests/fuzz/inputs/*/; do\n"
	                       "  find \"$folder\" -type f -exec \"$CPROF_BUILD/fuzz/$(basename "
	                       "\"$folder\")\" {} + 2>&1 | tee /dev/stderr\n"
	                       "done"),
	                "perf-script/example: running");
}
