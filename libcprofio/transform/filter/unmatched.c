/* What to tell a user whose filter matched nothing. */
#include "base/buffer.h"
#include "transform/filter/rule.h"

#include <ctype.h>
#include <inttypes.h>

enum { SUGGESTIONS = 3, LONGEST_WORD = 64, LONGEST_TEXT = 512 };

/* The fewest edits that turn the word into a part of the text, whatever the case. */
static size_t distance(struct span word, struct span text)
{
	size_t edits[LONGEST_WORD + 1], best = word.size;
	for (size_t i = 0; i <= word.size; i++)
		edits[i] = i;
	for (size_t at = text.size - MIN(text.size, LONGEST_TEXT); at < text.size; at++) {
		int c = tolower((uint8_t)text.data[at]);
		for (size_t i = 1, diagonal = 0; i <= word.size; i++) {
			size_t replaced = diagonal + (tolower((uint8_t)word.data[i - 1]) != c);
			diagonal = edits[i];
			edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
		}
		best = MIN(best, edits[word.size]);
	}
	return best;
}

/* The nearest candidates so far, best first. Of equally near ones, the shorter is better. */
struct nearest {
	struct span word;
	struct table seen;
	struct {
		struct span text;
		size_t edits;
	} best[SUGGESTIONS + 1];
	size_t count;
};

static void consider(struct nearest *nearest, struct span candidate)
{
	size_t known = table_len(&nearest->seen);
	if (!candidate.size || table_intern(&nearest->seen, candidate.data, candidate.size) != known)
		return;
	size_t edits = distance(nearest->word, candidate), at = nearest->count;
	for (; at && (nearest->best[at - 1].edits > edits ||
	              (nearest->best[at - 1].edits == edits &&
	               nearest->best[at - 1].text.size > candidate.size));
	     at--)
		nearest->best[at] = nearest->best[at - 1];
	nearest->best[at].text = table_get(&nearest->seen, known);
	nearest->best[at].edits = edits;
	nearest->count = MIN(nearest->count + 1, SUGGESTIONS);
}

static void consider_labels(struct nearest *nearest, const struct rule *rule,
                            const struct cprof_profile *profile)
{
	AUTO_BUFFER struct buffer text = {0};
	for (size_t id = 1; id < table_len(&profile->label_sets); id++) {
		struct labels labels = profile_labels(profile, id);
		for (const struct label *label = labels.items; label < labels.items + labels.count;
		     label++) {
			struct span key = profile_string(profile, label->key);
			text.len = 0;
			if (rule->kind == FILTER_TAGFOCUS || rule->kind == FILTER_TAGIGNORE)
				buffer_printf(&text, "%s=", key.data);
			else if (!rule_names_task(rule, key))
				continue;
			if (label->text)
				buffer_put(&text, profile_string(profile, label->text));
			else
				buffer_printf(&text, "%" PRId64 "%s", label->number,
				              span_is(profile_string(profile, label->unit), LABEL_ID_UNIT)
				                  ? ""
				                  : profile_text(profile, label->unit));
			consider(nearest, buffer_span(&text));
		}
	}
}

/* For a range of lines, the candidates are the lines of matching files. */
static void consider_lines(struct nearest *nearest, const struct rule *rule,
                           const struct cprof_profile *profile)
{
	const struct line *best = NULL;
	uint64_t best_gap = UINT64_MAX;
	for (size_t id = 1; id < table_len(&profile->locations); id++) {
		const struct location *location = profile_location(profile, id);
		for (const struct line *line = location->lines;
		     line < location->lines + location->line_count; line++) {
			uint64_t gap = line->line < rule->first ? (uint64_t)rule->first - line->line
			                                        : (uint64_t)line->line - rule->last;
			if (line->line && gap < best_gap &&
			    section_holds_path(
			        rule,
			        profile_string(profile, profile_function(profile, line->function)->file))) {
				best = line;
				best_gap = gap;
			}
		}
	}
	AUTO_BUFFER struct buffer text = {0};
	if (best)
		buffer_printf(&text, "%s:%" PRId64,
		              profile_text(profile, profile_function(profile, best->function)->file),
		              best->line);
	consider(nearest, buffer_span(&text));
}

static void put_advice(struct buffer *out, const struct rule *rule,
                       const struct cprof_profile *profile)
{
	bool is_section = KIND(rule->kind) & SECTION_KINDS;
	struct nearest nearest = {
	    span_head(is_section ? rule->subject : span_of(rule->argument), LONGEST_WORD)};
	if (KIND(rule->kind) & LABEL_KINDS)
		consider_labels(&nearest, rule, profile);
	else if (is_section && rule->has_range)
		consider_lines(&nearest, rule, profile);
	if (!nearest.count && !(KIND(rule->kind) & (LABEL_KINDS | KIND(FILTER_TIME))))
		for (size_t id = 1; id < table_len(&profile->functions); id++)
			consider(&nearest,
			         profile_string(profile, is_section ? profile_function(profile, id)->file
			                                            : profile_function(profile, id)->name));

	for (size_t i = 0; i < nearest.count; i++)
		buffer_printf(out, "%s%s", i ? ", " : "; nearest: ", nearest.best[i].text.data);
	if (!nearest.count && is_section && table_len(&profile->locations) > 1)
		buffer_puts(out, ": the profile has no source files or lines; to get them, record a "
		                 "program built with -g, or name its debug files with --debug-dir");
	table_deinit(&nearest.seen);
}

size_t filter_warn_unmatched(const struct filter *filter, struct cprof_profile *profile)
{
	size_t count = 0;
	for (size_t i = 0; filter && i < filter->rules.len; i++) {
		const struct rule *rule = &filter->rules.items[i];
		if (rule->matched)
			continue;
		AUTO_BUFFER struct buffer advice = {0};
		put_advice(&advice, rule, profile);
		profile_warn(profile, "--%s '%s' matches nothing%s", filter_names[rule->kind],
		             rule->argument, buffer_text(&advice));
		count++;
	}
	return count;
}
