#include "codec/pprof/encode.h"

#include "base/parallel.h"
#include "codec/pprof/wire.h"

/* Room for a tag and a varint. */
enum { FIELD_MAX = 2 + WIRE_VARINT_MAX };
/* An instalment ends at about this many frames or lines, which is about 128 KiB. */
enum { INSTALMENT_WEIGHT = 1 << 16, ENTRY_WEIGHT = 8 };

static void put_string(struct span text, struct buffer *out)
{
	char *room = buffer_room(out, FIELD_MAX);
	if (room)
		out->len = wire_put_varint(wire_put_varint(room, BYTES_TAG(PROFILE_STRING)), text.size) -
		           out->data;
	buffer_put(out, text);
}

static void put_function(const struct cprof_profile *profile, size_t id, struct buffer *out)
{
	const struct function *function = profile_function(profile, id);
	char *room = buffer_room(out, 7 * FIELD_MAX);
	if (!room)
		return;
	char *content = wire_begin(room, PROFILE_FUNCTION);
	char *at = wire_put_field(content, FUNCTION_ID, id);
	at = wire_put_field(at, FUNCTION_NAME, function->name);
	at = wire_put_field(at, FUNCTION_SYSTEM_NAME, function->system_name);
	at = wire_put_field(at, FUNCTION_FILE, function->file);
	at = wire_put_field(at, FUNCTION_START_LINE, function->start_line);
	at = wire_put_field(at, FUNCTION_END_LINE, function->end_line);
	out->len = wire_end(content, at) - out->data;
}

static void put_location(const struct cprof_profile *profile, size_t id, struct buffer *out)
{
	const struct location *location = profile_location(profile, id);
	char *room = buffer_room(out, (5 + 4 * (size_t)location->line_count) * FIELD_MAX);
	if (!room)
		return;
	char *content = wire_begin(room, PROFILE_LOCATION);
	char *at = wire_put_field(content, LOCATION_ID, id);
	at = wire_put_field(at, LOCATION_MAPPING, location->mapping);
	at = wire_put_field(at, LOCATION_ADDRESS, profile_address(profile, location));
	for (size_t i = 0; i < location->line_count; i++) {
		char *line = wire_begin(at, LOCATION_LINE);
		at = wire_put_field(line, LINE_FUNCTION, location->lines[i].function);
		at = wire_put_field(at, LINE_LINE, location->lines[i].line);
		at = wire_end(line, wire_put_field(at, LINE_COLUMN, (int64_t)location->lines[i].column));
	}
	out->len = wire_end(content, wire_put_field(at, LOCATION_FOLDED, location->folded)) - out->data;
}

static char *put_label(char *at, const struct label *label)
{
	char *content = wire_begin(at, SAMPLE_LABEL);
	at = wire_put_field(content, LABEL_KEY, label->key);
	at = wire_put_field(at, LABEL_TEXT, label->text);
	at = wire_put_field(at, LABEL_NUMBER, label->number);
	return wire_end(content, wire_put_field(at, LABEL_UNIT, label->unit));
}

static void put_sample(const struct cprof_profile *profile, size_t index, struct buffer *out)
{
	const struct sample *sample = &profile->samples.items[index];
	struct stack stack = profile_stack(profile, sample->stack);
	struct labels labels = profile_labels(profile, sample->labels);
	char *room =
	    buffer_room(out, (4 + stack.depth + profile->types.len + 5 * labels.count) * FIELD_MAX);
	if (!room)
		return;
	char *content = wire_begin(room, PROFILE_SAMPLE), *list = wire_begin(content, SAMPLE_LOCATION),
	     *at = list;
	for (size_t i = 0; i < stack.depth; i++)
		at = wire_put_varint(at, stack.locations[i]);
	at = list = wire_begin(wire_end(list, at), SAMPLE_VALUE);
	for (size_t i = 0; i < profile->types.len; i++)
		at = wire_put_varint(at, profile_values(profile, index)[i]);
	at = wire_end(list, at);
	for (size_t i = 0; i < labels.count; i++)
		at = put_label(at, &labels.items[i]);
	if (sample->time != NO_TIME)
		at = wire_put_varint(wire_put_varint(at, VARINT_TAG(SAMPLE_TIME)), sample->time);
	out->len = wire_end(content, at) - out->data;
}

/* A place in the order in which entries are written. */
struct position {
	bool past_header; /* which comes with all the strings */
	size_t function, location, sample;
};

struct instalment {
	struct position from, to;
	struct buffer plain, packed;
};

struct encoding {
	const struct cprof_profile *profile;
	const struct encode_options *options;
	struct buffer *out;
	struct position next, end;
	VEC(struct instalment) slots;
	VEC(struct packer) packers;
};

static bool claim(void *context, unsigned slot)
{
	struct encoding *encoding = context;
	const struct cprof_profile *profile = encoding->profile;
	struct position at = encoding->next, end = encoding->end;
	size_t weight = at.past_header
	                    ? 0
	                    : 1 + (table_len(&profile->strings) - encoding->options->since->strings) *
	                              2 * ENTRY_WEIGHT;
	at.past_header = true;
	for (; weight < INSTALMENT_WEIGHT && at.function < end.function; at.function++)
		weight += ENTRY_WEIGHT;
	for (; weight < INSTALMENT_WEIGHT && at.location < end.location; at.location++)
		weight += ENTRY_WEIGHT;
	for (; weight < INSTALMENT_WEIGHT && at.sample < end.sample; at.sample++)
		weight +=
		    ENTRY_WEIGHT + profile_stack(profile, profile->samples.items[at.sample].stack).depth;
	encoding->slots.items[slot].from = encoding->next;
	encoding->slots.items[slot].to = encoding->next = at;
	return weight;
}

static void work(void *context, unsigned slot, unsigned worker)
{
	struct encoding *encoding = context;
	const struct cprof_profile *profile = encoding->profile;
	struct instalment *instalment = &encoding->slots.items[slot];
	struct buffer *plain = &instalment->plain;
	plain->len = instalment->packed.len = 0;
	if (!instalment->from.past_header) {
		for (size_t id = encoding->options->since->strings; id < table_len(&profile->strings); id++)
			put_string(profile_string(profile, id), plain);
		encode_header(profile, encoding->options->since, plain);
	}
	for (size_t id = instalment->from.function; id < instalment->to.function; id++)
		put_function(profile, id, plain);
	for (size_t id = instalment->from.location; id < instalment->to.location; id++)
		put_location(profile, id, plain);
	for (size_t i = instalment->from.sample; i < instalment->to.sample; i++)
		put_sample(profile, i, plain);
	if (encoding->options->packing)
		pack(&encoding->packers.items[worker], encoding->options->packing, buffer_span(plain),
		     &instalment->packed);
}

static struct cprof_error *commit(void *context, unsigned slot)
{
	struct encoding *encoding = context;
	struct instalment *instalment = &encoding->slots.items[slot];
	TRY_ALLOC(!instalment->plain.failure && !instalment->packed.failure);
	buffer_put(encoding->out,
	           buffer_span(encoding->options->packing ? &instalment->packed : &instalment->plain));
	return NULL;
}

static void encoding_deinit(struct encoding *encoding)
{
	vec_each (instalment, &encoding->slots) {
		buffer_deinit(&instalment->plain);
		buffer_deinit(&instalment->packed);
	}
	vec_each (packer, &encoding->packers)
		packer_deinit(packer);
	vec_free(&encoding->slots);
	vec_free(&encoding->packers);
}

struct cprof_error *encode_profile(const struct cprof_profile *profile,
                                   const struct encode_options *options, struct buffer *out)
{
	TRY(profile_error(profile));
	CLEANUP(encoding_deinit)
	struct encoding encoding = {profile, options, out, .next.past_header = true};
	if (options->parts & ENCODE_TABLES) {
		encoding.next = (struct position){false, MAX(options->since->functions, 1),
		                                  MAX(options->since->locations, 1)};
		encoding.end =
		    (struct position){true, table_len(&profile->functions), table_len(&profile->locations)};
	}
	if (options->parts & ENCODE_SAMPLES)
		encoding.end.sample = profile->samples.len;
	unsigned jobs = parallel_jobs(options->jobs);
	TRY_ALLOC(vec_resize(&encoding.slots, pipeline_slots(jobs)) &&
	          vec_resize(&encoding.packers, jobs));
	return pipeline_run(&(struct pipeline){claim, work, commit, &encoding}, jobs);
}
