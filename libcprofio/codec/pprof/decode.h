/* Reads a Profile message into the model, whole or in instalments. Samples, locations, functions
 * and strings are read straight off the wire; protobuf-c reads the rest. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "model/profile.h"

/* From a file's ids to the model's. Most files count from 1 as the model does, and need no map. */
struct id_map {
	uint64_t same; /* ids up to this one are equal */
	struct map others;
};

typedef VEC(struct span) span_vec;

/* Start with only the first two fields set. */
struct decoder {
	struct cprof_profile *profile; /* empty */
	bool for_merge;                /* see read_options */
	u32_vec strings;
	struct id_map mappings, functions, locations;
	struct table
	    label_bytes; /* the encoded labels of samples, and in label_sets what they became */
	u32_vec label_sets;
	bool has_time;

	/* The instalment under way, and its fields by kind. */
	struct span message;
	span_vec string_fields, function_fields, location_fields, sample_fields;
	struct buffer rest;
	const char *first_of_rest;

	u32_vec frames;
	i64_vec values;
	VEC(struct line) lines;
	VEC(struct label) labels;
};

/* Reads an instalment, which may refer to itself and to earlier ones. Errors give a byte in it. */
MUST_CHECK struct cprof_error *decoder_feed(struct decoder *decoder, struct span message);
void decoder_deinit(struct decoder *decoder);

/* The rest is for the decoder's own files. */

/* An error at the field whose content starts at `field`. */
MAKES_ERROR PRINTF_LIKE(3, 4) struct cprof_error *decoder_fault(const struct decoder *decoder,
                                                                const char *field, const char *fmt,
                                                                ...);

/* Gives an id of the file to a new entry of the model. `kind` names it in errors. */
MUST_CHECK struct cprof_error *decoder_define(struct decoder *decoder, struct id_map *ids,
                                              uint64_t id, uint32_t entry, const char *field,
                                              const char *kind);

static inline struct cprof_error *decoder_string(const struct decoder *decoder, uint64_t index,
                                                 const char *field, uint32_t *ret)
{
	if (unlikely(index >= decoder->strings.len))
		return decoder_fault(decoder, field, "string %lld is not in the string table",
		                     (long long)index);
	*ret = decoder->strings.items[index];
	return NULL;
}

/* Reads `rest`: the value types, the mappings and what describes the profile as a whole. */
MUST_CHECK struct cprof_error *decode_header(struct decoder *decoder);
/* Reads `sample_fields`. */
MUST_CHECK struct cprof_error *decode_samples(struct decoder *decoder);

/* The model's id, or 0 for an id that the file has not defined. */
static inline uint32_t id_map_get(const struct id_map *ids, uint64_t id)
{
	if (likely(id <= ids->same))
		return (uint32_t)id;
	const uint64_t *entry = map_get(&ids->others, id);
	return entry ? (uint32_t)*entry : 0;
}
