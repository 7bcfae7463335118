/* Streams a JSON document past a reader, which names the values that it wants in a table of rules.
 * Other values, and nulls, are passed over. */
#pragma once

#include "io/input.h"

enum json_type { JSON_OBJECT, JSON_ARRAY, JSON_STRING, JSON_NUMBER };

/* The id of the top-level object. A reader's own ids follow it, and stay below 255. */
enum { JSON_TOP };

/* Inside a value with the id `parent`, a value of this key and type has the id `id`. A value of
 * a type that none of its key's rules has is an error. */
struct json_rule {
	int parent;
	const char *key; /* NULL for the items of an array */
	enum json_type type;
	int id;
};

struct json_value {
	int id;
	const char *name; /* for messages: its key, or that of the array that it is in */
	struct span text; /* of a string or number; valid during the call */
	uint64_t offset;  /* of a byte at its start or end */
};

/* An error from either call gets the place of the value, unless it has one. */
struct json_reader {
	const struct json_rule *rules;
	size_t rule_count;
	/* A string, a number, or the start of an object or array. */
	struct cprof_error *(*value)(void *context, const struct json_value *value);
	/* The end of an object or array. */
	struct cprof_error *(*end)(void *context, int id);
};

/* Reads one object, and leaves what follows it unread. */
MUST_CHECK struct cprof_error *json_read_object(struct input *in, const struct json_reader *reader,
                                                void *context);

/* Reads an input that holds one object and nothing else. */
MUST_CHECK struct cprof_error *json_read(struct input *in, const struct json_reader *reader,
                                         void *context);

/* A number times 10^decimals, rounded to a whole one. */
MUST_CHECK struct cprof_error *json_number(const struct json_value *value, int decimals,
                                           int64_t *ret);

/* Likewise, for a number that cannot be negative. */
MUST_CHECK struct cprof_error *json_amount(const struct json_value *value, int decimals,
                                           int64_t *ret);

/* For probes, which must also know a document that is broken. */

/* Whether the text, after any white space, is this key, a colon and a value that starts so. */
bool json_starts_with_key(struct span text, const char *key, const char *value_start);

/* Whether that is so anywhere in the text. */
bool json_has_key(struct span text, const char *key, const char *value_start);

static inline bool json_is_object(struct span text)
{
	return span_starts(span_trim_start(text), SPAN("{"));
}
