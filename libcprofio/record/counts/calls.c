/* Function entries and calls, as samples of the callee under its call site. */
#include "record/counts/harvest.h"

static const struct function *function_of(const struct cprof_profile *profile, struct line frame)
{
	return profile_function(profile, frame.function);
}

/* The optimizer's copies of f have names such as f.constprop.0. */
static struct span origin_of(const struct cprof_profile *profile, struct line frame)
{
	struct span name = profile_string(profile, function_of(profile, frame)->name), origin = name;
	span_split(&name, '.', &origin);
	return origin;
}

/* The function at the address that the compiler passed. That may be a stub in the procedure linkage
 * table, or a library's copy of an inline function, and then the hook's own place says more. */
static const struct line *find_callee(const struct cprof_profile *profile,
                                      const struct location *function, const struct location *hook)
{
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
		if (span_equal(origin_of(profile, hook->lines[i]), origin_of(profile, callee)))
			return i + 1 < hook->line_count ? &hook->lines[i + 1] : NULL;
	/* Without debug information, the hook is seen only in the function around the callee. */
	return hook->line_count ? &hook->lines[hook->line_count > 1] : NULL;
}

static struct cprof_error *add_calls(struct harvest *harvest, const struct tally *tally)
{
	struct cprof_profile *profile = harvest->profile;
	const uint32_t *at = tally->locations;
	const struct location *hook = profile_location(profile, at[HOOK_SITE]);
	const struct location *site = profile_location(profile, at[CALL_SITE]);
	const struct line *callee = find_callee(profile, profile_location(profile, at[FUNCTION]), hook);
	const struct line *inliner = callee ? find_inliner(profile, hook, *callee) : NULL;

	uint32_t stack[] = {at[FUNCTION], at[CALL_SITE]};
	if (callee)
		stack[0] = harvest_narrow(harvest, at[FUNCTION], (struct line){callee->function});
	if (inliner)
		stack[1] = harvest_narrow(harvest, at[HOOK_SITE], *inliner);
	else if (site->line_count)
		stack[1] = harvest_narrow(harvest, at[CALL_SITE], site->lines[0]);

	bool with_site = tally->kinds & CPROF_CALLS;
	struct sample sample = {profile_add_stack(profile, stack, 1 + with_site), tally->labels};
	if (tally->kinds & CPROF_FUNCTIONS)
		TRY(harvest_add(harvest, sample, MEASURE_ENTRIES, tally->count));
	return with_site ? harvest_add(harvest, sample, MEASURE_CALLS, tally->count) : NULL;
}

struct cprof_error *harvest_calls(struct harvest *harvest)
{
	TRY(symbolizer_run(&harvest->symbolizer, harvest->profile));
	vec_each (tally, &harvest->tallies)
		if (tally->kinds != CPROF_LINES)
			TRY(add_calls(harvest, tally));
	return NULL;
}
