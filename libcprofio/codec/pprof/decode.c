#include "codec/pprof/decode.h"

#include "codec/pprof/wire.h"

#include <inttypes.h>

#define JOINED "; if this is two profiles joined with cat, pass them as two inputs"

struct cprof_error *decoder_fault(const struct decoder *decoder, const char *field, const char *fmt,
                                  ...)
{
	AUTO_BUFFER struct buffer cause = {0};
	BUFFER_PRINT_ARGUMENTS(&cause, fmt);
	TRY(buffer_error(&cause));
	return error_at_byte(field - decoder->message.data, "%s", buffer_text(&cause));
}

struct cprof_error *decoder_define(struct decoder *decoder, struct id_map *ids, uint64_t id,
                                   uint32_t entry, const char *field, const char *kind)
{
	if (likely(id == entry && id == ids->same + 1 && !ids->others.entries.len)) {
		ids->same = id;
		return NULL;
	}
	if (!id)
		return decoder_fault(decoder, field, "a %s has no id", kind);
	if (id_map_get(ids, id))
		return decoder_fault(decoder, field, "%s %" PRIu64 " is defined twice" JOINED, kind, id);
	uint64_t *place = map_put(&ids->others, id);
	TRY_ALLOC(place);
	*place = entry;
	return NULL;
}

/* A field of the Profile that is not read here: it is checked, and kept for decode_header. */
static struct cprof_error *keep_field(struct decoder *decoder, struct cursor *cur,
                                      const char *start, uint64_t tag)
{
	if (tag == VARINT_TAG(PROFILE_TIME)) {
		if (decoder->has_time)
			return decoder_fault(decoder, start, "the profile's time is stated twice" JOINED);
		decoder->has_time = cursor_varint(cur);
	} else if (!wire_is_profile_tag(tag) && tag >> 3 <= PROFILE_LAST_FIELD) {
		return decoder_fault(decoder, start, "damaged: field %" PRIu64 " cannot have wire type %d",
		                     tag >> 3, (int)(tag & 7));
	} else {
		wire_skip(cur, tag, 0);
	}
	if (!decoder->rest.len)
		decoder->first_of_rest = start;
	buffer_put(&decoder->rest, span_between(start, (const char *)cur->at));
	return NULL;
}

/* Fields come in any order and may refer forwards, so they are first sorted by kind. */
static struct cprof_error *sort_fields(struct decoder *decoder)
{
	span_vec *const lists[BYTES_TAG(PROFILE_STRING) + 1] = {
	    [BYTES_TAG(PROFILE_SAMPLE)] = &decoder->sample_fields,
	    [BYTES_TAG(PROFILE_LOCATION)] = &decoder->location_fields,
	    [BYTES_TAG(PROFILE_FUNCTION)] = &decoder->function_fields,
	    [BYTES_TAG(PROFILE_STRING)] = &decoder->string_fields,
	};
	decoder->string_fields.len = decoder->function_fields.len = decoder->location_fields.len = 0;
	decoder->sample_fields.len = decoder->rest.len = 0;
	/* A guess that spares most of the growing. */
	for (size_t tag = 0; tag < COUNT_OF(lists); tag++)
		TRY_ALLOC(!lists[tag] || vec_reserve(lists[tag], MIN(decoder->message.size / 48, 4096)));
	for (struct cursor cur = cursor_over(decoder->message); cursor_left(&cur);) {
		const char *start = (const char *)cur.at;
		uint64_t tag = cursor_varint(&cur);
		span_vec *list = tag < COUNT_OF(lists) ? lists[tag] : NULL;
		if (likely(list)) {
			TRY_ALLOC(vec_push(list, wire_bytes(&cur)));
		} else if (!cur.failed) {
			struct cursor copy = cur; /* lets `cur` stay in registers */
			TRY(keep_field(decoder, &copy, start, tag));
			cur = copy;
		}
		if (unlikely(cur.failed))
			return decoder_fault(decoder, start, "cut short or damaged: a field runs past the end");
	}
	return buffer_error(&decoder->rest);
}

static struct cprof_error *decode_strings(struct decoder *decoder)
{
	struct table *strings = &decoder->profile->strings;
	size_t count = decoder->string_fields.len;
	if (!decoder->strings.len && (!count || decoder->string_fields.items[0].size))
		return decoder_fault(
		    decoder, count ? decoder->string_fields.items[0].data : span_end(decoder->message),
		    count ? "the string table does not start with the empty string"
		          : "cut short or damaged: there is no string table");
	TRY_ALLOC(vec_reserve(&decoder->strings, decoder->strings.len + count) &&
	          table_reserve(strings, count));
	if (!decoder->for_merge)
		TRY_ALLOC(hash_reserve(&strings->index, table_len(strings) + count));
	vec_each (text, &decoder->string_fields) {
		uint32_t id = table_len(strings);
		if (decoder->for_merge && text->size) {
			char *copy = table_append(strings, text->size);
			TRY_ALLOC(copy);
			memcpy(copy, text->data, text->size);
		} else {
			id = text->size ? profile_add_string(decoder->profile, *text) : 0;
		}
		decoder->strings.items[decoder->strings.len++] = id;
	}
	return profile_error(decoder->profile);
}

static struct cprof_error *decode_function(struct decoder *decoder, struct span field)
{
	uint64_t numbers[FUNCTION_START_LINE + 1] = {0}, end_line = 0;
	struct cursor cur = cursor_over(field);
	for (uint64_t tag; (tag = wire_numbers(&cur, numbers, FUNCTION_START_LINE));) {
		if (tag == VARINT_TAG(FUNCTION_END_LINE))
			end_line = cursor_varint(&cur);
		else
			wire_skip(&cur, tag, FUNCTION_START_LINE);
	}
	if (cur.failed)
		return decoder_fault(decoder, field.data, "a function is damaged");
	struct table *functions = &decoder->profile->functions;
	struct function *function = table_append(functions, sizeof(*function));
	TRY_ALLOC(function);
	*function = (struct function){.start_line = (int64_t)numbers[FUNCTION_START_LINE],
	                              .end_line = (uint32_t)end_line};
	TRY(decoder_string(decoder, numbers[FUNCTION_NAME], field.data, &function->name));
	TRY(decoder_string(decoder, numbers[FUNCTION_SYSTEM_NAME], field.data, &function->system_name));
	TRY(decoder_string(decoder, numbers[FUNCTION_FILE], field.data, &function->file));
	return decoder_define(decoder, &decoder->functions, numbers[FUNCTION_ID],
	                      table_len(functions) - 1, field.data, "function");
}

static ALWAYS_INLINE struct cprof_error *decode_line(struct decoder *decoder, struct span field)
{
	uint64_t numbers[LINE_COLUMN + 1] = {0};
	struct cursor cur = cursor_over(field);
	for (uint64_t tag; (tag = wire_numbers(&cur, numbers, LINE_COLUMN));)
		wire_skip(&cur, tag, LINE_COLUMN);
	struct line line = {id_map_get(&decoder->functions, numbers[LINE_FUNCTION]),
	                    (int32_t)numbers[LINE_COLUMN], (int64_t)numbers[LINE_LINE]};
	if (cur.failed || line.column != (int64_t)numbers[LINE_COLUMN])
		return decoder_fault(decoder, field.data, "a line of a location is damaged");
	if (!line.function)
		return decoder_fault(decoder, field.data, "function %" PRIu64 " is not defined",
		                     numbers[LINE_FUNCTION]);
	TRY_ALLOC(vec_push(&decoder->lines, line));
	return NULL;
}

static struct cprof_error *decode_location(struct decoder *decoder, struct span field)
{
	uint64_t numbers[LOCATION_ADDRESS + 1] = {0};
	bool folded = false;
	decoder->lines.len = 0;
	struct cursor cur = cursor_over(field);
	for (uint64_t tag; (tag = wire_numbers(&cur, numbers, LOCATION_ADDRESS));) {
		if (tag == BYTES_TAG(LOCATION_LINE))
			TRY(decode_line(decoder, wire_bytes(&cur)));
		else if (tag == VARINT_TAG(LOCATION_FOLDED))
			folded = cursor_varint(&cur);
		else
			wire_skip(&cur, tag, LOCATION_FOLDED);
	}
	if (cur.failed)
		return decoder_fault(decoder, field.data, "a location is damaged");

	struct cprof_profile *profile = decoder->profile;
	struct location *location = table_append(
	    &profile->locations, sizeof(*location) + decoder->lines.len * sizeof(struct line));
	TRY_ALLOC(location);
	/* As in pprof, a mapping that is not defined means none. */
	uint32_t mapping = id_map_get(&decoder->mappings, numbers[LOCATION_MAPPING]);
	uint64_t address = numbers[LOCATION_ADDRESS];
	*location =
	    (struct location){address ? address - profile_mapping(profile, mapping)->start : NO_ADDRESS,
	                      mapping, decoder->lines.len, folded};
	for (size_t i = 0; i < decoder->lines.len; i++)
		location->lines[i] = decoder->lines.items[i];
	return decoder_define(decoder, &decoder->locations, numbers[LOCATION_ID],
	                      table_len(&profile->locations) - 1, field.data, "location");
}

struct cprof_error *decoder_feed(struct decoder *decoder, struct span message)
{
	decoder->message = message;
	TRY(sort_fields(decoder));
	TRY(decode_strings(decoder));
	TRY(decode_header(decoder));
	TRY_ALLOC(table_reserve(&decoder->profile->functions, decoder->function_fields.len) &&
	          table_reserve(&decoder->profile->locations, decoder->location_fields.len));
	vec_each (field, &decoder->function_fields)
		TRY(decode_function(decoder, *field));
	vec_each (field, &decoder->location_fields)
		TRY(decode_location(decoder, *field));
	return decode_samples(decoder);
}

void decoder_deinit(struct decoder *decoder)
{
	vec_free(&decoder->strings);
	map_deinit(&decoder->mappings.others);
	map_deinit(&decoder->functions.others);
	map_deinit(&decoder->locations.others);
	table_deinit(&decoder->label_bytes);
	vec_free(&decoder->label_sets);
	vec_free(&decoder->string_fields);
	vec_free(&decoder->function_fields);
	vec_free(&decoder->location_fields);
	vec_free(&decoder->sample_fields);
	buffer_deinit(&decoder->rest);
	vec_free(&decoder->frames);
	vec_free(&decoder->values);
	vec_free(&decoder->lines);
	vec_free(&decoder->labels);
}
