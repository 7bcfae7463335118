/* perf.data, from a file or a pipe: splits it into records, unpacks them, and puts them in order.
 */
#include "base/limits.h"
#include "codec/perf_data/samples.h"

#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { HEADER_SIZE = sizeof(struct perf_event_header), UNPACK_SIZE = 128 << 10 };

struct reader {
	struct input *in;
	struct perf_header header;
	struct perf_samples samples;

	struct perf_queue queue, due;
	uint64_t latest, latest_of_last_round;
	uint64_t unknown; /* samples of no known event */

	/* The payloads of all compressed records are one stream, whose frame never ends. */
	ZSTD_DCtx *zstd;
	struct buffer unpacked; /* the start of a record */
	uint64_t unpacked_total;
};

struct framing {
	uint32_t type;
	uint16_t size;
};

static void reader_deinit(struct reader *reader)
{
	perf_samples_deinit(&reader->samples);
	perf_header_deinit(&reader->header);
	perf_queue_deinit(&reader->queue);
	perf_queue_deinit(&reader->due);
	ZSTD_freeDCtx(reader->zstd);
	buffer_deinit(&reader->unpacked);
}

static struct cprof_error *release(struct reader *reader, uint64_t until)
{
	TRY_ALLOC(perf_queue_take(&reader->queue, until, &reader->due));
	perf_queue_sort(&reader->due);
	vec_each (queued, &reader->due.records)
		TRY(perf_samples_follow(&reader->samples, &queued->record,
		                        perf_queue_bytes(&reader->due, queued)));
	return NULL;
}

/* In a round, perf copies each CPU's buffer once. What it wrote in the one before is complete. */
static struct cprof_error *finish_round(struct reader *reader)
{
	uint64_t until = reader->latest_of_last_round;
	reader->latest_of_last_round = reader->latest;
	return release(reader, until);
}

/* The index of the record's event, or NULL. Records that perf makes up have the id 0. */
static const uint64_t *find_event(const struct perf_header *header, uint32_t type,
                                  struct span bytes)
{
	static const uint64_t first = 0;
	bool is_sample = type == PERF_RECORD_SAMPLE;
	size_t offset;
	if (header->events.len == 1 ||
	    !perf_layout_id_offset(&header->events.items[0].layout, is_sample, &offset))
		return &first;
	struct cursor cur = perf_header_cursor(header, bytes);
	cursor_bytes(&cur, is_sample ? HEADER_SIZE + offset : bytes.size - offset);
	uint64_t id = cursor_u64(&cur);
	const uint64_t *event = map_get(&header->event_of_id, id);
	return event || (is_sample && id) ? event : &first;
}

static struct cprof_error *queue_record(struct reader *reader, uint32_t type, struct span bytes)
{
	const struct perf_header *header = &reader->header;
	if (!header->events.len)
		return error_new(CPROF_ERR_CORRUPT, "a record comes before any event is described");
	const uint64_t *event = find_event(header, type, bytes);
	if (!event) {
		reader->unknown++;
		return NULL;
	}
	struct perf_record record;
	if (!perf_record_parse(&header->events.items[*event].layout, bytes, &record))
		return perf_record_too_short(&record);
	record.source = (uint32_t)*event;
	reader->latest = MAX(reader->latest, record.time);
	TRY_ALLOC(perf_queue_push(&reader->queue, &record, bytes.data));
	size_t held = reader->queue.bytes.len + reader->queue.records.len * sizeof(struct perf_queued);
	return held > LIMIT_HELD_BYTES / 2 ? release(reader, UINT64_MAX) : NULL;
}

static struct cprof_error *read_plain(struct reader *reader, uint32_t type, struct span bytes)
{
	if (type < PERF_TOOL_FIRST)
		return queue_record(reader, type, bytes);
	return type == PERF_TOOL_FINISHED_ROUND ? finish_round(reader)
	                                        : perf_header_follow(&reader->header, bytes);
}

/* If the bytes end within the record's header, the size is that of a header. */
static struct cprof_error *read_framing(const struct reader *reader, struct span bytes,
                                        struct framing *ret)
{
	struct cursor cur = perf_header_cursor(&reader->header, bytes);
	ret->type = cursor_u32(&cur);
	cursor_u16(&cur);
	ret->size = cursor_u16(&cur);
	if (cur.failed)
		ret->size = HEADER_SIZE;
	return ret->size < HEADER_SIZE
	           ? error_new(CPROF_ERR_CORRUPT, "a record cannot have the size %u", ret->size)
	           : NULL;
}

/* Reads the whole records among the unpacked bytes, and keeps the rest. */
static struct cprof_error *read_unpacked(struct reader *reader)
{
	struct span rest = buffer_span(&reader->unpacked);
	for (struct framing framing;; rest = span_from(rest, framing.size)) {
		TRY(read_framing(reader, rest, &framing));
		if (framing.size > rest.size)
			break;
		TRY(read_plain(reader, framing.type, span_head(rest, framing.size)));
	}
	memmove(reader->unpacked.data, rest.data, rest.size);
	reader->unpacked.len = rest.size;
	return NULL;
}

static struct cprof_error *unpack(struct reader *reader, struct span packed)
{
	TRY_ALLOC(reader->zstd || (reader->zstd = ZSTD_createDCtx()));
	ZSTD_inBuffer from = {packed.data, packed.size, 0};
	for (bool more = true; more;) {
		ZSTD_outBuffer to = {buffer_room(&reader->unpacked, UNPACK_SIZE), UNPACK_SIZE, 0};
		TRY_ALLOC(to.dst);
		size_t result = ZSTD_decompressStream(reader->zstd, &to, &from);
		TRY_ALLOC(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
		if (ZSTD_isError(result))
			return error_new(CPROF_ERR_CORRUPT, "the compressed records are damaged: %s",
			                 ZSTD_getErrorName(result));
		reader->unpacked.len += to.pos;
		/* Stack copies are mostly padding, and shrink further than other data. */
		if (limit_expansion_passed((reader->unpacked_total += to.pos) / 16,
		                           input_offset(reader->in)))
			return input_expands_too_far();
		TRY(read_unpacked(reader));
		more = from.pos < from.size || to.pos == to.size;
	}
	return NULL;
}

/* Sets *payload to the size of what follows the record without being part of it. */
static struct cprof_error *read_record(struct reader *reader, uint32_t type, struct span bytes,
                                       uint64_t *payload)
{
	struct cursor body = perf_header_cursor(&reader->header, span_from(bytes, HEADER_SIZE));
	switch (type) {
	case PERF_TOOL_TRACING_DATA:
		*payload = cursor_u32(&body);
		return NULL;
	case PERF_TOOL_AUXTRACE:
		*payload = cursor_u64(&body);
		return NULL;
	case PERF_TOOL_COMPRESSED:
		return unpack(reader, span_from(bytes, HEADER_SIZE));
	case PERF_TOOL_COMPRESSED2: {
		struct span packed = cursor_bytes(&body, cursor_u64(&body));
		return body.failed ? error_new(CPROF_ERR_CORRUPT, "compressed data overruns its record")
		                   : unpack(reader, packed);
	}
	default:
		return read_plain(reader, type, bytes);
	}
}

/* Sets *cut if the input ends first. */
static struct cprof_error *skip(struct input *in, uint64_t size, bool *cut)
{
	while (size && !*cut) {
		struct span bytes;
		TRY(input_peek(in, 1, &bytes));
		bytes = span_head(bytes, size);
		input_skip(in, bytes.size);
		size -= bytes.size;
		*cut = !bytes.size;
	}
	return NULL;
}

/* Sets *cut if the data ends within a record or before the size that the header gives. */
static struct cprof_error *read_records(struct reader *reader, bool *cut)
{
	struct input *in = reader->in;
	uint64_t end = reader->header.data_end;
	while (input_offset(in) < end && !*cut) {
		struct span bytes;
		struct framing framing;
		TRY(input_peek(in, HEADER_SIZE, &bytes));
		if (!bytes.size && end == UINT64_MAX)
			break;
		TRY(read_framing(reader, bytes, &framing));
		TRY(input_peek(in, framing.size, &bytes));
		if ((*cut = framing.size > MIN(bytes.size, end - input_offset(in))))
			break;
		uint64_t payload = 0;
		TRY(read_record(reader, framing.type, span_head(bytes, framing.size), &payload));
		input_skip(in, framing.size);
		TRY(skip(in, payload, cut));
	}
	return NULL;
}

static struct cprof_error *read_data(struct reader *reader)
{
	struct cprof_profile *profile = reader->header.profile;
	bool cut = false;
	TRY(read_records(reader, &cut));
	if (reader->header.unfinished)
		profile_warn(profile,
		             "perf did not finish this recording; its last samples may be missing");
	else if (cut || reader->unpacked.len)
		return error_new(CPROF_ERR_CORRUPT, "the data is cut short within a record");
	if (!reader->header.events.len)
		return error_new(CPROF_ERR_CORRUPT, "no event is described");
	if (reader->unknown)
		profile_warn(profile, "skipped %" PRIu64 " samples of events that are not described",
		             reader->unknown);
	return release(reader, UINT64_MAX);
}

static struct cprof_error *read_perf_data(struct input *in, const struct read_options *options,
                                          struct cprof_profile *profile)
{
	CLEANUP(reader_deinit) struct reader reader = {in, {profile}, {&reader.header, options}};
	TRY(perf_header_read(&reader.header, in));
	struct cprof_error *err = read_data(&reader);
	return err ? error_add_place(err, ERROR_AT_BYTE, input_offset(in))
	           : perf_samples_finish(&reader.samples);
}

const struct codec codec_perf_data = {
    .name = "perf-data",
    .binary = true,
    .probe = perf_header_probe,
    .read = read_perf_data,
};
