#include "codec/perf_data/header.h"

#include "base/limits.h"

#include <inttypes.h>

#define MAGIC "PERFILE2"
#define MAGIC_BIG_ENDIAN "2ELIFREP"

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	/* Bits in the flags of an event's attributes. */
	FLAG_INHERIT = 1,
	FLAG_FREQUENCY = 10,
	FLAG_SAMPLE_ID_ALL = 18,
	EVENT_UPDATE_NAME = 2,
};

struct section {
	uint64_t offset, size;
};

bool perf_header_probe(struct span head)
{
	return span_starts(head, SPAN(MAGIC)) || span_starts(head, SPAN(MAGIC_BIG_ENDIAN));
}

/* A field of the attributes, which have grown over the years: one that they lack is 0. */
#define ATTR_FIELD(header, attr, name)                               \
	attr_field(header, attr, offsetof(struct perf_event_attr, name), \
	           sizeof(((struct perf_event_attr *)0)->name))

static uint64_t attr_field(const struct perf_header *header, struct span attr, size_t offset,
                           size_t size)
{
	struct cursor cur = perf_header_cursor(header, attr);
	cursor_bytes(&cur, offset);
	return cursor_uint(&cur, size);
}

/* The flags are bit fields, which start at the top of the word on a big-endian machine. */
static bool attr_flag(const struct perf_header *header, struct span attr, unsigned bit)
{
	uint64_t flags = attr_field(header, attr, offsetof(struct perf_event_attr, read_format) + 8, 8);
	return flags >> (header->big_endian ? 63 - bit : bit) & 1;
}

static struct cprof_error *add_event(struct perf_header *header, struct span attr, struct span ids)
{
	if (header->events.len >= LIMIT_VALUE_TYPES * 16)
		return error_new(CPROF_ERR_LIMIT, "more than the limit of %d events",
		                 LIMIT_VALUE_TYPES * 16);
	struct perf_layout layout = {
	    .sample_type = ATTR_FIELD(header, attr, sample_type),
	    .read_format = ATTR_FIELD(header, attr, read_format),
	    .branch_sample_type = ATTR_FIELD(header, attr, branch_sample_type),
	    .user_registers = ATTR_FIELD(header, attr, sample_regs_user),
	    .period =
	        attr_flag(header, attr, FLAG_FREQUENCY) ? 0 : ATTR_FIELD(header, attr, sample_period),
	    .sample_id_all = attr_flag(header, attr, FLAG_SAMPLE_ID_ALL),
	    .inherited = attr_flag(header, attr, FLAG_INHERIT),
	    .big_endian = header->big_endian,
	};
	TRY_ALLOC(vec_push(&header->events, (struct perf_event){layout, ATTR_FIELD(header, attr, type),
	                                                        ATTR_FIELD(header, attr, config)}));
	for (struct cursor cur = perf_header_cursor(header, ids); cursor_left(&cur) >= 8;) {
		uint64_t *event = map_put(&header->event_of_id, cursor_u64(&cur));
		TRY_ALLOC(event);
		*event = header->events.len - 1;
	}
	return NULL;
}

static struct section take_section(struct cursor *cur)
{
	struct section section = {.offset = cursor_u64(cur)};
	section.size = cursor_u64(cur);
	return section;
}

/* Finds a section in the bytes that the file has from `start` on. */
static bool find_section(struct span bytes, uint64_t start, struct section section,
                         struct span *ret)
{
	struct cursor cur = cursor_over(bytes);
	cursor_bytes(&cur, section.size ? section.offset - start : 0);
	*ret = cursor_bytes(&cur, section.size);
	return !cur.failed;
}

static struct cprof_error *read_events(struct perf_header *header, struct span bytes,
                                       struct section list, uint64_t entry_size)
{
	struct span entries, ids;
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || list.size % entry_size ||
	    !find_section(bytes, 0, list, &entries))
		return error_at_byte(PIPE_HEADER_SIZE, "the list of events is damaged or cut short");
	uint64_t ids_size = 0;
	for (size_t at = 0; at < entries.size; at += entry_size) {
		struct cursor cur = perf_header_cursor(header, span_from(entries, at));
		struct span attr = cursor_bytes(&cur, entry_size - SECTION_SIZE);
		if (!find_section(bytes, 0, take_section(&cur), &ids) ||
		    (ids_size += ids.size) > bytes.size)
			return error_at_byte(list.offset + at, "an event's ids are outside the header");
		TRY(add_event(header, attr, ids));
	}
	return NULL;
}

/* They follow the data: a section for each bit that is set, and then their contents. */
static struct cprof_error *read_features(struct perf_header *header, struct input *in,
                                         const uint64_t bits[PERF_FEATURES / 64])
{
	AUTO_BUFFER struct buffer tail = {0};
	TRY(input_copy_from(in, header->data_end, &tail));
	struct cursor table = perf_header_cursor(header, buffer_span(&tail));
	for (unsigned feature = 0; feature < PERF_FEATURES; feature++) {
		if (!(bits[feature / 64] >> feature % 64 & 1))
			continue;
		struct section section = take_section(&table);
		struct span bytes;
		if (table.failed || !find_section(buffer_span(&tail), header->data_end, section, &bytes))
			return error_at_byte(header->data_end,
			                     "the file is cut short or damaged: the features that belong here, "
			                     "after the samples, are missing");
		TRY(error_add_place(perf_feature_read(header, feature, bytes), ERROR_AT_BYTE,
		                    section.offset));
	}
	return NULL;
}

static struct cprof_error *read_file_header(struct perf_header *header, struct input *in)
{
	struct span bytes;
	TRY(input_peek(in, FILE_HEADER_SIZE, &bytes));
	struct cursor cur = perf_header_cursor(header, span_from(bytes, PIPE_HEADER_SIZE));
	uint64_t entry_size = cursor_u64(&cur), features[PERF_FEATURES / 64];
	struct section events = take_section(&cur), data = take_section(&cur);
	take_section(&cur);
	for (size_t i = 0; i < COUNT_OF(features); i++)
		features[i] = cursor_u64(&cur);
	if (cur.failed)
		return error_at_byte(bytes.size, "the header is cut short");
	if (data.offset < FILE_HEADER_SIZE || data.offset > LIMIT_HELD_BYTES || data.size > INT64_MAX ||
	    events.offset > LIMIT_HELD_BYTES || events.size > LIMIT_HELD_BYTES)
		return error_at_byte(PIPE_HEADER_SIZE, "the header's offsets are damaged");

	/* perf inject may put the events after the data. */
	TRY(input_peek(in, MAX(data.offset, events.offset + events.size), &bytes));
	if (bytes.size < data.offset)
		return error_at_byte(bytes.size, "the header is cut short");
	TRY(read_events(header, bytes, events, entry_size));
	input_skip(in, data.offset);
	if ((header->unfinished = !data.size))
		return NULL;
	header->data_end = data.offset + data.size;
	return read_features(header, in, features);
}

struct cprof_error *perf_header_read(struct perf_header *header, struct input *in)
{
	struct span bytes;
	TRY(input_peek(in, PIPE_HEADER_SIZE, &bytes));
	if (!perf_header_probe(bytes))
		return error_at_byte(0, "perf.data starts with " MAGIC);
	header->big_endian = !span_starts(bytes, SPAN(MAGIC));
	header->data_end = UINT64_MAX;
	struct cursor cur = perf_header_cursor(header, span_from(bytes, strlen(MAGIC)));
	uint64_t size = cursor_u64(&cur);
	if (cur.failed)
		return error_at_byte(bytes.size, "the header is cut short");
	if (size >= FILE_HEADER_SIZE)
		return read_file_header(header, in);
	if (size != PIPE_HEADER_SIZE)
		return error_at_byte(strlen(MAGIC), "no header has the size %" PRIu64, size);
	input_skip(in, size);
	return NULL;
}

static struct cprof_error *follow_attr(struct perf_header *header, struct span body)
{
	uint64_t size = ATTR_FIELD(header, body, size);
	if (size < PERF_ATTR_SIZE_VER0 || size > body.size)
		return error_new(CPROF_ERR_CORRUPT, "an event's attributes have the wrong size");
	return add_event(header, span_head(body, size), span_from(body, size));
}

static void follow_event_update(struct perf_header *header, struct cursor *cur)
{
	uint64_t kind = cursor_u64(cur);
	const uint64_t *event = map_get(&header->event_of_id, cursor_u64(cur));
	if (kind == EVENT_UPDATE_NAME && event)
		header->events.items[*event].name = profile_add_string(header->profile, cursor_string(cur));
}

struct cprof_error *perf_header_follow(struct perf_header *header, struct span record)
{
	struct cursor cur = perf_header_cursor(header, record);
	uint32_t type = cursor_u32(&cur);
	cursor_u32(&cur);
	switch (type) {
	case PERF_TOOL_ATTR:
		return follow_attr(header, cursor_bytes(&cur, cursor_left(&cur)));
	case PERF_TOOL_BUILD_ID:
		return perf_feature_read(header, PERF_FEATURE_BUILD_ID, record);
	case PERF_TOOL_EVENT_UPDATE:
		follow_event_update(header, &cur);
		return NULL;
	case PERF_TOOL_FEATURE: {
		uint64_t feature = cursor_u64(&cur);
		return perf_feature_read(header, feature, cursor_bytes(&cur, cursor_left(&cur)));
	}
	default:
		return NULL;
	}
}

void perf_header_deinit(struct perf_header *header)
{
	vec_free(&header->events);
	map_deinit(&header->event_of_id);
	table_deinit(&header->paths);
	vec_free(&header->build_ids);
}
