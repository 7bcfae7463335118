#include "base/number.h"

static unsigned digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

bool number_parse_u64(struct span text, unsigned base, uint64_t *ret)
{
	uint64_t value = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = digit_value(text.data[i]);
		if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*ret = value;
	return text.size > 0;
}

/* Takes a sign off the text, and tells whether it was a minus. */
static bool take_sign(struct span *text)
{
	bool negative = text->size && *text->data == '-';
	if (negative || (text->size && *text->data == '+'))
		*text = span_from(*text, 1);
	return negative;
}

static struct span take_digits(struct span *text)
{
	size_t n = 0;
	while (n < text->size && is_digit(text->data[n]))
		n++;
	struct span digits = span_head(*text, n);
	*text = span_from(*text, n);
	return digits;
}

static bool apply_sign(uint64_t size, bool negative, int64_t *ret)
{
	return !(negative ? __builtin_sub_overflow(0, size, ret)
	                  : __builtin_add_overflow(0, size, ret));
}

bool number_parse_i64(struct span text, int64_t *ret)
{
	bool negative = take_sign(&text);
	uint64_t size;
	return number_parse_u64(text, 10, &size) && apply_sign(size, negative, ret);
}

enum number_status number_parse_scaled(struct span text, int decimals, int64_t *ret)
{
	enum { MAX_EXPONENT = 400 }; /* beyond any double, which bounds the loop below */
	bool negative = take_sign(&text);
	struct span whole = take_digits(&text), fraction = {0};
	if (text.size && *text.data == '.') {
		text = span_from(text, 1);
		fraction = take_digits(&text);
	}
	int64_t exponent = 0;
	if (!whole.size && !fraction.size)
		return NUMBER_INVALID;
	if (text.size &&
	    ((*text.data | 0x20) != 'e' || !number_parse_i64(span_from(text, 1), &exponent)))
		return NUMBER_INVALID;

	/* The first `kept` digits make the result, and the next one rounds it. */
	int64_t kept = (int64_t)whole.size + decimals + MAX(MIN(exponent, MAX_EXPONENT), -MAX_EXPONENT);
	uint64_t size = 0;
	for (int64_t i = 0; i <= kept; i++) {
		size_t at = i;
		unsigned digit = at < whole.size                   ? whole.data[at] - '0'
		                 : at - whole.size < fraction.size ? fraction.data[at - whole.size] - '0'
		                                                   : 0;
		if ((i < kept && __builtin_mul_overflow(size, 10, &size)) ||
		    __builtin_add_overflow(size, i < kept ? digit : digit >= 5, &size))
			return NUMBER_TOO_LARGE;
	}
	return apply_sign(size, negative, ret) ? NUMBER_OK : NUMBER_TOO_LARGE;
}

bool number_scale(int64_t value, int64_t numerator, int64_t denominator, int64_t *ret)
{
	unsigned __int128 size = (unsigned __int128)magnitude(value) * magnitude(numerator);
	size = (size + magnitude(denominator) / 2) / magnitude(denominator);
	return size <= UINT64_MAX &&
	       apply_sign((uint64_t)size, (value < 0) ^ (numerator < 0) ^ (denominator < 0), ret);
}

bool number_parse_times(struct span text, int64_t factor, int64_t *ret)
{
	bool negative = take_sign(&text);
	struct span digits = take_digits(&text);
	uint64_t size = 0;
	int64_t billionths = 0, fraction = 0;
	if (text.size && !(digits.size && span_is(text, ".")) &&
	    (*text.data != '.' || number_parse_scaled(text, 9, &billionths) ||
	     !number_scale(billionths, factor, NS_PER_SECOND, &fraction)))
		return false;
	if ((digits.size || !text.size) && !number_parse_u64(digits, 10, &size))
		return false;
	return !__builtin_mul_overflow(size, factor, &size) &&
	       !__builtin_add_overflow(size, fraction, &size) && apply_sign(size, negative, ret);
}
