#include "codec/perf_data/samples.h"

#include "model/value.h"
#include "trace/perf_names.h"

/* In LOST_SAMPLES: they were filtered out on purpose. */
enum { MISC_DROPPED_BY_FILTER = 1 << 15 };

static const struct perf_layout *layout_of(const struct perf_samples *samples,
                                           const struct perf_record *record)
{
	return &samples->header->events.items[record->source].layout;
}

static struct cprof_error *start(struct perf_samples *samples)
{
	struct perf_header *header = samples->header;
	vec_each (event, &header->events)
		event->layout.other_machine = header->other_machine;
	struct tracker_options options = {
	    .no_symbolize = samples->options->no_symbolize,
	    .other_kernel = header->other_kernel,
	    .comm_of_thread = true,
	    .debug_dirs = &samples->options->debug_dirs,
	};
	samples->feed = (struct perf_feed){.build_id_of = perf_header_build_id, .context = header};
	TRY(tracker_create(header->profile, &options, &samples->feed.tracker));
	return tracker_rename(samples->feed.tracker, (struct thread_id){0}, SPAN("swapper"));
}

/* Such an event only carries the records about tasks and mappings. */
static bool is_dummy(const struct perf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
}

/* Events of one name share a value. */
static struct cprof_error *find_type(struct cprof_profile *profile, const struct perf_event *event,
                                     size_t *ret)
{
	AUTO_BUFFER struct buffer name = {0};
	if (event->name)
		buffer_put(&name, profile_string(profile, event->name));
	else
		perf_event_put_name(&name, event->type, event->config);
	TRY(buffer_error(&name));
	if ((*ret = value_find(profile, buffer_span(&name))) != NO_TYPE)
		return NULL;
	*ret = profile->types.len;
	bool has_period = event->layout.period || event->layout.sample_type & PERF_SAMPLE_PERIOD;
	return profile_add_type(profile, buffer_span(&name),
	                        has_period && perf_event_is_clock(event->type, event->config)
	                            ? SPAN("nanoseconds")
	                            : SPAN("count"));
}

/* Gives a value to each event that is new. A count of samples means something only for one event.
 */
static struct cprof_error *add_types(struct perf_samples *samples)
{
	const struct perf_header *header = samples->header;
	struct cprof_profile *profile = header->profile;
	if (!profile->types.len) {
		size_t real_events = 0;
		vec_each (event, &header->events)
			real_events += !is_dummy(event);
		samples->count_type = real_events <= 1 ? 0 : NO_TYPE;
		if (samples->count_type != NO_TYPE)
			TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	}
	while (samples->types.len < header->events.len) {
		const struct perf_event *event = &header->events.items[samples->types.len];
		size_t type = NO_TYPE;
		if (!is_dummy(event))
			TRY(find_type(profile, event, &type));
		TRY_ALLOC(vec_push(&samples->types, type));
	}
	TRY_ALLOC(vec_resize(&samples->values, profile->types.len));
	return NULL;
}

static struct cprof_error *add_value(struct perf_samples *samples, size_t event, uint64_t amount)
{
	size_t type = samples->types.items[event];
	if (type == NO_TYPE)
		return NULL;
	int64_t *value = &samples->values.items[type];
	return __builtin_add_overflow(*value, amount, value)
	           ? value_overflow(samples->header->profile, type)
	           : NULL;
}

/* A sample that reads counters, as the leader of a group does, weighs what they have gained. */
static struct cprof_error *weigh(struct perf_samples *samples, const struct perf_record *record,
                                 const char *bytes)
{
	const struct perf_layout *layout = layout_of(samples, record);
	size_t count = perf_counter_count(layout, record, bytes);
	for (size_t i = 0; i < count; i++) {
		struct perf_counter counter = perf_counter_at(layout, record, bytes, i);
		const uint64_t *event = map_get(&samples->header->event_of_id, counter.id);
		/* An inherited event counts for each thread apart. */
		uint32_t tid = layout->inherited ? record->id.tid : 0;
		uint64_t *last = map_put(&samples->counters, counter.id ^ map_pair(tid, 0));
		TRY_ALLOC(last);
		if (event)
			TRY(add_value(samples, *event, counter.value - (counter.value < *last ? 0 : *last)));
		*last = counter.value;
	}
	if (samples->count_type != NO_TYPE)
		samples->values.items[samples->count_type] = 1;
	return count ? NULL : add_value(samples, record->source, MAX(record->period, 1));
}

static struct cprof_error *add_sample(struct perf_samples *samples,
                                      const struct perf_record *record, const char *bytes,
                                      const struct cursor *user_chain)
{
	const struct perf_layout *layout = layout_of(samples, record);
	if (unlikely(samples->types.len < samples->header->events.len))
		TRY(add_types(samples));
	int64_t time = NO_TIME;
	if (layout->sample_type & PERF_SAMPLE_TIME && record->time <= INT64_MAX)
		time_range_add(&samples->times, time = (int64_t)record->time);
	memset(samples->values.items, 0, samples->values.len * sizeof(*samples->values.items));
	TRY(weigh(samples, record, bytes));
	return perf_feed_sample(&samples->feed, layout, record, bytes, user_chain, time,
	                        samples->values.items);
}

/* A chain whose user part is deferred ends with a marker and a cookie. */
static struct cprof_error *add_or_defer(struct perf_samples *samples,
                                        const struct perf_record *record, const char *bytes)
{
	struct cursor chain = perf_cursor(layout_of(samples, record), bytes, record->chain);
	cursor_bytes(&chain, cursor_left(&chain) - 2 * sizeof(uint64_t));
	if (cursor_u64(&chain) != PERF_NEW_CONTEXT_USER_DEFERRED)
		return add_sample(samples, record, bytes, NULL);
	uint64_t *last = map_put(&samples->last_of_cookie, cursor_u64(&chain));
	TRY_ALLOC(last && vec_push(&samples->earlier, (uint32_t)*last) &&
	          perf_queue_push(&samples->deferred, record, bytes));
	*last = samples->earlier.len;
	samples->waiting++;
	return NULL;
}

static struct cprof_error *add_deferred(struct perf_samples *samples, uint64_t *link,
                                        const struct cursor *user_chain)
{
	for (; *link; *link = samples->earlier.items[*link - 1], samples->waiting--) {
		const struct perf_queued *queued = &samples->deferred.records.items[*link - 1];
		TRY(add_sample(samples, &queued->record, perf_queue_bytes(&samples->deferred, queued),
		               user_chain));
	}
	return NULL;
}

static struct cprof_error *follow_deferred_chain(struct perf_samples *samples, struct cursor body)
{
	uint64_t *link = map_get(&samples->last_of_cookie, cursor_u64(&body));
	cursor_u64(&body); /* the number of frames, which fill the rest */
	if (link)
		TRY(add_deferred(samples, link, &body));
	if (link && !samples->waiting) {
		samples->deferred.records.len = samples->deferred.bytes.len = samples->earlier.len = 0;
		map_clear(&samples->last_of_cookie);
	}
	return NULL;
}

static struct cprof_error *miss(struct process_health *health, uint64_t count)
{
	TRY_ALLOC(health);
	return __builtin_add_overflow(health->missed, count, &health->missed)
	           ? error_new(CPROF_ERR_LIMIT, "overflow: the lost samples do not fit in 64 bits")
	           : NULL;
}

struct cprof_error *perf_samples_follow(struct perf_samples *samples,
                                        const struct perf_record *record, const char *bytes)
{
	if (unlikely(!samples->feed.tracker))
		TRY(start(samples));
	struct cursor body = perf_body(layout_of(samples, record), record, bytes);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return add_or_defer(samples, record, bytes);
	case PERF_NEW_RECORD_CALLCHAIN_DEFERRED:
		return follow_deferred_chain(samples, body);
	case PERF_RECORD_LOST: {
		uint64_t count = perf_lost_count(body);
		samples->lost_records += count;
		return miss(tracker_health(samples->feed.tracker, record->id.pid), count);
	}
	case PERF_RECORD_LOST_SAMPLES:
		samples->lost_samples += record->misc & MISC_DROPPED_BY_FILTER ? 0 : cursor_u64(&body);
		return NULL;
	default:
		return perf_feed_task(&samples->feed, layout_of(samples, record), record, bytes);
	}
}

/* Keeps the processes that were sampled. perf repeats the losses as a total at the end. */
static struct cprof_error *finish_health(const struct perf_samples *samples)
{
	struct cprof_profile *profile = samples->header->profile;
	size_t kept = 0;
	vec_each (process, &profile->processes)
		if (process->samples || process->missed)
			profile->processes.items[kept++] = *process;
	profile->processes.len = kept;
	return kept && samples->lost_samples > samples->lost_records
	           ? miss(profile->processes.items, samples->lost_samples - samples->lost_records)
	           : NULL;
}

/* The first event that has samples. */
static void choose_default(const struct perf_samples *samples)
{
	struct cprof_profile *profile = samples->header->profile;
	size_t first = samples->count_type != NO_TYPE && profile->types.len > 1;
	size_t best = profile->types.len;
	for (size_t i = 0; i < profile->samples.len; i++)
		for (size_t type = first; type < best; type++)
			if (profile_values(profile, i)[type])
				best = type;
	profile->period_type = profile->types.items[best < profile->types.len ? best : first];
	profile->default_type = profile->period_type.name;
}

struct cprof_error *perf_samples_finish(struct perf_samples *samples)
{
	struct cprof_profile *profile = samples->header->profile;
	vec_each (cookie, &samples->last_of_cookie.entries)
		TRY(add_deferred(samples, &cookie->value, NULL));
	TRY(add_types(samples));
	if (samples->feed.tracker && !samples->options->no_symbolize) {
		TRY(tracker_symbolize(samples->feed.tracker, samples->options->jobs, false));
		tracker_warn_unreadable(samples->feed.tracker);
	}
	choose_default(samples);
	time_range_apply(&samples->times, profile);
	int64_t offset = samples->header->epoch_offset;
	if (offset && __builtin_add_overflow(offset, samples->times.first, &profile->time_ns))
		profile->time_ns = 0;
	return finish_health(samples);
}

void perf_samples_deinit(struct perf_samples *samples)
{
	tracker_destroy(samples->feed.tracker);
	perf_feed_deinit(&samples->feed);
	vec_free(&samples->types);
	vec_free(&samples->values);
	map_deinit(&samples->counters);
	perf_queue_deinit(&samples->deferred);
	vec_free(&samples->earlier);
	map_deinit(&samples->last_of_cookie);
}
