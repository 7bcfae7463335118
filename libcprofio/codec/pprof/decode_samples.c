#include "base/limits.h"
#include "codec/pprof/decode.h"
#include "codec/pprof/wire.h"

#include <inttypes.h>

static struct cprof_error *decode_label(struct decoder *decoder, struct span field)
{
	uint64_t numbers[LABEL_UNIT + 1] = {0};
	struct cursor cur = cursor_over(field);
	for (uint64_t tag; (tag = wire_numbers(&cur, numbers, LABEL_UNIT));)
		wire_skip(&cur, tag, LABEL_UNIT);
	if (cur.failed)
		return decoder_fault(decoder, field.data, "a label is damaged");
	struct label label = {0};
	TRY(decoder_string(decoder, numbers[LABEL_KEY], field.data, &label.key));
	TRY(decoder_string(decoder, numbers[LABEL_TEXT], field.data, &label.text));
	if (!label.text) {
		label.number = (int64_t)numbers[LABEL_NUMBER];
		TRY(decoder_string(decoder, numbers[LABEL_UNIT], field.data, &label.unit));
	}
	TRY_ALLOC(vec_push(&decoder->labels, label));
	return NULL;
}

/* `fields` runs from a sample's first label to its last. Most samples repeat another's. */
static struct cprof_error *decode_labels(struct decoder *decoder, struct span fields, uint32_t *ret)
{
	uint32_t id = table_intern(&decoder->label_bytes, fields.data, fields.size);
	TRY_ALLOC(id != TABLE_NONE);
	if (id == decoder->label_sets.len) {
		decoder->labels.len = 0;
		for (struct cursor cur = cursor_over(fields); cursor_left(&cur);) {
			uint64_t tag = cursor_varint(&cur);
			if (tag == BYTES_TAG(SAMPLE_LABEL))
				TRY(decode_label(decoder, wire_bytes(&cur)));
			else
				wire_skip(&cur, tag, 0);
		}
		TRY_ALLOC(vec_push(
		    &decoder->label_sets,
		    profile_add_labels(decoder->profile, decoder->labels.items, decoder->labels.len)));
	}
	*ret = decoder->label_sets.items[id];
	return NULL;
}

/* The varints of a repeated field: a packed run, or a single one. */
static ALWAYS_INLINE struct cursor repeated(struct cursor *cur, uint64_t tag)
{
	if (likely((tag & 7) == WIRE_BYTES))
		return cursor_over(wire_bytes(cur));
	const char *start = (const char *)cur->at;
	cursor_varint(cur);
	return cursor_over(span_between(start, (const char *)cur->at));
}

static ALWAYS_INLINE struct cprof_error *decode_frames(struct decoder *decoder, struct cursor ids,
                                                       const char *field)
{
	if (cursor_left(&ids) / WIRE_VARINT_MAX > LIMIT_STACK_DEPTH)
		return profile_too_deep();
	TRY_ALLOC(vec_reserve(&decoder->frames, decoder->frames.len + cursor_left(&ids) + 1));
	uint32_t *frame = decoder->frames.items + decoder->frames.len;
	while (cursor_left(&ids)) {
		uint64_t id = cursor_varint(&ids);
		if (unlikely(!(*frame++ = id_map_get(&decoder->locations, id))))
			return ids.failed
			           ? decoder_fault(decoder, field, "a sample is damaged")
			           : decoder_fault(decoder, field, "location %" PRIu64 " is not defined", id);
	}
	decoder->frames.len = frame - decoder->frames.items;
	return NULL;
}

/* A file that is not a recording has summed its samples, so they are taken as they are. */
static struct cprof_error *store(struct decoder *decoder, struct sample sample)
{
	struct cprof_profile *profile = decoder->profile;
	size_t depth = decoder->frames.len;
	if (sample.time != NO_TIME || !depth || depth > LIMIT_STACK_DEPTH) {
		sample.stack = profile_add_stack(profile, decoder->frames.items, depth);
	} else {
		void *stack = table_append(&profile->stacks, depth * sizeof(uint32_t));
		TRY_ALLOC(stack);
		memcpy(stack, decoder->frames.items, depth * sizeof(uint32_t));
		sample.stack = table_len(&profile->stacks) - 1;
	}
	bool sums = sample.time != NO_TIME && !profile->keep_times;
	return (sums ? profile_add_sample : profile_append_sample)(profile, sample,
	                                                           decoder->values.items);
}

static struct cprof_error *decode_sample(struct decoder *decoder, struct span field)
{
	struct sample sample = {.time = NO_TIME};
	const char *labels = NULL, *labels_end = NULL;
	decoder->frames.len = decoder->values.len = 0;
	struct cursor cur = cursor_over(field);
	while (cursor_left(&cur)) {
		const char *start = (const char *)cur.at;
		uint64_t tag = cursor_varint(&cur);
		if (tag == BYTES_TAG(SAMPLE_LOCATION) || tag == VARINT_TAG(SAMPLE_LOCATION)) {
			TRY(decode_frames(decoder, repeated(&cur, tag), field.data));
		} else if (tag == BYTES_TAG(SAMPLE_VALUE) || tag == VARINT_TAG(SAMPLE_VALUE)) {
			struct cursor values = repeated(&cur, tag);
			while (cursor_left(&values) && decoder->values.len <= LIMIT_VALUE_TYPES)
				TRY_ALLOC(vec_push(&decoder->values, (int64_t)cursor_varint(&values)));
			cur.failed |= values.failed;
		} else if (tag == BYTES_TAG(SAMPLE_LABEL)) {
			wire_bytes(&cur);
			labels = labels ? labels : start;
			labels_end = (const char *)cur.at;
		} else if (tag == VARINT_TAG(SAMPLE_TIME)) {
			sample.time = (int64_t)cursor_varint(&cur);
		} else {
			wire_skip(&cur, tag, SAMPLE_LABEL);
		}
	}
	if (cur.failed)
		return decoder_fault(decoder, field.data, "a sample is damaged");
	size_t types = decoder->profile->types.len;
	if (decoder->values.len != types || !types)
		return decoder_fault(decoder, field.data,
		                     "a sample has %zu values, and the profile %zu value types",
		                     decoder->values.len, types);
	if (labels)
		TRY(decode_labels(decoder, span_between(labels, labels_end), &sample.labels));
	return store(decoder, sample);
}

struct cprof_error *decode_samples(struct decoder *decoder)
{
	struct cprof_profile *profile = decoder->profile;
	size_t count = decoder->sample_fields.len;
	/* Each value takes a byte of the message at least. */
	size_t values = MIN(count * profile->types.len, decoder->message.size);
	TRY_ALLOC(table_reserve(&profile->stacks, count) &&
	          vec_reserve(&profile->samples, profile->samples.len + count) &&
	          vec_reserve(&profile->values, profile->values.len + values));
	vec_each (field, &decoder->sample_fields) {
		struct cprof_error *err = decode_sample(decoder, *field);
		if (unlikely(err))
			return error_add_place(err, ERROR_AT_BYTE, field->data - decoder->message.data);
	}
	return NULL;
}
