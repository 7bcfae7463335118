/* --fold-recursion. Of a run of frames of one function, the innermost stays, with its line. */
#include "transform/filter/rule.h"

struct folder {
	struct cprof_profile *profile;
	VEC(struct line) lines;
	u32_vec tails; /* by location: the same one without its innermost frame, once that is needed */
	u32_vec frames;
};

static void folder_deinit(struct folder *folder)
{
	vec_free(&folder->lines);
	vec_free(&folder->tails);
	vec_free(&folder->frames);
}

/* Overloads share a name, and one function may have an entry for each file that it includes. */
static bool same_function(const struct cprof_profile *profile, const struct line *a,
                          const struct line *b)
{
	const struct function *first = profile_function(profile, a->function),
	                      *second = profile_function(profile, b->function);
	return first->name == second->name && first->system_name == second->system_name &&
	       (first->file == second->file || first->start_line == second->start_line);
}

static struct cprof_error *fold_inlined(struct folder *folder, uint32_t id)
{
	const struct location *location = profile_location(folder->profile, id);
	folder->lines.len = 0;
	for (size_t i = 0; i < location->line_count; i++)
		if (!i || !same_function(folder->profile, &location->lines[i - 1], &location->lines[i]))
			TRY_ALLOC(vec_push(&folder->lines, location->lines[i]));
	if (folder->lines.len < location->line_count)
		profile_set_lines(folder->profile, id, folder->lines.items, folder->lines.len);
	return NULL;
}

/* What is left of a caller's location, or 0 for nothing. */
static uint32_t fold_caller(struct folder *folder, uint32_t callee_id, uint32_t id)
{
	const struct location *callee = profile_location(folder->profile, callee_id),
	                      *caller = profile_location(folder->profile, id);
	if (!callee->line_count || !caller->line_count)
		return id == callee_id ? 0 : id;
	if (!same_function(folder->profile, &callee->lines[callee->line_count - 1], &caller->lines[0]))
		return id;
	struct location tail = *caller;
	if (--tail.line_count && !folder->tails.items[id])
		folder->tails.items[id] = profile_add_location(folder->profile, tail, caller->lines + 1);
	return folder->tails.items[id];
}

struct cprof_error *fold_recursion(struct cprof_profile *profile)
{
	CLEANUP(folder_deinit) struct folder folder = {profile};
	TRY_ALLOC(vec_resize(&folder.tails, table_len(&profile->locations)));
	for (size_t id = 1; id < folder.tails.len; id++)
		TRY(fold_inlined(&folder, id));
	for (size_t id = 1; id < table_len(&profile->stacks); id++) {
		struct stack stack = profile_stack(profile, id);
		TRY_ALLOC(vec_reserve(&folder.frames, stack.depth));
		size_t depth = 0;
		bool changed = false;
		for (size_t i = 0; i < stack.depth; i++) {
			uint32_t left = i ? fold_caller(&folder, stack.locations[i - 1], stack.locations[i])
			                  : stack.locations[0];
			changed |= left != stack.locations[i];
			if (left)
				folder.frames.items[depth++] = left;
		}
		if (changed)
			profile_set_stack(profile, id, (struct stack){folder.frames.items, depth});
	}
	return NULL;
}
