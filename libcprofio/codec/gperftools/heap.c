/* heap profile: OBJECTS: BYTES [ OBJECTS: BYTES ] @ KIND[/RATE]
 * OBJECTS: BYTES [ OBJECTS: BYTES ] @ 0xADDRESS...
 *
 * The first pair is in use, and the second is all that was ever allocated. */
#include "codec/gperftools/gperftools.h"

#include "base/number.h"

#include <math.h>

#define HEADER "heap profile:"

/* Allocators, whose memory belongs to their callers; and the parts of Go's runtime that are not. */
#define ALLOCATOR_FRAMES                                                                           \
	"(tc_)?([cmv]alloc|pvalloc|realloc|c?free|memalign|posix_memalign)|__posix_memalign|"          \
	"__libc_malloc|tc_(new|delete)(array)?|tc_new(array)?_nothrow|tcmalloc::.*|"                   \
	"(::)?do_malloc(_no_errno|_pages)?|do_memalign|DoSampledAllocation|cpp_alloc|"                 \
	"malloc_zone_([cmv]alloc|realloc|memalign|free)|BaseArena::.*|"                                \
	"MallocedMemBlock::MallocedMemBlock|operator new(\\[\\])?|__builtin_(vec_)?(new|delete)|"      \
	"(_M_|(__gnu_cxx::new_allocator|__malloc_alloc_template|simple_alloc)::)?allocate|runtime\\.." \
	"*"
#define OTHER_RUNTIME_FRAMES "runtime\\.(panic|reflectcall|call[0-9]*)"

struct usage {
	int64_t objects, bytes;
};

struct record {
	struct usage in_use, allocated;
	struct span rest; /* after the @ */
};

struct heap_reader {
	struct cprof_profile *profile;
	memory_map map;
	u32_vec stack;
	bool has_allocated;
};

static void heap_reader_deinit(struct heap_reader *reader)
{
	vec_free(&reader->map);
	vec_free(&reader->stack);
}

bool gperftools_is_heap(struct span head)
{
	return span_starts(span_trim_start(head), SPAN(HEADER));
}

static bool take_number(struct span *line, char end, int64_t *ret)
{
	struct span field;
	return span_split(line, end, &field) && line->data && number_parse_i64(span_trim(field), ret);
}

static bool parse_record(struct span line, struct record *ret)
{
	struct span gap;
	if (!take_number(&line, ':', &ret->in_use.objects) ||
	    !take_number(&line, '[', &ret->in_use.bytes) ||
	    !take_number(&line, ':', &ret->allocated.objects) ||
	    !take_number(&line, ']', &ret->allocated.bytes) || !span_split(&line, '@', &gap) ||
	    !line.data)
		return false;
	ret->rest = span_trim(line);
	return true;
}

/* The mean number of bytes between samples, which is 1 if every allocation was recorded. */
static bool parse_rate(struct span text, int64_t *ret)
{
	struct span kind;
	if (!span_split(&text, '/', &kind))
		return false;
	*ret = 1;
	if (span_is(kind, "heapprofile") || span_starts(kind, SPAN("growth")) ||
	    span_starts(kind, SPAN("fragmentation")))
		return true;
	if (text.data && (!number_parse_i64(text, ret) || *ret < 0))
		return false;
	*ret /= span_is(kind, "heap") ? 2 : 1;
	return span_is(kind, "heap") || span_is(kind, "heap_v2") || span_is(kind, "heapz_v2");
}

static struct cprof_error *add_types(struct cprof_profile *profile, const char *objects,
                                     const char *space)
{
	TRY(profile_add_type(profile, span_of(objects), SPAN("count")));
	return profile_add_type(profile, span_of(space), SPAN("bytes"));
}

static struct cprof_error *read_header(struct heap_reader *reader, struct span line)
{
	struct cprof_profile *profile = reader->profile;
	struct record totals;
	if (!span_starts(line, SPAN(HEADER)) || !parse_record(span_from(line, strlen(HEADER)), &totals))
		return error_new(CPROF_ERR_CORRUPT, "expected \"" HEADER " N: N [N: N] @ KIND\"");
	if (!parse_rate(totals.rest, &profile->period))
		return error_new(CPROF_ERR_CORRUPT, "unknown kind of heap profile: %.*s",
		                 SPAN_ARGS(span_head(totals.rest, 40)));
	profile->period_type.name = profile_add_text(profile, "space");
	profile->period_type.unit = profile_add_text(profile, "bytes");
	profile->drop_frames = profile_add_text(profile, ALLOCATOR_FRAMES);
	profile->keep_frames = profile_add_text(profile, OTHER_RUNTIME_FRAMES);
	/* The values have the names that pprof gives them. */
	reader->has_allocated =
	    (totals.allocated.objects && totals.allocated.objects != totals.in_use.objects) ||
	    (totals.allocated.bytes && totals.allocated.bytes != totals.in_use.bytes);
	if (!reader->has_allocated)
		return add_types(profile, "objects", "space");
	TRY(add_types(profile, "alloc_objects", "alloc_space"));
	return add_types(profile, "inuse_objects", "inuse_space");
}

/* Divides a pair by the chance that an object of its mean size was sampled. Sets *size to that
 * size, if there are objects. */
static struct cprof_error *estimate(struct usage usage, int64_t rate, int64_t *size, int64_t ret[2])
{
	ret[0] = usage.objects;
	ret[1] = usage.bytes;
	if (!usage.objects)
		return usage.bytes ? error_new(CPROF_ERR_CORRUPT, "there are bytes but no objects") : NULL;
	*size = usage.objects > 0 ? usage.bytes / usage.objects : 0;
	bool fits = true;
	double mean = (double)usage.bytes / (double)usage.objects;
	double scale = usage.bytes ? 1 / (1 - exp(-mean / (double)rate)) : 0;
	for (int i = 0; fits && rate > 1 && i < 2; i++) {
		double value = (double)ret[i] * scale;
		fits = fabs(value) < 0x1p63;
		ret[i] = fits ? (int64_t)value : 0;
	}
	return fits ? NULL
	            : error_new(CPROF_ERR_LIMIT, "overflow: an estimate does not fit in 64 bits");
}

static struct cprof_error *read_stack(struct heap_reader *reader, struct span text, uint32_t *ret)
{
	reader->stack.len = 0;
	for (struct span word; span_split(&text, ' ', &word);) {
		uint64_t address;
		if (!word.size)
			continue;
		if (!span_starts(word, SPAN("0x")) || !number_parse_u64(span_from(word, 2), 16, &address))
			return error_new(CPROF_ERR_CORRUPT, "'%.*s' is not an address",
			                 SPAN_ARGS(span_head(word, 40)));
		/* Each is a return address, the first too. */
		uint32_t call = memory_map_locate(&reader->map, reader->profile, address - (address > 0));
		TRY_ALLOC(vec_push(&reader->stack, call));
	}
	*ret = profile_add_stack(reader->profile, reader->stack.items, reader->stack.len);
	return NULL;
}

static struct cprof_error *read_record(struct heap_reader *reader, struct span line)
{
	struct cprof_profile *profile = reader->profile;
	struct record record;
	if (!parse_record(line, &record))
		return error_new(CPROF_ERR_CORRUPT, "expected a heap record, \"N: N [N: N] @ ADDRESSES\"");
	struct label size = {.key = profile->period_type.unit, .unit = profile->period_type.unit};
	int64_t values[4];
	if (reader->has_allocated)
		TRY(estimate(record.allocated, profile->period, &size.number, values));
	TRY(estimate(record.in_use, profile->period, &size.number, values + profile->types.len - 2));
	struct sample sample = {.labels = profile_add_labels(profile, &size, 1), .time = NO_TIME};
	TRY(read_stack(reader, record.rest, &sample.stack));
	return profile_add_sample(profile, sample, values);
}

struct cprof_error *gperftools_read_heap(struct span text, struct cprof_profile *profile)
{
	CLEANUP(heap_reader_deinit) struct heap_reader reader = {.profile = profile};
	const char *map = span_find(text, SPAN("MAPPED_LIBRARIES:"));
	if (map || (map = span_find(text, SPAN("--- Memory map: ---")))) {
		TRY(memory_map_read(&reader.map, profile, span_between(map, span_end(text))));
		text = span_between(text.data, map);
	}
	struct span line;
	for (uint64_t number = 1; span_split(&text, '\n', &line); number++) {
		line = span_trim(line);
		if (line.size && *line.data != '#')
			TRY(error_add_place((profile->types.len ? read_record : read_header)(&reader, line),
			                    ERROR_AT_LINE, number));
	}
	return NULL;
}
