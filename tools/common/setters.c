/* The setters that options.h declares. */
#include "base/number.h"
#include "common/options.h"

OPTION_SETTER(option_flag)
{
	*(bool *)field = true;
	return NULL;
}

OPTION_SETTER(option_constant)
{
	*(int *)field = option->constant;
	return NULL;
}

OPTION_SETTER(option_text)
{
	*(const char **)field = argument;
	return NULL;
}

OPTION_SETTER(option_texts)
{
	TRY_ALLOC(vec_push((text_vec *)field, argument));
	return NULL;
}

OPTION_SETTER(option_count)
{
	int64_t count;
	if (!number_parse_i64(span_of(argument), &count) || count < option->constant)
		return error_new(CPROF_ERR_USAGE, "'%s' is not a whole number of at least %d", argument,
		                 option->constant);
	*(size_t *)field = count;
	return NULL;
}

OPTION_SETTER(option_choice)
{
	int place = option->constant;
	for (struct span word, rest = span_of(option->argument); span_split(&rest, '|', &word);
	     place++) {
		if (span_is(word, argument)) {
			*(int *)field = place;
			return NULL;
		}
	}
	return error_new(CPROF_ERR_USAGE, "'%s' is not one of %s", argument, option->argument);
}

OPTION_SETTER(option_seconds)
{
	if (!number_parse_times(span_of(argument), NS_PER_SECOND, field) || *(int64_t *)field <= 0)
		return error_new(CPROF_ERR_USAGE, "'%s' is not a positive number of seconds", argument);
	return NULL;
}
