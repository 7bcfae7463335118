/* Borrowed bytes with a length. Names from a profile may hold any byte, NUL included. */
#pragma once

#include "base/util.h"

struct span {
	const char *data;
	size_t size;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})
/* The arguments for "%.*s". */
#define SPAN_ARGS(s) (int)(s).size, (s).data

static inline struct span span_of(const char *text)
{
	return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span s)
{
	return s.data + s.size;
}

/* The first n bytes, or all if there are fewer. */
static inline struct span span_head(struct span s, size_t n)
{
	return (struct span){s.data, MIN(n, s.size)};
}

/* What follows the first n bytes, which must exist. */
static inline struct span span_from(struct span s, size_t n)
{
	return (struct span){s.data + n, s.size - n};
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline bool span_is(struct span s, const char *text)
{
	return span_equal(s, span_of(text));
}

static inline bool span_starts(struct span s, struct span prefix)
{
	return span_equal(span_head(s, prefix.size), prefix);
}

static inline bool span_ends(struct span s, struct span suffix)
{
	return s.size >= suffix.size && span_equal(span_from(s, s.size - suffix.size), suffix);
}

/* The first occurrence of needle, or NULL. */
static inline const char *span_find(struct span s, struct span needle)
{
	return s.size ? memmem(s.data, s.size, needle.data, needle.size) : NULL;
}

/* Bytewise order. */
static inline int span_compare(struct span a, struct span b)
{
	int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
	return order ? order : COMPARE(a.size, b.size);
}

/* The length of the prefix that the two share. */
static inline size_t span_common(struct span a, struct span b)
{
	size_t n = 0, most = MIN(a.size, b.size);
	while (n + 16 <= most && !memcmp(a.data + n, b.data + n, 16))
		n += 16;
	while (n < most && a.data[n] == b.data[n])
		n++;
	return n;
}

/* Takes the text before the first separator off *rest. False once everything has been taken. */
static inline bool span_split(struct span *rest, char separator, struct span *ret)
{
	if (!rest->data)
		return false;
	const char *at = memchr(rest->data, separator, rest->size);
	*ret = at ? span_between(rest->data, at) : *rest;
	*rest = at ? span_between(at + 1, span_end(*rest)) : (struct span){0};
	return true;
}

/* These three ignore the locale, unlike <ctype.h>. */
static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline struct span span_trim_start(struct span s)
{
	while (s.size && is_space(*s.data))
		s = span_from(s, 1);
	return s;
}

static inline struct span span_trim_end(struct span s)
{
	while (s.size && is_space(s.data[s.size - 1]))
		s.size--;
	return s;
}

static inline struct span span_trim(struct span s)
{
	return span_trim_end(span_trim_start(s));
}

/* Takes the first word off *rest. It is empty once there are no more. */
static inline struct span span_take_word(struct span *rest)
{
	const char *start = span_trim_start(*rest).data, *at = start, *end = span_end(*rest);
	while (at < end && !is_space(*at))
		at++;
	*rest = span_between(at, end);
	return span_between(start, at);
}

/* What follows the last slash of a path. */
static inline struct span span_basename(struct span path)
{
	const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	return slash ? span_between(slash + 1, span_end(path)) : path;
}
