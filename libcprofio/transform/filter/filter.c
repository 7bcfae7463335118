#include "base/map.h"
#include "base/number.h"
#include "model/value.h"
#include "transform/drop_frames.h"
#include "transform/filter/rule.h"
#include "transform/merge.h"

const char *const filter_names[FILTER_KINDS] = {
    [FILTER_SECTION] = "section",
    [FILTER_HIDE_SECTION] = "hide-section",
    [FILTER_FOCUS_SECTION] = "focus-section",
    [FILTER_IGNORE_SECTION] = "ignore-section",
    [FILTER_HIDE_SYSTEM] = "hide-system",
    [FILTER_FOCUS] = "focus",
    [FILTER_IGNORE] = "ignore",
    [FILTER_HIDE] = "hide",
    [FILTER_SHOW] = "show",
    [FILTER_SHOW_FROM] = "show-from",
    [FILTER_PRUNE_FROM] = "prune-from",
    [FILTER_TAGFOCUS] = "tagfocus",
    [FILTER_TAGIGNORE] = "tagignore",
    [FILTER_PROCESS] = "process",
    [FILTER_THREAD] = "thread",
    [FILTER_TIME] = "time",
    [FILTER_FOLD_RECURSION] = "fold-recursion",
};

static void rule_deinit(struct rule *rule)
{
	free(rule->argument);
	vec_each (pattern, &rule->patterns)
		pattern_destroy(*pattern);
	vec_free(&rule->patterns);
	vec_free(&rule->memo);
}

bool rule_matches_text(const struct rule *rule, struct span text)
{
	if (KIND(rule->kind) & SECTION_KINDS)
		return section_holds_path(rule, text);
	return pattern_matches(rule->patterns.items[0],
	                       rule->kind == FILTER_PRUNE_FROM ? drop_frames_short_name(text) : text);
}

/* FROM..TO, where either may be left out. */
static struct cprof_error *time_parse(struct rule *rule)
{
	struct span text = span_of(rule->argument);
	const char *dots = span_find(text, SPAN(".."));
	if (!dots)
		return error_fault_in(text.data, text.size, text.size,
		                      "bad range: it is FROM..TO, in seconds");
	struct span from = span_between(text.data, dots), to = span_between(dots + 2, span_end(text));
	rule->first = INT64_MIN + 1;
	rule->last = INT64_MAX;
	if (from.size && (!number_parse_times(from, NS_PER_SECOND, &rule->first) || rule->first < 0))
		return error_fault_in(text.data, text.size, 0,
		                      "bad range: this is not a number of seconds");
	if (to.size && !number_parse_times(to, NS_PER_SECOND, &rule->last))
		return error_fault_in(text.data, text.size, from.size + 2,
		                      "bad range: this is not a number of seconds");
	if (rule->last <= MAX(rule->first, 0))
		return error_fault_in(text.data, text.size, from.size + 2,
		                      "bad range: it does not end after it starts");
	rule->last--;
	return NULL;
}

static struct cprof_error *rule_parse(struct rule *rule)
{
	if (KIND(rule->kind) & SECTION_KINDS)
		return section_parse(rule);
	switch (rule->kind) {
	case FILTER_TAGFOCUS:
	case FILTER_TAGIGNORE:
		return tag_parse(rule);
	case FILTER_TIME:
		return time_parse(rule);
	case FILTER_PROCESS:
	case FILTER_THREAD:
		rule->has_range = number_parse_i64(span_of(rule->argument), &rule->first);
		return NULL;
	case FILTER_HIDE_SYSTEM:
	case FILTER_FOLD_RECURSION:
		rule->matched = true; /* they have no argument to get wrong */
		return NULL;
	default:
		return rule_add_pattern(rule, span_of(rule->argument));
	}
}

struct cprof_error *filter_add(struct filter **filter, enum filter_kind kind, const char *argument)
{
	/* As in pprof, an empty pattern is no filter. */
	if (argument && !*argument && kind >= FILTER_FOCUS && kind <= FILTER_TAGIGNORE)
		return NULL;
	CLEANUP(rule_deinit) struct rule rule = {kind, strdup(argument ? argument : "")};
	TRY_ALLOC(rule.argument);
	TRY(rule_parse(&rule));
	TRY_ALLOC((*filter || (*filter = calloc(1, sizeof(**filter)))) &&
	          vec_push(&(*filter)->rules, rule));
	(*filter)->kinds |= KIND(kind);
	rule = (struct rule){0};
	return NULL;
}

void filter_destroy(struct filter *filter)
{
	if (!filter)
		return;
	vec_each (rule, &filter->rules)
		rule_deinit(rule);
	vec_free(&filter->rules);
	free(filter);
}

bool filter_needs_times(const struct filter *filter)
{
	return filter && filter->kinds & KIND(FILTER_TIME);
}

/* Whether a time from `first` to `last` overlaps a range, or there is none. */
static bool is_in_time(struct filter *filter, int64_t first, int64_t last, bool is_sample)
{
	bool inside = !filter_needs_times(filter);
	vec_each (rule, &filter->rules) {
		if (rule->kind == FILTER_TIME && last >= rule->first && first <= rule->last) {
			rule->matched |= is_sample;
			inside = true;
		}
	}
	return inside;
}

static struct cprof_error *require_times(const struct cprof_profile *profile)
{
	vec_each (sample, &profile->samples)
		if (sample->time != NO_TIME)
			return NULL;
	if (!profile->samples.len)
		return NULL;
	return error_new(
	    CPROF_ERR_INCOMPATIBLE,
	    "--time: the profile has no sample times; a recording has them until it is merged");
}

static void keep_intervals(struct filter *filter, struct cprof_profile *profile)
{
	size_t kept = 0;
	vec_each (interval, &profile->intervals)
		if (is_in_time(filter, interval->start_ns,
		               (int64_t)((uint64_t)interval->start_ns + interval->length_ns - 1), false))
			profile->intervals.items[kept++] = *interval;
	profile->intervals.len = kept;
}

static struct cprof_error *keep_samples(struct filter *filter, struct cprof_profile *profile,
                                        const u8_vec *fates, const u8_vec *selected)
{
	AUTO_VEC u8_vec leaves_with_leaf = {0};
	for (size_t type = 0; type < profile->types.len; type++)
		TRY_ALLOC(vec_push(&leaves_with_leaf, value_is_execution_count(profile, type)));
	size_t kept = 0;
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct sample sample = profile->samples.items[i];
		uint8_t fate = fates->items[sample.stack];
		if (!is_in_time(filter, sample.time, sample.time, true) || fate == STACK_DROPPED ||
		    !selected->items[sample.labels])
			continue;
		bool has_value = false;
		for (size_t type = 0; type < leaves_with_leaf.len; type++) {
			bool is_gone = fate == STACK_LOST_LEAF && leaves_with_leaf.items[type];
			has_value |= (profile_values(profile, kept)[type] =
			                  is_gone ? 0 : profile_values(profile, i)[type]) != 0;
		}
		profile->samples.items[kept] = sample;
		kept += has_value;
	}
	profile->samples.len = kept;
	profile_samples_changed(profile);
	return NULL;
}

struct cprof_error *filter_apply(struct filter *filter, struct cprof_profile *profile)
{
	if (!filter)
		return NULL;
	if (filter_needs_times(filter))
		TRY(require_times(profile));
	vec_each (rule, &filter->rules) {
		rule->memo.len = 0;
		TRY_ALLOC(vec_resize(&rule->memo, table_len(&profile->strings)));
	}
	AUTO_VEC u8_vec fates = {0};
	AUTO_VEC u8_vec selected = {0};
	TRY(labels_select(filter, profile, &selected));
	TRY(frames_edit(filter, profile, &fates));
	TRY(keep_samples(filter, profile, &fates, &selected));
	keep_intervals(filter, profile);
	if (filter->kinds & KIND(FILTER_FOLD_RECURSION))
		TRY(fold_recursion(profile));
	vec_each (rule, &filter->rules)
		vec_each (pattern, &rule->patterns)
			TRY(error_wrap(pattern_error(*pattern), "'%s'", rule->argument));
	return profile_error(profile);
}

/* A process is known by its id or, once ids have been dropped, by its command. */
static struct cprof_error *strip_processes(struct cprof_profile *profile)
{
	CLEANUP(map_deinit) struct map pids = {0};
	CLEANUP(map_deinit) struct map comms = {0};
	uint32_t pid_key = profile_find_text(profile, LABEL_PID),
	         comm_key = profile_find_text(profile, LABEL_COMM);
	vec_each (sample, &profile->samples) {
		struct labels labels = profile_labels(profile, sample->labels);
		const struct label *pid = labels_find(labels, pid_key),
		                   *comm = labels_find(labels, comm_key);
		TRY_ALLOC((!pid || map_put(&pids, pid->number)) && (!comm || map_put(&comms, comm->text)));
	}
	size_t kept = 0;
	vec_each (process, &profile->processes)
		if (map_get(&comms, process->comm) && (!process->pid || map_get(&pids, process->pid)))
			profile->processes.items[kept++] = *process;
	profile->processes.len = kept;
	return NULL;
}

struct cprof_error *filter_strip(struct cprof_profile *profile)
{
	profile->comments.len = 0;
	profile->doc_url = 0;
	if (profile->processes.len)
		TRY(strip_processes(profile));
	return profile_compact(profile);
}
