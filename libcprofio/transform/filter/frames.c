/* The rules about frames, in pprof's order: focus and ignore see the stack as it was, then frames
 * are hidden, then --show-from and --prune-from cut what is left. */
#include "transform/filter/rule.h"

#define FOCUS_KINDS (KIND(FILTER_FOCUS) | KIND(FILTER_FOCUS_SECTION))
#define IGNORE_KINDS (KIND(FILTER_IGNORE) | KIND(FILTER_IGNORE_SECTION))
#define SHOW_KINDS (KIND(FILTER_SHOW) | KIND(FILTER_SECTION))
#define HIDE_KINDS (KIND(FILTER_HIDE) | KIND(FILTER_HIDE_SECTION) | KIND(FILTER_HIDE_SYSTEM))
#define PATTERN_KINDS                                                                   \
	(KIND(FILTER_FOCUS) | KIND(FILTER_IGNORE) | KIND(FILTER_HIDE) | KIND(FILTER_SHOW) | \
	 KIND(FILTER_SHOW_FROM))
#define FRAME_KINDS \
	(PATTERN_KINDS | SECTION_KINDS | KIND(FILTER_HIDE_SYSTEM) | KIND(FILTER_PRUNE_FROM))

/* A location's marks are the kinds of rule that it matched, and these. */
#define MARK_HIDDEN KIND(FILTER_KINDS)
#define MARK_LOST_LEAF KIND(FILTER_KINDS + 1)

struct editor {
	struct filter *filter;
	struct cprof_profile *profile;
	u8_vec system_mappings, system_functions;
	u32_vec marks;      /* by location */
	u32_vec line_marks; /* of the lines that are kept so far */
	VEC(struct line) lines;
	u32_vec frames;
};

static void editor_deinit(struct editor *editor)
{
	vec_free(&editor->system_mappings);
	vec_free(&editor->system_functions);
	vec_free(&editor->marks);
	vec_free(&editor->line_marks);
	vec_free(&editor->lines);
	vec_free(&editor->frames);
}

static bool holds_mapping(struct editor *editor, struct rule *rule, uint32_t mapping)
{
	if (rule->kind == FILTER_HIDE_SYSTEM)
		return editor->system_mappings.items[mapping];
	return KIND(rule->kind) & PATTERN_KINDS && mapping &&
	       rule_matches_string(rule, editor->profile,
	                           profile_mapping(editor->profile, mapping)->file);
}

static bool holds_line(struct editor *editor, struct rule *rule, const struct line *line)
{
	const struct cprof_profile *profile = editor->profile;
	const struct function *function = profile_function(profile, line->function);
	if (KIND(rule->kind) & PATTERN_KINDS)
		return rule_matches_string(rule, profile, function->name) ||
		       rule_matches_string(rule, profile, function->file);
	if (KIND(rule->kind) & SECTION_KINDS)
		return section_holds(rule, profile, line);
	if (rule->kind == FILTER_PRUNE_FROM)
		return function->name && rule_matches_string(rule, profile, function->name);
	return rule->kind == FILTER_HIDE_SYSTEM && editor->system_functions.items[line->function];
}

/* The kinds of rule that a line matches or, for NULL, the mapping. */
static unsigned match(struct editor *editor, uint32_t mapping, const struct line *line)
{
	unsigned kinds = 0;
	vec_each (rule, &editor->filter->rules) {
		if (line ? holds_line(editor, rule, line) : holds_mapping(editor, rule, mapping)) {
			rule->matched = true;
			kinds |= KIND(rule->kind);
		}
	}
	return kinds;
}

/* Collects the lines that are not hidden, and returns the marks that this gives the location. */
static unsigned hide_lines(struct editor *editor, const struct location *location,
                           unsigned of_mapping)
{
	unsigned marks = of_mapping, needed = editor->filter->kinds & SHOW_KINDS;
	editor->lines.len = 0;
	for (size_t i = 0; i < location->line_count; i++) {
		unsigned kinds = match(editor, 0, &location->lines[i]);
		marks |= kinds;
		if ((kinds | of_mapping) & HIDE_KINDS || ((kinds | of_mapping) & needed) != needed) {
			marks |= i ? 0 : MARK_LOST_LEAF;
			continue;
		}
		editor->line_marks.items[editor->lines.len] = kinds;
		editor->lines.items[editor->lines.len++] = location->lines[i];
	}
	bool is_hidden = location->line_count ? !editor->lines.len : needed || of_mapping & HIDE_KINDS;
	return (marks & (FOCUS_KINDS | IGNORE_KINDS | MARK_LOST_LEAF)) | (is_hidden ? MARK_HIDDEN : 0);
}

static struct cprof_error *edit_location(struct editor *editor, uint32_t id)
{
	const struct location *location = profile_location(editor->profile, id);
	TRY_ALLOC(vec_reserve(&editor->lines, location->line_count) &&
	          vec_reserve(&editor->line_marks, location->line_count));
	unsigned of_mapping = match(editor, location->mapping, NULL);
	unsigned marks =
	    hide_lines(editor, location, of_mapping) | (of_mapping & KIND(FILTER_SHOW_FROM));
	size_t first = 0, end = editor->lines.len;
	for (size_t i = end; i-- && !(marks & KIND(FILTER_SHOW_FROM));) {
		if (editor->line_marks.items[i] & KIND(FILTER_SHOW_FROM)) {
			marks |= KIND(FILTER_SHOW_FROM);
			end = i + 1;
		}
	}
	for (size_t i = 0; i < end && !(marks & KIND(FILTER_PRUNE_FROM)); i++) {
		if (editor->line_marks.items[i] & KIND(FILTER_PRUNE_FROM)) {
			marks |= KIND(FILTER_PRUNE_FROM) | (i ? MARK_LOST_LEAF : 0);
			first = i;
		}
	}
	if (end > first && end - first < location->line_count)
		profile_set_lines(editor->profile, id, editor->lines.items + first, end - first);
	editor->marks.items[id] = marks;
	return NULL;
}

static enum stack_fate edit_stack(struct editor *editor, uint32_t id)
{
	unsigned kinds = editor->filter->kinds, seen = 0;
	const uint32_t *marks = editor->marks.items;
	struct stack stack = profile_stack(editor->profile, id);
	uint32_t *frames = editor->frames.items;
	size_t first = 0, end = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		seen |= marks[stack.locations[i]];
		frames[end] = stack.locations[i];
		end += !(marks[stack.locations[i]] & MARK_HIDDEN);
	}
	if (kinds & KIND(FILTER_SHOW_FROM))
		while (end && !(marks[frames[end - 1]] & KIND(FILTER_SHOW_FROM)))
			end--;
	if (seen & IGNORE_KINDS || (seen & FOCUS_KINDS) != (kinds & FOCUS_KINDS))
		return STACK_DROPPED;
	if (!end)
		return kinds & FRAME_KINDS & ~KIND(FILTER_PRUNE_FROM) ? STACK_DROPPED : STACK_KEPT;
	if (seen & KIND(FILTER_PRUNE_FROM)) {
		while (first < end && !(marks[frames[first]] & KIND(FILTER_PRUNE_FROM)))
			first++;
		first %= end; /* a match that --show-from has cut off prunes nothing */
	}
	if (end - first < stack.depth)
		profile_set_stack(editor->profile, id, (struct stack){frames + first, end - first});
	return first || marks[stack.locations[0]] & (MARK_HIDDEN | MARK_LOST_LEAF) ? STACK_LOST_LEAF
	                                                                           : STACK_KEPT;
}

struct cprof_error *frames_edit(struct filter *filter, struct cprof_profile *profile, u8_vec *ret)
{
	TRY_ALLOC(vec_resize(ret, table_len(&profile->stacks)));
	memset(ret->items, STACK_KEPT, ret->len);
	if (!(filter->kinds & FRAME_KINDS))
		return NULL;
	CLEANUP(editor_deinit) struct editor editor = {filter, profile};
	if (filter->kinds & KIND(FILTER_HIDE_SYSTEM))
		TRY(system_classify(profile, &editor.system_mappings, &editor.system_functions));
	TRY_ALLOC(vec_resize(&editor.marks, table_len(&profile->locations)));
	for (size_t id = 1; id < editor.marks.len; id++)
		TRY(edit_location(&editor, id));
	for (size_t id = 0; id < ret->len; id++) {
		TRY_ALLOC(vec_reserve(&editor.frames, profile_stack(profile, id).depth));
		ret->items[id] = edit_stack(&editor, id);
	}
	return NULL;
}
