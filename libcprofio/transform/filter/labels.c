/* --tagfocus, --tagignore, --process and --thread. */
#include "base/buffer.h"
#include "base/number.h"
#include "model/process_names.h"
#include "transform/filter/rule.h"

/* A whole number with an optional unit. An empty text leaves the bound open. */
static bool parse_bound(struct span text, int64_t *number, struct unit *unit)
{
	size_t size = text.size;
	while (size && is_letter(text.data[size - 1]))
		size--;
	*unit = unit_parse(span_from(text, size));
	if (unit->family == UNIT_COUNT)
		*unit = (struct unit){UNIT_OTHER, 1};
	return !text.size || number_parse_i64(span_head(text, size), number);
}

/* N, N:, :N or N:M. A bound with no unit takes the other's. */
static bool parse_range(struct rule *rule, struct span text)
{
	struct span first = {0};
	span_split(&text, ':', &first);
	struct span last = text.data ? text : first;
	rule->first = INT64_MIN;
	rule->last = INT64_MAX;
	if ((!first.size && !last.size) || !parse_bound(first, &rule->first, &rule->first_unit) ||
	    !parse_bound(last, &rule->last, &rule->last_unit))
		return false;
	if (rule->first_unit.family == UNIT_OTHER)
		rule->first_unit = rule->last_unit;
	if (rule->last_unit.family == UNIT_OTHER)
		rule->last_unit = rule->first_unit;
	return rule->first_unit.family == rule->last_unit.family;
}

struct cprof_error *tag_parse(struct rule *rule)
{
	struct span value = span_of(rule->argument);
	if (strchr(rule->argument, '='))
		span_split(&value, '=', &rule->subject);
	if ((rule->has_range = parse_range(rule, value)))
		return NULL;
	for (struct span expression; span_split(&value, ',', &expression);)
		TRY(rule_add_pattern(rule, expression));
	return NULL;
}

/* As in pprof, a label with no unit takes its key as one, and a number whose unit is of no known
 * kind is compared as it stands. */
static bool is_in_range(const struct rule *rule, const struct cprof_profile *profile,
                        const struct label *label)
{
	struct span name = profile_string(profile, label->unit ? label->unit : label->key);
	bool is_size = !label->unit && (span_is(name, "request") || span_is(name, "alignment"));
	struct unit unit = unit_parse(is_size ? SPAN("bytes") : name);
	if (unit.family == UNIT_OTHER || unit.family == UNIT_COUNT)
		unit = rule->first_unit;
	__int128 number = (__int128)label->number * unit.size;
	return unit.family == rule->first_unit.family &&
	       number >= (__int128)rule->first * rule->first_unit.size &&
	       number <= (__int128)rule->last * rule->last_unit.size;
}

/* Whether one label satisfies the pattern or, for NULL, the range. */
static bool some_label(const struct rule *rule, struct pattern *pattern,
                       const struct cprof_profile *profile, struct labels labels,
                       struct buffer *text)
{
	for (const struct label *label = labels.items; label < labels.items + labels.count; label++) {
		struct span key = profile_string(profile, label->key);
		if (!pattern != !label->text || (rule->subject.size && !span_equal(key, rule->subject)))
			continue;
		text->len = 0;
		if (pattern && !rule->subject.size) {
			buffer_put(text, key);
			buffer_putc(text, ':');
		}
		buffer_put(text, profile_string(profile, label->text));
		if (pattern ? pattern_matches(pattern, buffer_span(text))
		            : is_in_range(rule, profile, label))
			return true;
	}
	return false;
}

/* With a key, any pattern is enough. Without one, all are needed. */
static bool tag_holds(const struct rule *rule, const struct cprof_profile *profile,
                      struct labels labels, struct buffer *text)
{
	if (rule->has_range)
		return some_label(rule, NULL, profile, labels, text);
	size_t held = 0;
	vec_each (pattern, &rule->patterns)
		held += some_label(rule, *pattern, profile, labels, text);
	return rule->subject.size ? held > 0 : held == rule->patterns.len;
}

static bool task_holds(const struct rule *rule, const struct cprof_profile *profile,
                       struct labels labels, const struct label *process)
{
	if (rule->kind == FILTER_PROCESS && process &&
	    span_is(profile_string(profile, process->text), rule->argument))
		return true;
	for (const struct label *label = labels.items; label < labels.items + labels.count; label++) {
		if (!rule_names_task(rule, profile_string(profile, label->key)))
			continue;
		if (label->text ? span_is(profile_string(profile, label->text), rule->argument)
		                : rule->has_range && label->number == rule->first)
			return true;
	}
	return false;
}

struct cprof_error *labels_select(struct filter *filter, const struct cprof_profile *profile,
                                  u8_vec *ret)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_VEC process_names processes = {0};
	TRY(process_names_find(profile, &processes));
	unsigned needed = filter->kinds & LABEL_KINDS & ~KIND(FILTER_TAGIGNORE);
	TRY_ALLOC(vec_resize(ret, table_len(&profile->label_sets)));
	for (size_t id = 0; id < ret->len; id++) {
		struct labels labels = profile_labels(profile, id);
		unsigned held = 0;
		vec_each (rule, &filter->rules) {
			bool is_task = rule->kind == FILTER_PROCESS || rule->kind == FILTER_THREAD;
			if (KIND(rule->kind) & LABEL_KINDS &&
			    (is_task ? task_holds(rule, profile, labels, processes.items[id])
			             : tag_holds(rule, profile, labels, &text))) {
				rule->matched = true;
				held |= KIND(rule->kind);
			}
		}
		ret->items[id] = held == needed;
	}
	return buffer_error(&text);
}
