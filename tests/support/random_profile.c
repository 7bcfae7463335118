#include "support/random_profile.h"

#include "base/arena.h"
#include "support/check.h"

#include <inttypes.h>
#include <profile.pb-c.h>

static const char *const strings[] = {
    "",      "samples", "count",     "cpu",          "nanoseconds", "bytes", "key_a",
    "key_b", "key_c",   "/bin/prog", "/lib/libx.so", "aa11",        "main",  "parse",
    "a;b",   "caf\xe9", "dir/x.c",   "dir/y.h",      "main"};
enum { BYTES = 5, KEYS = 6, BINARIES = 9, BUILD_ID = 11, NAMES = 12, FILES = 16 };
enum { MAPPINGS = 2, FUNCTIONS = 8, LOCATIONS = 24, MAPPING_SIZE = 0x8000 };

#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

struct maker {
	struct arena arena;
	uint64_t random;
	uint64_t id_step; /* 1 for dense ids */
};

static uint64_t below(struct maker *maker, uint64_t bound)
{
	return random_below(&maker->random, bound);
}

static void *array(struct maker *maker, size_t *count, size_t n)
{
	*count = n;
	return arena_alloc(&maker->arena, n * sizeof(struct span));
}

static void *message(struct maker *maker, const ProtobufCMessageDescriptor *kind)
{
	void *made = arena_alloc(&maker->arena, kind->sizeof_message);
	if (!made)
		abort();
	protobuf_c_message_init(kind, made);
	return made;
}

static Wire__ValueType *make_type(struct maker *maker, int name)
{
	Wire__ValueType *type = message(maker, &wire__value_type__descriptor);
	SET(type, type, name);
	SET(type, unit, name + 1);
	return type;
}

static Wire__Mapping *make_mapping(struct maker *maker, size_t i)
{
	Wire__Mapping *mapping = message(maker, &wire__mapping__descriptor);
	SET(mapping, id, (i + 1) * maker->id_step);
	SET(mapping, memory_start, (1 + below(maker, 1 << 30)) << 16);
	SET(mapping, memory_limit, mapping->memory_start + MAPPING_SIZE);
	SET(mapping, file_offset, i << 12);
	SET(mapping, filename, BINARIES + i);
	SET(mapping, build_id, i ? BUILD_ID : 0);
	SET(mapping, has_functions, true);
	SET(mapping, has_inline_frames, i);
	return mapping;
}

static Wire__Function *make_function(struct maker *maker, size_t i)
{
	Wire__Function *function = message(maker, &wire__function__descriptor);
	SET(function, id, (i + 1) * maker->id_step);
	SET(function, name, NAMES + i % 4);
	SET(function, system_name, i % 3 ? NAMES + 1 : 0);
	SET(function, filename, FILES + i / 4);
	SET(function, start_line, (int64_t)i * 1000 - 1);
	SET(function, end_line, i % 2 * 9000);
	return function;
}

static Wire__Location *make_location(struct maker *maker, const Wire__Profile *profile, size_t i)
{
	Wire__Location *location = message(maker, &wire__location__descriptor);
	SET(location, id, (i + 1) * maker->id_step);
	SET(location, is_folded, i == 5);
	if (i % 3) {
		SET(location, mapping_id, profile->mapping[i % 3 - 1]->id);
		SET(location, address, i == 1 ? 0 : profile->mapping[i % 3 - 1]->memory_start + i * 16);
	}
	/* One has enough lines to need a length of two bytes. */
	location->line = array(maker, &location->n_line, i == 7 ? 40 : (i + 1) % 4);
	for (size_t n = 0; n < location->n_line; n++) {
		Wire__Line *line = location->line[n] = message(maker, &wire__line__descriptor);
		SET(line, function_id, profile->function[(i + n) % FUNCTIONS]->id);
		SET(line, line, i * 10 + n);
		SET(line, column, i % 5);
	}
	return location;
}

static Wire__Sample *make_sample(struct maker *maker, const Wire__Profile *profile)
{
	Wire__Sample *sample = message(maker, &wire__sample__descriptor);
	sample->location_id =
	    array(maker, &sample->n_location_id, below(maker, 20) ? below(maker, 3) : 300);
	for (size_t i = 0; i < sample->n_location_id; i++)
		sample->location_id[i] = profile->location[below(maker, LOCATIONS)]->id;
	sample->value = array(maker, &sample->n_value, 2);
	sample->value[0] = (int64_t)below(maker, 3) - 1;
	sample->value[1] = sample->value[0] * (below(maker, 2) ? 1000 : INT64_C(1) << 54);
	sample->label = array(maker, &sample->n_label, below(maker, 3));
	for (size_t i = 0; i < sample->n_label; i++) {
		Wire__Label *label = sample->label[i] = message(maker, &wire__label__descriptor);
		SET(label, key, KEYS + i * below(maker, 2));
		if (below(maker, 2)) {
			SET(label, str, NAMES + 1);
		} else {
			SET(label, num, (int64_t)below(maker, 2) * -5);
			SET(label, num_unit, i ? BYTES : 0);
		}
	}
	if (below(maker, 2))
		SET(sample, time, below(maker, 2) * 1234567);
	return sample;
}

void random_profile(uint64_t seed, struct buffer *out)
{
	struct maker maker = {.random = seed, .id_step = seed % 2 ? 1 : 0x9e3779b97f4a7c15};
	Wire__Profile *profile = message(&maker, &wire__profile__descriptor);
	profile->string_table = array(&maker, &profile->n_string_table, COUNT_OF(strings));
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		profile->string_table[i] = (ProtobufCBinaryData){strlen(strings[i]), (uint8_t *)strings[i]};
	profile->sample_type = array(&maker, &profile->n_sample_type, 2);
	profile->sample_type[0] = make_type(&maker, 1);
	profile->sample_type[1] = profile->period_type = make_type(&maker, 3);
	profile->mapping = array(&maker, &profile->n_mapping, MAPPINGS);
	for (size_t i = 0; i < MAPPINGS; i++)
		profile->mapping[i] = make_mapping(&maker, i);
	profile->function = array(&maker, &profile->n_function, FUNCTIONS);
	for (size_t i = 0; i < FUNCTIONS; i++)
		profile->function[i] = make_function(&maker, i);
	profile->location = array(&maker, &profile->n_location, LOCATIONS);
	for (size_t i = 0; i < LOCATIONS; i++)
		profile->location[i] = make_location(&maker, profile, i);
	profile->sample = array(&maker, &profile->n_sample, below(&maker, 60));
	for (size_t i = 0; i < profile->n_sample; i++)
		profile->sample[i] = make_sample(&maker, profile);
	profile->comment = array(&maker, &profile->n_comment, below(&maker, 3));
	for (size_t i = 0; i < profile->n_comment; i++)
		profile->comment[i] = NAMES + (int64_t)i;
	SET(profile, period, below(&maker, 100));
	SET(profile, time_nanos, below(&maker, INT64_MAX));
	SET(profile, duration_nanos, below(&maker, 1 << 30));
	SET(profile, default_sample_type, below(&maker, 2));
	SET(profile, doc_url, below(&maker, 2) * FILES);
	SET(profile, drop_frames, KEYS);
	SET(profile, keep_frames, KEYS + 1);
	char *room = buffer_room(out, wire__profile__get_packed_size(profile));
	out->len += wire__profile__pack(profile, (uint8_t *)room);
	arena_deinit(&maker.arena);
}

struct dumper {
	const Wire__Profile *profile;
	enum dump_detail detail;
	struct buffer out;
};

static void put_string(struct dumper *dumper, int64_t index)
{
	cr_assert((size_t)index < dumper->profile->n_string_table);
	const ProtobufCBinaryData *text = &dumper->profile->string_table[index];
	buffer_printf(&dumper->out, "'%.*s' ", (int)text->len, text->len ? (char *)text->data : "");
}

/* The entry of a table with this id. */
#define FIND(profile, table, wanted)                                              \
	({                                                                            \
		size_t at = 0;                                                            \
		while (at < (profile)->n_##table && (profile)->table[at]->id != (wanted)) \
			at++;                                                                 \
		cr_assert(at < (profile)->n_##table);                                     \
		(profile)->table[at];                                                     \
	})

static void put_mapping(struct dumper *dumper, const Wire__Mapping *mapping)
{
	put_string(dumper, mapping->filename);
	put_string(dumper, mapping->build_id);
	buffer_printf(&dumper->out, "%" PRIx64 "+%" PRIx64 "@%" PRIx64 " %d%d%d%d ",
	              dumper->detail == DUMP_EVERYTHING ? mapping->memory_start : 0,
	              mapping->memory_limit - mapping->memory_start, mapping->file_offset,
	              mapping->has_functions, mapping->has_filenames, mapping->has_line_numbers,
	              mapping->has_inline_frames);
}

static void put_function(struct dumper *dumper, const Wire__Function *function)
{
	put_string(dumper, function->name);
	put_string(dumper, function->system_name);
	put_string(dumper, function->filename);
	buffer_printf(&dumper->out, "%" PRId64 "-%u ", function->start_line, function->end_line);
}

static void put_location(struct dumper *dumper, const Wire__Location *location)
{
	const Wire__Mapping *mapping =
	    location->mapping_id ? FIND(dumper->profile, mapping, location->mapping_id) : NULL;
	if (mapping)
		put_mapping(dumper, mapping);
	buffer_printf(&dumper->out, "%" PRIx64 " %d ",
	              location->address - (mapping && location->address ? mapping->memory_start : 0),
	              location->is_folded);
	for (size_t i = 0; i < location->n_line; i++) {
		const Wire__Line *line = location->line[i];

		put_function(dumper, FIND(dumper->profile, function, line->function_id));
		buffer_printf(&dumper->out, "%" PRId64 ":%" PRId64 ", ", line->line, line->column);
	}
	buffer_puts(&dumper->out, "| ");
}

static void put_sample(struct dumper *dumper, const Wire__Sample *sample)
{
	for (size_t i = 0; i < sample->n_location_id; i++) {
		put_location(dumper, FIND(dumper->profile, location, sample->location_id[i]));
	}
	for (size_t i = 0; i < sample->n_label; i++) {
		put_string(dumper, sample->label[i]->key);
		put_string(dumper, sample->label[i]->str);
		put_string(dumper, sample->label[i]->num_unit);
		buffer_printf(&dumper->out, "%" PRId64 " ", sample->label[i]->num);
	}
	if (dumper->detail == DUMP_EVERYTHING && sample->has_time)
		buffer_printf(&dumper->out, "at %" PRId64, sample->time);
	for (size_t i = 0; i < sample->n_value; i++)
		buffer_printf(&dumper->out, "\t%" PRId64, sample->value[i]);
	buffer_putc(&dumper->out, '\n');
}

static void put_header(struct dumper *dumper)
{
	const Wire__Profile *profile = dumper->profile;
	const int64_t texts[] = {profile->drop_frames,         profile->keep_frames,
	                         profile->default_sample_type, profile->doc_url,
	                         profile->period_type->type,   profile->period_type->unit};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		put_string(dumper, texts[i]);
	for (size_t i = 0; i < profile->n_sample_type; i++) {
		put_string(dumper, profile->sample_type[i]->type);
		put_string(dumper, profile->sample_type[i]->unit);
	}
	for (size_t i = 0; i < profile->n_comment; i++)
		put_string(dumper, profile->comment[i]);
	for (size_t i = 0; i < profile->n_mapping; i++)
		put_mapping(dumper, profile->mapping[i]);
	buffer_printf(&dumper->out, "%" PRId64 " %" PRId64 " %" PRId64 "\n", profile->period,
	              profile->time_nanos, profile->duration_nanos);
}

char *dump_profile(struct span encoded, enum dump_detail detail)
{
	Wire__Profile *profile =
	    wire__profile__unpack(NULL, encoded.size, (const uint8_t *)encoded.data);
	cr_assert(profile, "protobuf-c refuses the profile");
	struct dumper dumper = {profile, detail};
	if (detail == DUMP_EVERYTHING)
		put_header(&dumper);
	for (size_t i = 0; i < profile->n_sample; i++)
		put_sample(&dumper, profile->sample[i]);
	wire__profile__free_unpacked(profile, NULL);
	buffer_text(&dumper.out);
	return dumper.out.data;
}
