/* Each call of put() writes a Profile with a few fields, and protobuf joins them into one. */
#include "codec/pprof/encode.h"

#include <profile.pb-c.h>

/* Sets an optional field, unless the value is 0. */
#define SET(message, field, value) ((message).has_##field = ((message).field = (value)) != 0)

/* Writes a Profile whose repeated `field` has the one item. */
#define PUT_ONE(out, field, item)                  \
	do {                                           \
		Wire__Profile whole = WIRE__PROFILE__INIT; \
		__typeof__(*whole.field) only = (item);    \
		whole.n_##field = 1;                       \
		whole.field = &only;                       \
		put(out, &whole);                          \
	} while (0)

static void put(struct buffer *out, const Wire__Profile *message)
{
	char *room = buffer_room(out, wire__profile__get_packed_size(message));
	if (room)
		out->len += wire__profile__pack(message, (uint8_t *)room);
}

static Wire__ValueType type_message(struct value_type type)
{
	Wire__ValueType message = WIRE__VALUE_TYPE__INIT;
	SET(message, type, type.name);
	SET(message, unit, type.unit);
	return message;
}

/* What is stated only once. */
static void put_opening(const struct cprof_profile *profile, struct buffer *out)
{
	vec_each (type, &profile->types) {
		Wire__ValueType message = type_message(*type);
		PUT_ONE(out, sample_type, &message);
	}
	Wire__Profile message = WIRE__PROFILE__INIT;
	SET(message, time_nanos, profile->time_ns);
	put(out, &message);
}

/* What a later instalment may restate. */
static void put_scalars(const struct cprof_profile *profile, struct buffer *out)
{
	Wire__Profile message = WIRE__PROFILE__INIT;
	Wire__ValueType period_type = type_message(profile->period_type);
	if (period_type.has_type || period_type.has_unit)
		message.period_type = &period_type;
	SET(message, period, profile->period);
	SET(message, duration_nanos, profile->duration_ns);
	SET(message, drop_frames, profile->drop_frames);
	SET(message, keep_frames, profile->keep_frames);
	SET(message, default_sample_type, profile->default_type);
	SET(message, doc_url, profile->doc_url);
	put(out, &message);
}

static void put_mapping(const struct mapping *mapping, size_t id, struct buffer *out)
{
	Wire__Mapping message = WIRE__MAPPING__INIT;
	SET(message, id, id);
	SET(message, memory_start, mapping->start);
	SET(message, memory_limit, mapping->limit);
	SET(message, file_offset, mapping->file_offset);
	SET(message, filename, mapping->file);
	SET(message, build_id, mapping->build_id);
	SET(message, has_functions, !!(mapping->flags & MAPPING_HAS_FUNCTIONS));
	SET(message, has_filenames, !!(mapping->flags & MAPPING_HAS_FILES));
	SET(message, has_line_numbers, !!(mapping->flags & MAPPING_HAS_LINES));
	SET(message, has_inline_frames, !!(mapping->flags & MAPPING_HAS_INLINES));
	SET(message, note, mapping->note);
	PUT_ONE(out, mapping, &message);
}

static Wire__Timing timing_message(struct timing timing)
{
	Wire__Timing message = WIRE__TIMING__INIT;
	SET(message, count, timing.count);
	SET(message, min, timing.min);
	SET(message, max, timing.max);
	SET(message, sum, timing.sum);
	return message;
}

static void put_process(const struct process_health *process, size_t index, struct buffer *out)
{
	Wire__ProcessHealth message = WIRE__PROCESS_HEALTH__INIT;
	Wire__Timing bias = timing_message(process->bias), duration = timing_message(process->duration);
	SET(message, index, index);
	SET(message, pid, process->pid);
	SET(message, comm, process->comm);
	SET(message, samples, process->samples);
	SET(message, missed, process->missed);
	SET(message, truncated, process->truncated);
	SET(message, interval_nanos, process->interval_ns);
	message.bias = bias.count ? &bias : NULL;
	message.duration = duration.count ? &duration : NULL;
	PUT_ONE(out, process, &message);
}

static void put_interval(const struct cpu_interval *interval, struct buffer *out)
{
	Wire__CpuInterval message = WIRE__CPU_INTERVAL__INIT;
	SET(message, start, interval->start_ns);
	SET(message, length, interval->length_ns);
	SET(message, capacity, interval->capacity_ns);
	SET(message, user, interval->user_ns);
	SET(message, system, interval->system_ns);
	SET(message, machine, interval->machine_ns);
	PUT_ONE(out, interval, &message);
}

static bool is_written(const struct written *since, const struct process_health *process,
                       size_t index)
{
	/* Padding that differs costs only a repeat. */
	return index < since->processes.len &&
	       span_equal(
	           (struct span){(const char *)process, sizeof(*process)},
	           (struct span){(const char *)&since->processes.items[index], sizeof(*process)});
}

void encode_header(const struct cprof_profile *profile, const struct written *since,
                   struct buffer *out)
{
	if (!since->strings)
		put_opening(profile, out);
	put_scalars(profile, out);
	for (size_t i = since->comments; i < profile->comments.len; i++)
		PUT_ONE(out, comment, profile->comments.items[i]);
	for (size_t id = MAX(since->mappings, 1); id < profile->mappings.len; id++)
		put_mapping(profile_mapping(profile, id), id, out);
	for (size_t i = 0; i < profile->processes.len; i++)
		if (!is_written(since, &profile->processes.items[i], i))
			put_process(&profile->processes.items[i], i, out);
	for (size_t i = since->intervals; i < profile->intervals.len; i++)
		put_interval(&profile->intervals.items[i], out);
}

struct cprof_error *written_update(struct written *written, const struct cprof_profile *profile)
{
	written->strings = table_len(&profile->strings);
	written->mappings = profile->mappings.len;
	written->functions = table_len(&profile->functions);
	written->locations = table_len(&profile->locations);
	written->comments = profile->comments.len;
	written->intervals = profile->intervals.len;
	TRY_ALLOC(vec_resize(&written->processes, profile->processes.len));
	if (profile->processes.len)
		memcpy(written->processes.items, profile->processes.items,
		       profile->processes.len * sizeof(struct process_health));
	return NULL;
}
