#include "codec/json.h"

#include "base/arena.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/vec.h"

#include <setjmp.h>
#include <yajl/yajl_parse.h>

enum { CHUNK_BYTES = 64 << 10 };

/* An object or array that has been opened. */
struct level {
	const struct json_rule *rule;  /* NULL if it is passed over */
	const struct json_rule *child; /* the first rule for its next value, or NULL */
};

struct parser {
	const struct json_reader *reader;
	void *context;
	yajl_handle yajl;
	VEC(struct level) levels;
	uint64_t chunk_offset;
	uint64_t token_end; /* the offset after the last whole token */
	bool done;
	struct cprof_error *err;
	/* yajl does not check its allocations, so one that fails jumps out of it. */
	struct arena memory;
	jmp_buf no_memory;
};

static const struct json_rule top_rule = {.key = "document", .type = JSON_OBJECT, .id = JSON_TOP};

/* Each block follows its capacity. yajl grows some in small steps, hence the doubling. */
static void *reallocate(void *context, void *old, size_t size)
{
	struct parser *parser = context;
	size_t capacity = old ? ((uint64_t *)old)[-1] : 0;
	if (old && size <= capacity)
		return old;
	size = MAX(size, 2 * capacity);
	uint64_t *block = arena_alloc(&parser->memory, sizeof(*block) + size);
	if (!block)
		longjmp(parser->no_memory, 1);
	*block++ = size;
	return old ? memcpy(block, old, capacity) : block;
}

static void *allocate(void *context, size_t size)
{
	return reallocate(context, NULL, size);
}

static void release(void *context UNUSED, void *block UNUSED)
{
	/* The arena is released as a whole. */
}

static void note_token(struct parser *parser)
{
	parser->token_end = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
}

/* Ends a callback: gives what yajl wants from it. */
static int go_on(struct parser *parser, struct cprof_error *err)
{
	if (unlikely(err))
		parser->err = error_add_place(err, ERROR_AT_BYTE, parser->token_end - 1);
	return !err && !parser->done;
}

/* The first rule from `rule` on for this key, or with no key's data for an array's items. */
static const struct json_rule *find_rule(const struct parser *parser, const struct json_rule *rule,
                                         int parent, struct span key)
{
	for (; rule < parser->reader->rules + parser->reader->rule_count; rule++)
		if (rule->parent == parent &&
		    (!rule->key || (key.size && *key.data == *rule->key && span_is(key, rule->key))))
			return rule;
	return NULL;
}

static struct cprof_error *wrong_type(const struct json_rule *rule, const char *name)
{
	static const char *const types[] = {"an object", "an array", "a string", "a number"};
	return error_new(CPROF_ERR_CORRUPT, "%s\"%s\" must be %s", rule->key ? "" : "an item of ", name,
	                 types[rule->type]);
}

/* Hands a value to the reader. *ret is its rule, or NULL if it has none. */
static struct cprof_error *visit(struct parser *parser, int type, struct span text,
                                 const struct json_rule **ret)
{
	note_token(parser);
	if (!parser->levels.len) {
		*ret = &top_rule;
		return type == JSON_OBJECT ? NULL : error_new(CPROF_ERR_CORRUPT, "expected a JSON object");
	}
	const struct level *level = &vec_last(&parser->levels);
	const struct json_rule *rule = *ret = level->child;
	if (!rule)
		return NULL;
	const char *name = rule->key ? rule->key : level->rule->key;
	if (!name)
		name = parser->levels.items[parser->levels.len - 2].rule->key;
	while ((int)rule->type != type)
		if (!(rule = find_rule(parser, rule + 1, rule->parent, span_of(name))))
			return wrong_type(level->child, name);
	*ret = rule;
	struct json_value value = {rule->id, name, text, parser->token_end - 1};
	return parser->reader->value(parser->context, &value);
}

static int on_scalar(void *parser, int type, struct span text)
{
	const struct json_rule *rule;
	return go_on(parser, visit(parser, type, text, &rule));
}

static int on_boolean(void *parser, int value UNUSED)
{
	return on_scalar(parser, -1, SPAN(""));
}

/* A null stands for a key that is not there, but in an array it would shift the other items. */
static int on_null(void *context)
{
	struct parser *parser = context;
	const struct json_rule *rule = parser->levels.len ? vec_last(&parser->levels).child : NULL;
	if (!rule || !rule->key)
		return on_scalar(parser, -1, SPAN(""));
	note_token(parser);
	return true;
}

static int on_number(void *parser, const char *text, size_t size)
{
	return on_scalar(parser, JSON_NUMBER, (struct span){text, size});
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
	return on_scalar(parser, JSON_STRING, (struct span){(const char *)text, size});
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
	struct parser *parser = context;
	struct level *level = &vec_last(&parser->levels);
	note_token(parser);
	if (level->rule)
		level->child = find_rule(parser, parser->reader->rules, level->rule->id,
		                         (struct span){(const char *)text, size});
	return true;
}

static struct cprof_error *open_level(struct parser *parser, enum json_type type)
{
	struct level level = {0};
	TRY(visit(parser, type, SPAN(""), &level.rule));
	if (parser->levels.len >= LIMIT_JSON_NESTING)
		return error_new(CPROF_ERR_LIMIT, "the JSON is nested deeper than the limit of %d levels",
		                 LIMIT_JSON_NESTING);
	if (level.rule && type == JSON_ARRAY)
		level.child = find_rule(parser, parser->reader->rules, level.rule->id, SPAN(""));
	TRY_ALLOC(vec_push(&parser->levels, level));
	return NULL;
}

static int on_object(void *parser)
{
	return go_on(parser, open_level(parser, JSON_OBJECT));
}

static int on_array(void *parser)
{
	return go_on(parser, open_level(parser, JSON_ARRAY));
}

static int on_end(void *context)
{
	struct parser *parser = context;
	const struct json_rule *rule = parser->levels.items[--parser->levels.len].rule;
	note_token(parser);
	parser->done = !parser->levels.len;
	return go_on(parser, rule ? parser->reader->end(parser->context, rule->id) : NULL);
}

static struct cprof_error *syntax_error(struct parser *parser)
{
	struct span text = span_of((const char *)yajl_get_error(parser->yajl, false, NULL, 0));
	/* The text reads "KIND error: CAUSE.\n". */
	struct span kind = text;
	span_split(&text, ':', &kind);
	text = span_trim(text.data ? text : kind);
	text.size -= span_ends(text, SPAN("."));
	uint64_t offset = parser->chunk_offset + yajl_get_bytes_consumed(parser->yajl);
	return error_at_byte(offset, "not valid JSON: %.*s", SPAN_ARGS(text));
}

static struct cprof_error *parse_chunks(struct parser *parser, struct input *in)
{
	for (;;) {
		parser->chunk_offset = input_offset(in);
		uint64_t pending = parser->chunk_offset - parser->token_end;
		if (pending > LIMIT_LINE_BYTES)
			return error_add_place(error_new(CPROF_ERR_LIMIT,
			                                 "a JSON value is longer than the limit of %d MiB",
			                                 (int)(LIMIT_LINE_BYTES >> 20)),
			                       ERROR_AT_BYTE, parser->token_end);
		/* yajl scans an unfinished token again with each chunk, so chunks grow with it. */
		size_t want = MAX(CHUNK_BYTES, pending);
		struct span chunk;
		TRY(input_peek(in, want, &chunk));
		chunk = span_head(chunk, want);
		if (!chunk.size)
			return error_at_byte(parser->chunk_offset, "the JSON is cut short");
		yajl_status status = yajl_parse(parser->yajl, (const uint8_t *)chunk.data, chunk.size);
		if (status == yajl_status_error)
			return syntax_error(parser);
		input_skip(in, parser->done ? parser->token_end - parser->chunk_offset : chunk.size);
		if (status != yajl_status_ok)
			return parser->err;
	}
}

static struct cprof_error *parse(struct parser *parser, struct input *in)
{
	static const yajl_callbacks callbacks = {
	    .yajl_null = on_null,
	    .yajl_boolean = on_boolean,
	    .yajl_number = on_number,
	    .yajl_string = on_string,
	    .yajl_start_map = on_object,
	    .yajl_map_key = on_key,
	    .yajl_end_map = on_end,
	    .yajl_start_array = on_array,
	    .yajl_end_array = on_end,
	};
	yajl_alloc_funcs allocator = {allocate, reallocate, release, parser};
	if (setjmp(parser->no_memory))
		return &error_no_memory;
	parser->yajl = yajl_alloc(&callbacks, &allocator, parser);
	/* A name may hold any bytes, as in the other formats. */
	yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
	return parse_chunks(parser, in);
}

struct cprof_error *json_read_object(struct input *in, const struct json_reader *reader,
                                     void *context)
{
	struct parser parser = {.reader = reader, .context = context, .token_end = input_offset(in)};
	struct cprof_error *err = parse(&parser, in);
	vec_free(&parser.levels);
	arena_deinit(&parser.memory);
	return err;
}

struct cprof_error *json_read(struct input *in, const struct json_reader *reader, void *context)
{
	TRY(json_read_object(in, reader, context));
	for (;;) {
		struct span bytes;
		TRY(input_peek(in, 1, &bytes));
		if (!bytes.size)
			return NULL;
		size_t rest = span_trim_start(bytes).size;
		input_skip(in, bytes.size - rest);
		if (rest)
			return error_at_byte(input_offset(in), "more text follows the end of the JSON");
	}
}

struct cprof_error *json_number(const struct json_value *value, int decimals, int64_t *ret)
{
	if (likely((!decimals && number_parse_i64(value->text, ret)) ||
	           number_parse_scaled(value->text, decimals, ret) == NUMBER_OK))
		return NULL;
	return error_at_byte(value->offset, "overflow: %.*s in \"%s\" does not fit in 64 bits",
	                     SPAN_ARGS(span_head(value->text, 40)), value->name);
}

struct cprof_error *json_amount(const struct json_value *value, int decimals, int64_t *ret)
{
	TRY(json_number(value, decimals, ret));
	if (likely(*ret >= 0))
		return NULL;
	return error_at_byte(value->offset, "%.*s in \"%s\" is negative",
	                     SPAN_ARGS(span_head(value->text, 40)), value->name);
}

static bool take_prefix(struct span *text, const char *prefix)
{
	bool found = span_starts(*text, span_of(prefix));
	if (found)
		*text = span_from(*text, strlen(prefix));
	return found;
}

bool json_starts_with_key(struct span text, const char *key, const char *value_start)
{
	text = span_trim_start(text);
	if (!take_prefix(&text, "\"") || !take_prefix(&text, key) || !take_prefix(&text, "\""))
		return false;
	text = span_trim_start(text);
	return take_prefix(&text, ":") && span_starts(span_trim_start(text), span_of(value_start));
}

bool json_has_key(struct span text, const char *key, const char *value_start)
{
	const char *end = span_end(text);
	for (const char *at = text.data; at < end; at++) {
		if (!(at = span_find(span_between(at + 1, end), span_of(key))))
			break;
		if (at[-1] == '"' && json_starts_with_key(span_between(at - 1, end), key, value_start))
			return true;
	}
	return false;
}
