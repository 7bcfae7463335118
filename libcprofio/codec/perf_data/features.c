/* The optional parts of a perf.data header. */
#include "codec/perf_data/header.h"
#include "trace/perf_feed.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum {
	FEATURE_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_FOLDER = 24,
	FEATURE_CLOCK = 29,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

static struct span up_to_nul(struct span padded)
{
	return span_head(padded, strnlen(padded.data, padded.size));
}

static struct span take_string(struct cursor *cur)
{
	return up_to_nul(cursor_bytes(cur, cursor_u32(cur)));
}

static struct cprof_error *add_build_id(struct perf_header *header, struct span path,
                                        struct span id)
{
	char text[PERF_BUILD_ID_TEXT];
	perf_build_id_text(id, text);
	uint32_t build_id = profile_add_text(header->profile, text);
	uint32_t index = table_intern(&header->paths, path.data, path.size);
	TRY_ALLOC(index != TABLE_NONE);
	if (index == header->build_ids.len)
		TRY_ALLOC(vec_push(&header->build_ids, build_id));
	else if (header->build_ids.items[index] != build_id)
		header->build_ids.items[index] = 0;
	return NULL;
}

static struct cprof_error *read_build_ids(struct perf_header *header, struct cursor *cur)
{
	enum { BEFORE_PATH = sizeof(struct perf_event_header) + 4 + PERF_BUILD_ID_BYTES + 4 };
	while (cursor_left(cur)) {
		cursor_u32(cur); /* the type */
		uint16_t misc = cursor_u16(cur), size = cursor_u16(cur);
		cursor_u32(cur); /* the pid of a guest machine */
		struct span id = cursor_bytes(cur, PERF_BUILD_ID_BYTES);
		uint8_t id_size = cursor_u8(cur);
		cursor_bytes(cur, 3);
		struct span path = up_to_nul(cursor_bytes(cur, (uint64_t)size - BEFORE_PATH));
		if (misc & MISC_BUILD_ID_SIZE)
			id = span_head(id, id_size);
		/* An older perf pads a short id with zeros. */
		while (!(misc & MISC_BUILD_ID_SIZE) && span_ends(id, SPAN("\0\0\0\0")))
			id.size -= 4;
		if (!cur->failed && (misc & PERF_RECORD_MISC_CPUMODE_MASK) < PERF_RECORD_MISC_HYPERVISOR)
			TRY(add_build_id(header, path, id));
	}
	return NULL;
}

const char *perf_header_build_id(void *context, const char *path)
{
	const struct perf_header *header = context;
	struct span name = span_of(path);
	if (is_kernel_image(name))
		name = SPAN(KERNEL_IMAGE);
	uint32_t index = table_find(&header->paths, name.data, name.size);
	return index != TABLE_NONE && header->build_ids.items[index]
	           ? profile_text(header->profile, header->build_ids.items[index])
	           : NULL;
}

/* They are in the order of the events. */
static void read_event_names(struct perf_header *header, struct cursor *cur)
{
	uint32_t count = cursor_u32(cur), attr_size = cursor_u32(cur);
	for (size_t i = 0; i < MIN(count, header->events.len); i++) {
		cursor_bytes(cur, attr_size);
		uint64_t ids = cursor_u32(cur);
		header->events.items[i].name = profile_add_string(header->profile, take_string(cur));
		cursor_bytes(cur, ids * sizeof(uint64_t));
	}
}

struct cprof_error *perf_feature_read(struct perf_header *header, uint64_t feature,
                                      struct span bytes)
{
	struct cursor cur = perf_header_cursor(header, bytes);
	struct utsname system;
	/* In a pipe, perf may end the features with an empty one of a number that it does not know. */
	switch (bytes.size ? feature : 0) {
	case PERF_FEATURE_BUILD_ID:
		TRY(read_build_ids(header, &cur));
		break;
	case FEATURE_RELEASE:
		header->other_kernel = uname(&system) || !span_is(take_string(&cur), system.release);
		break;
	case FEATURE_ARCHITECTURE:
		header->other_machine = !span_is(take_string(&cur), "x86_64");
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(header, &cur);
		break;
	case FEATURE_CLOCK: {
		cursor_u64(&cur); /* the version, and which clock it is */
		uint64_t calendar = cursor_u64(&cur);
		header->epoch_offset = (int64_t)(calendar - cursor_u64(&cur));
		break;
	}
	case FEATURE_FOLDER:
		return error_new(CPROF_ERR_INCOMPATIBLE,
		                 "`perf record --threads` spreads a recording over several files; pipe "
		                 "`perf script -i FOLDER` in instead");
	default:
		break;
	}
	return cur.failed ? error_new(CPROF_ERR_CORRUPT, "feature %" PRIu64 " is cut short", feature)
	                  : NULL;
}
