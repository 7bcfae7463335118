#include "codec/pprof/decode.h"

#include <profile.pb-c.h>

/* protobuf-c does not say where a field was, so errors point at the first one that it was given. */
static struct cprof_error *get_string(const struct decoder *decoder, int64_t index, uint32_t *ret)
{
	return decoder_string(decoder, index, decoder->first_of_rest, ret);
}

static struct cprof_error *get_type(const struct decoder *decoder, const Wire__ValueType *type,
                                    struct value_type *ret)
{
	TRY(get_string(decoder, type->type, &ret->name));
	return get_string(decoder, type->unit, &ret->unit);
}

static struct cprof_error *add_type(struct decoder *decoder, const Wire__ValueType *message)
{
	struct cprof_profile *profile = decoder->profile;
	if (profile->samples.len)
		return decoder_fault(decoder, decoder->first_of_rest, "a value type comes after samples");
	struct value_type type = {0};
	TRY(get_type(decoder, message, &type));
	return profile_append_type(profile, type);
}

static struct cprof_error *add_mapping(struct decoder *decoder, const Wire__Mapping *message)
{
	struct mapping mapping = {
	    .start = message->memory_start,
	    .limit = message->memory_limit,
	    .file_offset = message->file_offset,
	    .flags = (message->has_functions ? MAPPING_HAS_FUNCTIONS : 0) |
	             (message->has_filenames ? MAPPING_HAS_FILES : 0) |
	             (message->has_line_numbers ? MAPPING_HAS_LINES : 0) |
	             (message->has_inline_frames ? MAPPING_HAS_INLINES : 0),
	};
	TRY(get_string(decoder, message->filename, &mapping.file));
	TRY(get_string(decoder, message->build_id, &mapping.build_id));
	TRY(get_string(decoder, message->note, &mapping.note));
	struct cprof_profile *profile = decoder->profile;
	TRY_ALLOC(vec_push(&profile->mappings, mapping));
	return decoder_define(decoder, &decoder->mappings, message->id, profile->mappings.len - 1,
	                      decoder->first_of_rest, "mapping");
}

static struct timing timing_of(const Wire__Timing *message)
{
	return message ? (struct timing){message->count, message->min, message->max, message->sum}
	               : (struct timing){0};
}

static struct cprof_error *add_process(struct decoder *decoder, const Wire__ProcessHealth *message)
{
	struct cprof_profile *profile = decoder->profile;
	if (message->index > profile->processes.len)
		return decoder_fault(decoder, decoder->first_of_rest, "a process is out of order");
	TRY_ALLOC(vec_resize(&profile->processes, MAX(profile->processes.len, message->index + 1)));
	struct process_health *process = &profile->processes.items[message->index];
	*process = (struct process_health){
	    .pid = message->pid,
	    .samples = message->samples,
	    .missed = message->missed,
	    .truncated = message->truncated,
	    .interval_ns = message->interval_nanos,
	    .bias = timing_of(message->bias),
	    .duration = timing_of(message->duration),
	};
	return get_string(decoder, message->comm, &process->comm);
}

static struct cprof_error *add_lists(struct decoder *decoder, const Wire__Profile *message)
{
	struct cprof_profile *profile = decoder->profile;
	for (size_t i = 0; i < message->n_sample_type; i++)
		TRY(add_type(decoder, message->sample_type[i]));
	for (size_t i = 0; i < message->n_mapping; i++)
		TRY(add_mapping(decoder, message->mapping[i]));
	for (size_t i = 0; i < message->n_comment; i++) {
		TRY_ALLOC(vec_push(&profile->comments, 0));
		TRY(get_string(decoder, message->comment[i], &vec_last(&profile->comments)));
	}
	for (size_t i = 0; i < message->n_process; i++)
		TRY(add_process(decoder, message->process[i]));
	for (size_t i = 0; i < message->n_interval; i++) {
		const Wire__CpuInterval *interval = message->interval[i];
		TRY_ALLOC(
		    vec_push(&profile->intervals,
		             (struct cpu_interval){interval->start, interval->length, interval->capacity,
		                                   interval->user, interval->system, interval->machine}));
	}
	return NULL;
}

/* What an instalment does not state stays as it was. */
static struct cprof_error *set_scalars(struct decoder *decoder, const Wire__Profile *message)
{
	struct cprof_profile *profile = decoder->profile;
	if (message->has_drop_frames)
		TRY(get_string(decoder, message->drop_frames, &profile->drop_frames));
	if (message->has_keep_frames)
		TRY(get_string(decoder, message->keep_frames, &profile->keep_frames));
	if (message->has_default_sample_type)
		TRY(get_string(decoder, message->default_sample_type, &profile->default_type));
	if (message->has_doc_url)
		TRY(get_string(decoder, message->doc_url, &profile->doc_url));
	if (message->period_type)
		TRY(get_type(decoder, message->period_type, &profile->period_type));
	if (message->has_period)
		profile->period = message->period;
	if (message->has_time_nanos)
		profile->time_ns = message->time_nanos;
	if (message->has_duration_nanos)
		profile->duration_ns = message->duration_nanos;
	return NULL;
}

/* An allocator for protobuf-c, which otherwise reports no memory and bad data alike. */
struct scratch {
	struct arena arena;
	bool exhausted;
};

static void *scratch_alloc(void *data, size_t size)
{
	struct scratch *scratch = data;
	void *memory = arena_alloc(&scratch->arena, size);
	scratch->exhausted |= !memory;
	return memory;
}

static void scratch_free(UNUSED void *data, UNUSED void *memory)
{
}

static void scratch_deinit(struct scratch *scratch)
{
	arena_deinit(&scratch->arena);
}

struct cprof_error *decode_header(struct decoder *decoder)
{
	if (!decoder->rest.len)
		return NULL;
	CLEANUP(scratch_deinit) struct scratch scratch = {0};
	ProtobufCAllocator allocator = {scratch_alloc, scratch_free, &scratch};
	Wire__Profile *message =
	    wire__profile__unpack(&allocator, decoder->rest.len, (const uint8_t *)decoder->rest.data);
	TRY_ALLOC(!scratch.exhausted);
	if (!message)
		return decoder_fault(decoder, decoder->first_of_rest,
		                     "a value type, mapping or other field from here on is damaged");
	TRY(add_lists(decoder, message));
	return set_scalars(decoder, message);
}
