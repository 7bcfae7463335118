/* For tests that call the library. */
#pragma once

#include "base/error.h"

#include <criterion/criterion.h>

/* The call returns no error. */
#define assert_ok(call)                                               \
	do {                                                              \
		struct cprof_error *err_ = (call);                            \
		cr_assert(!err_, "%s: %s", #call, err_ ? err_->message : ""); \
	} while (0)

/* The call returns an error of this code, whose message contains the text. */
#define expect_error(call, expected_code, text)                                                   \
	do {                                                                                          \
		struct cprof_error *err_ = (call);                                                        \
		cr_expect(err_ && err_->code == (expected_code) && strstr(err_->message, text), "%s: %s", \
		          #call, err_ ? err_->message : "no error");                                      \
		cprof_error_destroy(err_);                                                                \
	} while (0)

/* A seeded generator for property tests: a number below `bound`. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (*state >> 32 | *state << 32) % bound;
}
