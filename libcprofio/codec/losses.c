/* What a profile has that a format cannot hold. */
#include "codec/codec.h"
#include "model/value.h"

static unsigned find_in_frames(const struct cprof_profile *profile)
{
	unsigned has = 0;
	for (size_t id = 1; id < table_len(&profile->functions); id++)
		if (profile_function(profile, id)->file)
			has |= HOLDS_SOURCE;
	for (size_t id = 1; id < table_len(&profile->locations); id++) {
		const struct location *location = profile_location(profile, id);
		if (location->mapping || profile_address(profile, location))
			has |= HOLDS_ADDRESSES;
	}
	return has;
}

static unsigned find_in_samples(const struct cprof_profile *profile)
{
	unsigned has = profile->lost_times ? HOLDS_TIMES : 0;
	vec_each (sample, &profile->samples)
		has |= (sample->time != NO_TIME ? HOLDS_TIMES : 0) |
		       (profile_stack(profile, sample->stack).depth > 2 ? HOLDS_CONTEXT : 0);
	for (size_t id = 1; id < table_len(&profile->label_sets); id++) {
		struct labels labels = profile_labels(profile, id);
		for (size_t i = 0; i < labels.count; i++) {
			struct span key = profile_string(profile, labels.items[i].key);
			bool is_task = span_is(key, LABEL_COMM) || span_is(key, LABEL_THREAD) ||
			               span_is(key, LABEL_PID) || span_is(key, LABEL_TID);
			has |= is_task ? HOLDS_THREADS : HOLDS_LABELS;
		}
	}
	return has;
}

void codec_list_losses(const struct codec *codec, const struct cprof_profile *profile,
                       struct buffer *out)
{
	static const struct {
		unsigned feature;
		const char *name;
	} features[] = {
	    {HOLDS_VALUES, "more than one value (--value picks it)"},
	    {HOLDS_VALUE_NAMES, "the value's name and unit"},
	    {HOLDS_CONTEXT, "stacks beyond caller and callee"},
	    {HOLDS_SOURCE, "source files and lines"},
	    {HOLDS_ADDRESSES, "modules and addresses"},
	    {HOLDS_THREADS, "processes and threads"},
	    {HOLDS_LABELS, "labels"},
	    {HOLDS_TIMES, "sample times"},
	    {HOLDS_HEALTH, "sampler health and CPU utilisation"},
	    {HOLDS_COMMENTS, "comments"},
	};
	if (codec->holds == HOLDS_EVERYTHING)
		return;
	unsigned has = find_in_frames(profile) | find_in_samples(profile);
	has |= profile->types.len > 1 ? HOLDS_VALUES : 0;
	has |= profile->types.len > 1 || value_find(profile, SPAN(VALUE_SAMPLES)) == NO_TYPE
	           ? HOLDS_VALUE_NAMES
	           : 0;
	has |= profile->processes.len || profile->intervals.len ? HOLDS_HEALTH : 0;
	has |= profile->comments.len ? HOLDS_COMMENTS : 0;
	const char *separator = "";
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		if (has & ~codec->holds & features[i].feature) {
			buffer_printf(out, "%s%s", separator, features[i].name);
			separator = "; ";
		}
	}
}
