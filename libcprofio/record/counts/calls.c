/* Function entries and calls, as samples of the callee under its call site. */
#include "record/counts/harvest.h"

static const struct function *function_of(const struct cprof_profile *profile, struct line frame)
{
	return profile_function(profile, frame.function);
}

/* The optimizer's copies of f have names such as f.constprop.0. */
static struct span origin_of(const struct cprof_profile *profile, struct line frame)
{
	struct span name = profile_string(profile, function_of(profile, frame)->name);
	return span_head(name, strcspn(name.data, "."));
}

/* An inlined copy may lack the qualified name of the function, but starts where that does. */
static bool is_same_function(const struct cprof_profile *profile, struct line a, struct line b)
{
	const struct function *first = function_of(profile, a), *second = function_of(profile, b);
	return span_equal(origin_of(profile, a), origin_of(profile, b)) ||
	       (first->start_line && first->start_line == second->start_line &&
	        first->file == second->file);
}

/* The function at the address that the compiler passed. That may be a stub in the procedure linkage
 * table, or a library's copy of an inline function, and then the hook's own place says more. */
static const struct line *find_callee(const struct cprof_profile *profile,
                                      const struct tally *tally)
{
	const struct location *function = profile_location(profile, tally->locations[FUNCTION]);
	const struct location *hook = profile_location(profile, tally->locations[HOOK_SITE]);
	const struct line *passed =
	    function->line_count ? &function->lines[function->line_count - 1] : NULL;
	if (hook->line_count && (!passed || (!function_of(profile, *passed)->file &&
	                                     (function_of(profile, hook->lines[0])->file ||
	                                      function->mapping != hook->mapping))))
		return &hook->lines[0];
	return passed;
}

/* If the callee was inlined, the frame that it was inlined into. */
static const struct line *find_inliner(const struct cprof_profile *profile,
                                       const struct location *hook, struct line callee)
{
	for (size_t i = 0; i < hook->line_count; i++)
		if (is_same_function(profile, hook->lines[i], callee))
			return i + 1 < hook->line_count ? &hook->lines[i + 1] : NULL;
	/* Without debug information, the hook is seen only in the function around the callee. */
	return hook->line_count ? &hook->lines[hook->line_count > 1] : NULL;
}

/* Notes the function that an inlined copy stands for, so that as a caller it gets the same name. */
static struct cprof_error *note_alias(const struct cprof_profile *profile,
                                      const struct tally *tally, struct map *aliases)
{
	const struct location *hook = profile_location(profile, tally->locations[HOOK_SITE]);
	const struct line *callee = find_callee(profile, tally);
	if (hook->line_count < 2 || !callee || !is_same_function(profile, hook->lines[0], *callee))
		return NULL;
	uint64_t *alias = map_put(aliases, hook->lines[0].function);
	TRY_ALLOC(alias);
	*alias = callee->function;
	return NULL;
}

static uint32_t caller_location(struct harvest *harvest, const struct map *aliases, uint32_t place,
                                struct line frame)
{
	const uint64_t *alias = map_get(aliases, frame.function);
	frame.function = alias ? *alias : frame.function;
	return harvest_narrow(harvest, place, frame);
}

static struct cprof_error *add_calls(struct harvest *harvest, const struct tally *tally,
                                     const struct map *aliases)
{
	struct cprof_profile *profile = harvest->profile;
	const uint32_t *at = tally->locations;
	const struct location *hook = profile_location(profile, at[HOOK_SITE]);
	const struct location *site = profile_location(profile, at[CALL_SITE]);
	const struct line *callee = find_callee(profile, tally);
	const struct line *inliner = callee ? find_inliner(profile, hook, *callee) : NULL;

	uint32_t stack[] = {at[FUNCTION], at[CALL_SITE]};
	if (callee)
		stack[0] = harvest_narrow(harvest, at[FUNCTION], (struct line){callee->function});
	if (inliner)
		stack[1] = caller_location(harvest, aliases, at[HOOK_SITE], *inliner);
	else if (site->line_count)
		stack[1] = caller_location(harvest, aliases, at[CALL_SITE], site->lines[0]);

	bool with_site = tally->kinds & CPROF_CALLS;
	struct sample sample = {profile_add_stack(profile, stack, 1 + with_site), tally->labels};
	if (tally->kinds & CPROF_FUNCTIONS)
		TRY(harvest_add(harvest, sample, MEASURE_ENTRIES, tally->count));
	return with_site ? harvest_add(harvest, sample, MEASURE_CALLS, tally->count) : NULL;
}

struct cprof_error *harvest_calls(struct harvest *harvest)
{
	TRY(symbolizer_run(&harvest->symbolizer, harvest->profile));
	CLEANUP(map_deinit) struct map aliases = {0};
	vec_each (tally, &harvest->tallies)
		TRY(note_alias(harvest->profile, tally, &aliases));
	vec_each (tally, &harvest->tallies)
		if (tally->kinds != CPROF_LINES)
			TRY(add_calls(harvest, tally, &aliases));
	return NULL;
}
