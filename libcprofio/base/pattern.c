#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	int failure; /* the first PCRE2 error code */
};

struct cprof_error *pattern_create(struct span expression, bool whole, struct pattern **ret)
{
	CLEANUP(pattern_cleanup) struct pattern *pattern = calloc(1, sizeof(*pattern));
	TRY_ALLOC(pattern);
	int code;
	size_t offset;
	uint32_t flags = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
	                 (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
	pattern->code =
	    pcre2_compile((PCRE2_SPTR)expression.data, expression.size, flags, &code, &offset, NULL);
	if (!pattern->code) {
		TRY_ALLOC(code != PCRE2_ERROR_HEAP_FAILED);
		PCRE2_UCHAR cause[128];
		pcre2_get_error_message(code, cause, sizeof(cause));
		return error_fault_in(expression.data, expression.size, offset, "bad pattern: %s", cause);
	}
	pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE); /* without it, matching is interpreted */
	TRY_ALLOC(pattern->match = pcre2_match_data_create(1, NULL));
	*ret = TAKE(pattern);
	return NULL;
}

struct cprof_error *pattern_create_glob(struct span glob, size_t *fault, struct pattern **ret)
{
	PCRE2_UCHAR *expression = NULL;
	size_t size = 0;
	int code =
	    pcre2_pattern_convert((PCRE2_SPTR)glob.data, glob.size,
	                          PCRE2_CONVERT_GLOB | PCRE2_CONVERT_UTF, &expression, &size, NULL);
	TRY_ALLOC(code != PCRE2_ERROR_NOMEMORY);
	if (code) {
		PCRE2_UCHAR cause[128];
		pcre2_get_error_message(code, cause, sizeof(cause));
		*fault = size;
		return error_new(CPROF_ERR_USAGE, "%s", cause);
	}
	struct cprof_error *err = pattern_create((struct span){(char *)expression, size}, false, ret);
	pcre2_converted_pattern_free(expression);
	return err;
}

static int run(struct pattern *pattern, struct span text, uint32_t flags)
{
	return pcre2_match(pattern->code, (PCRE2_SPTR)(text.size ? text.data : ""), text.size, 0, flags,
	                   pattern->match, NULL);
}

bool pattern_matches(struct pattern *pattern, struct span text)
{
	if (pattern->failure)
		return false;
	int result = run(pattern, text, 0);
	if (result == PCRE2_ERROR_JIT_STACKLIMIT)
		result = run(pattern, text, PCRE2_NO_JIT);
	if (result < PCRE2_ERROR_NOMATCH)
		pattern->failure = result;
	return result >= 0;
}

struct cprof_error *pattern_error(const struct pattern *pattern)
{
	if (!pattern || !pattern->failure)
		return NULL;
	PCRE2_UCHAR cause[128];
	pcre2_get_error_message(pattern->failure, cause, sizeof(cause));
	return error_new(CPROF_ERR_LIMIT, "a pattern is too costly to match: %s", cause);
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern);
}
