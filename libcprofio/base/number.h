/* Numbers in text that has no terminator. Each parser wants the whole span to be the number. */
#pragma once

#include "base/span.h"

/* Digits in base 10 or 16, with no sign or prefix. False also if the number passes 64 bits. */
bool number_parse_u64(struct span text, unsigned base, uint64_t *ret);

/* Decimal digits after an optional sign. */
bool number_parse_i64(struct span text, int64_t *ret);

enum number_status { NUMBER_OK, NUMBER_INVALID, NUMBER_TOO_LARGE };

/* A decimal such as -12, 3., .5 or 1.5e3, times 10^decimals, rounded half away from zero. No
 * floating point is involved, so the result is exact. */
enum number_status number_parse_scaled(struct span text, int decimals, int64_t *ret);

/* A decimal with no exponent, times a positive factor, rounded half away from zero. Nine decimals
 * count. False if it is invalid or too large. */
bool number_parse_times(struct span text, int64_t factor, int64_t *ret);

/* value * numerator / denominator, rounded half away from zero. False if it is too large. */
bool number_scale(int64_t value, int64_t numerator, int64_t denominator, int64_t *ret);
