/* Words of the program's pointer size and byte order: a header, records of a count, a depth and
 * that many addresses, and a trailer. */
#include "codec/gperftools/gperftools.h"

#include "base/cursor.h"
#include "model/value.h"

/* The frames of the profiler's signal handler, where it failed to leave them out. */
#define PROFILER_FRAMES \
	"ProfileData::Add|(ProfileData|CpuProfiler)::prof_handler|__pthread_sighandler|__restore"

struct words {
	struct cursor cursor;
	size_t size;
};

struct record {
	uint64_t count;
	struct words addresses;
};

static uint64_t take_word(struct words *words)
{
	return cursor_uint(&words->cursor, words->size);
}

/* The header is 0, 3, 0, the period and 0. Leaves *ret at the period. */
static bool find_layout(struct span bytes, struct words *ret)
{
	for (int layout = 0; layout < 4; layout++) {
		*ret = (struct words){cursor_over(bytes), layout & 1 ? 4 : 8};
		ret->cursor.big_endian = layout & 2;
		uint64_t count = take_word(ret), length = take_word(ret), version = take_word(ret);
		if (!count && length == 3 && !version && !ret->cursor.failed)
			return true;
	}
	return false;
}

bool gperftools_is_cpu(struct span head)
{
	struct words words;
	return find_layout(head, &words);
}

/* False at the trailer, which is 0, 1, 0, and if the record is cut short. */
static bool take_record(struct words *words, struct record *ret)
{
	ret->count = take_word(words);
	uint64_t depth = take_word(words);
	ret->addresses = *words;
	cursor_bytes(&words->cursor, MIN(depth, UINT32_MAX) * words->size);
	ret->addresses.cursor.end = words->cursor.at;
	struct words first = ret->addresses;
	return !words->cursor.failed && (ret->count || depth != 1 || take_word(&first));
}

/* Old releases put the C library's signal trampoline under each leaf; returns its address, or 0.
 * A real caller can be in that place as often, but the trampoline is an aligned function's start.
 */
static uint64_t find_trampoline(struct words words, const memory_map *map,
                                struct cprof_profile *profile)
{
	enum { ALIGNMENT = 16, RECORDS_PER_EXCEPTION = 32 };
	uint64_t candidate = 0;
	size_t records = 0, lead = 0, hits = 0;
	/* The first pass finds the majority's address, if there is one, and the second counts it. */
	for (int pass = 0; pass < 2; pass++) {
		struct words left = words;
		for (struct record record; take_record(&left, &record);) {
			take_word(&record.addresses);
			uint64_t second = take_word(&record.addresses);
			if (pass) {
				records++;
				hits += second == candidate;
			} else {
				candidate = lead ? candidate : second;
				lead += second == candidate ? 1 : -1;
			}
		}
	}
	if (!candidate || candidate % ALIGNMENT || hits < records - records / RECORDS_PER_EXCEPTION)
		return 0;
	uint32_t mapping =
	    profile_location(profile, memory_map_locate(map, profile, candidate))->mapping;
	struct span file =
	    span_basename(profile_string(profile, profile_mapping(profile, mapping)->file));
	bool in_libc = span_starts(file, SPAN("libpthread")) || span_starts(file, SPAN("libc.so")) ||
	               span_starts(file, SPAN("libc-")) || span_is(file, "[vdso]");
	return in_libc ? candidate : 0;
}

static struct cprof_error *add_record(struct cprof_profile *profile, const memory_map *map,
                                      struct record record, uint64_t trampoline, u32_vec *stack)
{
	uint64_t leaf = 0;
	stack->len = 0;
	for (size_t i = 0; cursor_left(&record.addresses.cursor); i++) {
		uint64_t address = take_word(&record.addresses);
		leaf = i ? leaf : address;
		/* The leaf comes from the signal's context, and the unwinder may find it again. */
		if (stack->len == 1 && i <= 2 && (address == trampoline || address == leaf))
			continue;
		TRY_ALLOC(vec_push(stack, memory_map_locate(map, profile, address - (i && address))));
	}
	int64_t values[2];
	if (__builtin_add_overflow(record.count, 0, &values[0]) ||
	    __builtin_mul_overflow(record.count, profile->period, &values[1]))
		return value_overflow(profile, 1);
	struct sample sample = {profile_add_stack(profile, stack->items, stack->len), 0, NO_TIME};
	return profile_add_sample(profile, sample, values);
}

static uint64_t offset_in(struct span bytes, const struct words *words)
{
	return bytes.size - cursor_left(&words->cursor);
}

/* The text that follows the trailer. */
static struct cprof_error *find_map(struct span bytes, struct words words, struct span *ret)
{
	uint64_t offset = offset_in(bytes, &words);
	for (struct record record; take_record(&words, &record);)
		offset = offset_in(bytes, &words);
	if (words.cursor.failed)
		return error_at_byte(offset, "the CPU profile is cut short; gperftools finishes it only "
		                             "when the program exits normally");
	*ret = span_from(bytes, offset_in(bytes, &words));
	return NULL;
}

struct cprof_error *gperftools_read_cpu(struct span bytes, struct cprof_profile *profile)
{
	struct words words;
	find_layout(bytes, &words);
	uint64_t offset = offset_in(bytes, &words), microseconds = take_word(&words);
	take_word(&words);
	struct span map_text = {0};
	TRY(find_map(bytes, words, &map_text));
	if (!microseconds || __builtin_mul_overflow(microseconds, 1000, &profile->period))
		return error_at_byte(offset, "the sampling period is out of range");
	TRY(profile_add_type(profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(profile, SPAN("cpu"), SPAN("nanoseconds")));
	profile->period_type = vec_last(&profile->types);
	profile->drop_frames = profile_add_text(profile, PROFILER_FRAMES);

	AUTO_VEC memory_map map = {0};
	AUTO_VEC u32_vec stack = {0};
	TRY(memory_map_read(&map, profile, map_text));
	uint64_t trampoline = find_trampoline(words, &map, profile);
	offset = offset_in(bytes, &words);
	for (struct record record; take_record(&words, &record); offset = offset_in(bytes, &words))
		TRY(error_add_place(add_record(profile, &map, record, trampoline, &stack), ERROR_AT_BYTE,
		                    offset));
	return NULL;
}
