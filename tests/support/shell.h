/* Runs commands as a user would. Each test has a scratch folder of its own, which is its working
 * directory from the first of these calls on, and is removed afterwards. In a command, the tools
 * are on PATH, $CPROF_SOURCE is the source tree, $CPROF_BUILD the build folder and $PROGRAMS the
 * folder of programs to profile. */
#pragma once

#include "base/span.h"

#include <criterion/criterion.h>

/* The texts last until the test ends. */
struct ran {
	int status; /* 128+N after signal N */
	const char *out, *err;
};

/* Runs a script with `bash -e -o pipefail`. */
PRINTF_LIKE(1, 2) struct ran run(const char *fmt, ...);

/* Likewise, but the script must succeed. Returns its standard output. */
PRINTF_LIKE(1, 2) const char *run_ok(const char *fmt, ...);

/* Enters the scratch folder, for a test that only calls the library. */
void enter_scratch(void);

/* For a test that links the libraries or makes allocations fail. The runtimes of the sanitizers and
 * of gcov stand in the way of both. */
void skip_if_instrumented(void);

void write_file(const char *path, struct span content);
struct span read_file(const char *path);

/* The script succeeds and prints exactly this. */
#define expect_output(script, expected)                                                       \
	do {                                                                                      \
		const char *actual_ = run_ok("%s", script), *expected_ = (expected);                  \
		cr_expect(!strcmp(actual_, expected_), "%s\nprinted:\n%s\nnot:\n%s", script, actual_, \
		          expected_);                                                                 \
	} while (0)

#define expect_contains(text, part)                                         \
	do {                                                                    \
		const char *text_ = (text), *part_ = (part);                        \
		cr_expect(strstr(text_, part_), "no \"%s\" in:\n%s", part_, text_); \
	} while (0)

/* The script exits with this status, and its standard error contains the message. */
#define expect_failure(script, expected_status, message)                                      \
	do {                                                                                      \
		struct ran ran_ = run("%s", script);                                                  \
		cr_expect(ran_.status == (expected_status), "%s\nexited %d: %s", script, ran_.status, \
		          ran_.err);                                                                  \
		expect_contains(ran_.err, message);                                                   \
	} while (0)
