/* Sections of source: PATH, PATH:LINE or PATH:FIRST-LAST. */
#include "base/buffer.h"
#include "base/number.h"
#include "base/path.h"
#include "transform/filter/rule.h"

#include <limits.h>

static struct cprof_error *fault(const struct rule *rule, const char *at, const char *cause)
{
	return error_fault_in(rule->argument, strlen(rule->argument), at - rule->argument,
	                      "bad section: %s", cause);
}

static struct cprof_error *parse_line(const struct rule *rule, struct span text, int64_t *ret)
{
	if (!text.size || !is_digit(*text.data) || !number_parse_i64(text, ret) || !*ret)
		return fault(rule, text.data,
		             "a line number from 1 belongs here, as in PATH:LINE or PATH:FIRST-LAST");
	return NULL;
}

static struct cprof_error *parse_range(struct rule *rule, struct span text)
{
	struct span first;
	span_split(&text, '-', &first);
	TRY(parse_line(rule, first, &rule->first));
	TRY(parse_line(rule, text.data ? text : first, &rule->last));
	rule->has_range = true;
	return rule->last < rule->first ? fault(rule, text.data, "the range ends before it starts")
	                                : NULL;
}

static struct cprof_error *parse_path(struct rule *rule, struct span path)
{
	/* The way from the user's folder to the file says nothing about its path in a profile. */
	for (struct span part, rest = path; span_split(&rest, '/', &part) && rest.size; path = rest)
		if (!span_is(part, ".") && !span_is(part, ".."))
			break;
	if (!path.size)
		return fault(rule, path.data, "the path is missing");
	rule->subject = path;
	const char *before = *path.data == '/' ? "" : "**/";
	AUTO_BUFFER struct buffer glob = {0};
	buffer_printf(&glob, "%s%.*s%s", before, SPAN_ARGS(path),
	              span_ends(path, SPAN("/")) ? "**" : "");
	TRY_ALLOC(!glob.failure && vec_push(&rule->patterns, NULL));
	size_t at = 0;
	struct cprof_error *err =
	    pattern_create_glob(buffer_span(&glob), &at, &rule->patterns.items[0]);
	if (!err || err->code != CPROF_ERR_USAGE)
		return err;
	return error_first(
	    fault(rule, path.data + MIN(at - MIN(at, strlen(before)), path.size), err->message), err);
}

struct cprof_error *section_parse(struct rule *rule)
{
	struct span text = span_of(rule->argument);
	/* A colon is part of the path if it is escaped, or more of a path follows, as in
	 * node:fs/promises. */
	const char *colon = strrchr(text.data, ':');
	if (colon && ((colon > text.data && colon[-1] == '\\') || strchr(colon, '/') ||
	              (!is_digit(colon[1]) && strpbrk(colon, ".*"))))
		colon = NULL;
	if (colon)
		TRY(parse_range(rule, span_of(colon + 1)));
	return parse_path(rule, colon ? span_between(text.data, colon) : text);
}

/* A compiler that runs in build/ records build/../src/a.c, which is not below build/. */
bool section_holds_path(const struct rule *rule, struct span path)
{
	char plain[PATH_MAX];
	if (path.size < sizeof(plain) && span_find(path, SPAN("./"))) {
		size_t size = 0;
		path_follow(plain, &size, path);
		path = (struct span){plain, size ? size - 1 : 0};
	}
	return pattern_matches(rule->patterns.items[0], path);
}

bool section_holds(struct rule *rule, const struct cprof_profile *profile, const struct line *line)
{
	const struct function *function = profile_function(profile, line->function);
	if (!function->file || !rule_matches_string(rule, profile, function->file))
		return false;
	bool is_whole_function = !line->line && function->end_line;
	int64_t first = is_whole_function ? function->start_line : line->line;
	int64_t last = is_whole_function ? function->end_line : line->line;
	return !rule->has_range || (last >= rule->first && first <= rule->last);
}
