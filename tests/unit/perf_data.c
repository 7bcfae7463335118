/* What the perf at hand does not write, and damage. */
#include "codec/codec.h"
#include "support/check.h"

#include <linux/perf_event.h>
#include <zstd.h>

enum {
	PID = 7,
	CODE = 0x1000,
	TOOL_ATTR = 64,
	TOOL_ROUND = 68,
	TOOL_COMPRESSED2 = 83,
	DEFERRED = 22
};

static bool big_endian;

static void put(struct buffer *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_putc(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void put_header(struct buffer *out, uint32_t type, size_t body_size)
{
	put(out, type, 4);
	put(out, PERF_RECORD_MISC_USER, 2);
	put(out, 8 + body_size, 2);
}

static void put_task_and_time(struct buffer *out, uint32_t pid, uint64_t time)
{
	put(out, pid, 4);
	put(out, pid, 4);
	put(out, time, 8);
}

/* A pipe with one event: page faults, with a period of 10. */
static void put_start(struct buffer *out)
{
	buffer_puts(out, big_endian ? "2ELIFREP" : "PERFILE2");
	put(out, 16, 8);
	put_header(out, TOOL_ATTR, PERF_ATTR_SIZE_VER0);
	put(out, PERF_TYPE_SOFTWARE, 4);
	put(out, PERF_ATTR_SIZE_VER0, 4);
	put(out, PERF_COUNT_SW_PAGE_FAULTS, 8);
	put(out, 10, 8);
	put(out, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN, 8);
	put(out, 0, 8);
	put(out, UINT64_C(1) << (big_endian ? 63 - 18 : 18), 8); /* sample_id_all */
	buffer_repeat(out, 0, 16);
}

/* The name has at most 7 bytes. */
static void put_mapping(struct buffer *out, uint64_t time, uint64_t start, uint64_t size,
                        const char *name)
{
	put_header(out, PERF_RECORD_MMAP, 56);
	put_task_and_time(out, PID, start);
	put(out, size, 8);
	put(out, 0, 8);
	buffer_puts(out, name);
	buffer_repeat(out, 0, 8 - strlen(name));
	put_task_and_time(out, PID, time);
}

static void put_fork(struct buffer *out, uint64_t time, uint32_t type, uint32_t child)
{
	put_header(out, type, 40);
	for (int i = 0; i < 4; i++)
		put(out, i % 2 ? PID : child, 4);
	put(out, time, 8);
	put_task_and_time(out, PID, time);
}

static void put_sample(struct buffer *out, uint32_t pid, uint64_t time, uint64_t marker,
                       uint64_t address)
{
	put_header(out, PERF_RECORD_SAMPLE, 40);
	put_task_and_time(out, pid, time);
	put(out, 2, 8);
	put(out, marker, 8);
	put(out, address, 8);
}

/* The sample at 20 arrives a round before the mapping that it needs. */
static void put_records(struct buffer *out)
{
	put_sample(out, PID, 20, PERF_CONTEXT_USER, CODE + 0x150);
	put_header(out, TOOL_ROUND, 0);
	put_mapping(out, 10, CODE, 0x300, "/no/a");
	put_mapping(out, 30, CODE + 0x100, 0x100, "/no/b");
	put_header(out, TOOL_ROUND, 0);
	for (int i = 0; i < 3; i++)
		put_sample(out, PID, 40, PERF_CONTEXT_USER, CODE + 0x50 + i * 0x100);
}
#define RECORDS_AS_STACKS "[a] 30\n[b] 10\n"

static struct cprof_error *read_bytes(struct span bytes, struct cprof_profile *profile)
{
	AUTO_INPUT struct input *in = NULL;
	TRY(input_open_memory(bytes, &in));
	return codec_read(in, &(struct read_options){&codec_perf_data}, profile);
}

static void expect_stacks(struct buffer *file, const char *expected)
{
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	assert_ok(read_bytes(buffer_span(file), profile));
	cr_expect_str_eq(profile_text(profile, profile->default_type), "page-faults");
	AUTO_BUFFER struct buffer out = {0};
	assert_ok(codec_collapsed.write(profile, &(struct write_options){0}, &out));
	cr_expect_str_eq(buffer_text(&out), expected);
}

Test(perf_data, records_count_in_order_of_time_in_either_byte_order)
{
	for (int i = 0; i < 2; i++) {
		big_endian = i;
		AUTO_BUFFER struct buffer file = {0};
		put_start(&file);
		put_records(&file);
		expect_stacks(&file, RECORDS_AS_STACKS);
	}
}

Test(perf_data, a_record_may_straddle_two_compressed_ones)
{
	AUTO_BUFFER struct buffer file = {0}, records = {0};
	put_start(&file);
	put_records(&records);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	for (size_t at = 0; at < records.len; at += 30) {
		char packed[128] = {0};
		ZSTD_outBuffer to = {packed, sizeof(packed), 0};
		ZSTD_inBuffer from = {records.data + at, MIN(30, records.len - at), 0};
		cr_assert_eq(ZSTD_compressStream2(zstd, &to, &from, ZSTD_e_flush), 0);
		put_header(&file, TOOL_COMPRESSED2, 8 + sizeof(packed));
		put(&file, to.pos, 8);
		buffer_put(&file, (struct span){packed, sizeof(packed)});
	}
	ZSTD_freeCCtx(zstd);
	expect_stacks(&file, RECORDS_AS_STACKS);
}

Test(perf_data, deferred_user_frames_join_their_samples)
{
	const uint64_t deferred = -640, cookie = 99;
	AUTO_BUFFER struct buffer file = {0};
	put_start(&file);
	put_mapping(&file, 1, CODE, 0x100, "/no/a");
	put_mapping(&file, 1, CODE + 0x100, 0x100, "/no/b");
	put_sample(&file, PID, 2, deferred, cookie);
	put_sample(&file, PID, 3, deferred, cookie);
	put_header(&file, DEFERRED, 48);
	put(&file, cookie, 8);
	put(&file, 2, 8);
	put(&file, CODE + 0x100, 8);
	put(&file, CODE + 0x100, 8); /* a return address, so the call is in the mapping before */
	put_task_and_time(&file, PID, 4);
	expect_stacks(&file, "[a];[b] 20\n");
}

Test(perf_data, children_have_the_mappings_of_their_parent_even_just_after_their_exit)
{
	AUTO_BUFFER struct buffer file = {0};
	put_start(&file);
	put_mapping(&file, 1, CODE, 0x100, "/no/a");
	for (uint32_t child = 100; child < 1100; child++) {
		put_fork(&file, child, PERF_RECORD_FORK, child);
		put_fork(&file, child, PERF_RECORD_EXIT, child);
		put_sample(&file, child, child, PERF_CONTEXT_USER, CODE);
	}
	put_sample(&file, PID, 2000, PERF_CONTEXT_USER, CODE);
	expect_stacks(&file, "[a] 10010\n");
}

Test(perf_data, damage_is_named_with_its_place)
{
	AUTO_BUFFER struct buffer file = {0};
	put_start(&file);
	put_sample(&file, PID, 1, PERF_CONTEXT_USER, CODE);
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	expect_error(read_bytes(span_head(buffer_span(&file), file.len - 1), profile),
	             CPROF_ERR_CORRUPT, "byte 88: the data is cut short");
	file.data[88 + 24] = 3; /* the length of the chain */
	expect_error(read_bytes(buffer_span(&file), profile), CPROF_ERR_CORRUPT,
	             "byte 88: a record of type 9 is too short");
	file.data[88 + 6] = 4;
	expect_error(read_bytes(buffer_span(&file), profile), CPROF_ERR_CORRUPT,
	             "byte 88: a record cannot have the size 4");
}

Test(perf_data, random_damage_gives_a_profile_or_an_error_with_a_place)
{
	uint64_t seed = 1;
	for (int round = 0; round < 3000; round++) {
		AUTO_BUFFER struct buffer file = {0};
		put_start(&file);
		put_records(&file);
		put_fork(&file, 50, PERF_RECORD_FORK, PID + 1);
		for (int i = 0; i < 3; i++)
			file.data[random_below(&seed, file.len)] = (char)random_below(&seed, 256);
		AUTO_PROFILE struct cprof_profile *profile = profile_create();
		struct cprof_error *err = read_bytes(buffer_span(&file), profile);
		cr_assert(!err || err->place == ERROR_AT_BYTE, "%s", err ? err->message : "");
		cprof_error_destroy(err);
	}
}
