#include "transform/drop_frames.h"

#include "base/pattern.h"

struct span drop_frames_short_name(struct span name)
{
	const struct span anonymous = SPAN("(anonymous namespace)"), call = SPAN("operator()");
	name = span_from(name, span_starts(name, SPAN(".")));
	for (size_t at = 0; at < name.size; at++) {
		struct span rest = span_from(name, at);
		if (span_starts(rest, anonymous))
			at += anonymous.size - 1;
		else if (span_starts(rest, call))
			at += call.size - 1;
		else if (*rest.data == '(')
			return span_head(name, at);
	}
	return name;
}

static struct cprof_error *compile(const struct cprof_profile *profile, uint32_t expression,
                                   const char *field, struct pattern **ret)
{
	struct cprof_error *err =
	    expression ? pattern_create(profile_string(profile, expression), true, ret) : NULL;
	/* The fault is the file's, not the user's. */
	if (err && err->code == CPROF_ERR_USAGE)
		err->code = CPROF_ERR_CORRUPT;
	return error_wrap(err, "the profile's %s", field);
}

static struct cprof_error *match_functions(const struct cprof_profile *profile, u8_vec *ret)
{
	CLEANUP(pattern_cleanup) struct pattern *drop = NULL;
	CLEANUP(pattern_cleanup) struct pattern *keep = NULL;
	TRY(compile(profile, profile->drop_frames, "drop_frames", &drop));
	TRY(compile(profile, profile->keep_frames, "keep_frames", &keep));
	TRY_ALLOC(vec_resize(ret, table_len(&profile->functions)));
	for (size_t id = 0; id < ret->len; id++) {
		uint32_t name = profile_function(profile, id)->name;
		struct span text = drop_frames_short_name(profile_string(profile, name));
		ret->items[id] =
		    name && pattern_matches(drop, text) && !(keep && pattern_matches(keep, text));
	}
	return error_first(pattern_error(drop), pattern_error(keep));
}

enum { CUT_NOTHING, CUT_CALLEES, CUT_ALL };

/* A match on an inlined frame leaves the frames outside it. */
static int cut_location(struct cprof_profile *profile, uint32_t id, const u8_vec *dropped)
{
	const struct location *location = profile_location(profile, id);
	size_t first_kept = location->line_count;
	while (first_kept && !dropped->items[location->lines[first_kept - 1].function])
		first_kept--;
	if (!first_kept)
		return CUT_NOTHING;
	if (first_kept == location->line_count)
		return CUT_ALL;
	profile_set_lines(profile, id, location->lines + first_kept, location->line_count - first_kept);
	return CUT_CALLEES;
}

/* Matches at the root are spared, so that a stack is never lost whole. */
static void cut_stack(struct cprof_profile *profile, uint32_t id, const u8_vec *cuts)
{
	struct stack stack = profile_stack(profile, id);
	size_t at = stack.depth;
	while (at && cuts->items[stack.locations[at - 1]])
		at--;
	while (at && !cuts->items[stack.locations[at - 1]])
		at--;
	if (at && (at -= cuts->items[stack.locations[at - 1]] == CUT_CALLEES))
		profile_set_stack(profile, id, (struct stack){stack.locations + at, stack.depth - at});
}

struct cprof_error *drop_frames_apply(struct cprof_profile *profile)
{
	if (profile->drop_frames) {
		AUTO_VEC u8_vec dropped = {0};
		AUTO_VEC u8_vec cuts = {0};
		TRY(match_functions(profile, &dropped));
		TRY_ALLOC(vec_resize(&cuts, table_len(&profile->locations)));
		for (size_t id = 0; id < cuts.len; id++)
			cuts.items[id] = cut_location(profile, id, &dropped);
		for (size_t id = 0; id < table_len(&profile->stacks); id++)
			cut_stack(profile, id, &cuts);
	}
	profile->drop_frames = profile->keep_frames = 0;
	return profile_error(profile);
}
