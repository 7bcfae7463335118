#include "codec/perf_script/chain.h"

#include "base/limits.h"
#include "codec/perf_script/syntax.h"

/* A frame takes two lines if it has a source line. */
enum { MAX_LINES = 2 * LIMIT_STACK_DEPTH, USUAL_LINES = 256 };

void chain_deinit(struct chain *chain)
{
	vec_free(&chain->ids);
	table_deinit(&chain->texts);
	vec_free(&chain->lines);
	table_deinit(&chain->groups);
	vec_free(&chain->group_locations);
	vec_free(&chain->locations);
	vec_free(&chain->frames);
	buffer_deinit(&chain->name);
}

static struct cprof_error *add_id(struct chain *chain, uint32_t id)
{
	if (unlikely(chain->ids.len > MAX_LINES))
		return error_new(CPROF_ERR_LIMIT, "a call chain is deeper than the limit of %d frames",
		                 LIMIT_STACK_DEPTH);
	if (chain->ids.len)
		chain->lines.items[vec_last(&chain->ids)].next = id;
	TRY_ALLOC(vec_reserve(&chain->ids, chain->ids.len + USUAL_LINES));
	chain->ids.items[chain->ids.len++] = id;
	return NULL;
}

static struct chain_line describe(struct span text, bool is_source)
{
	struct perf_source source = {0};
	struct perf_frame frame = {0};
	if (is_source)
		perf_parse_source(text, &source);
	else
		perf_parse_frame(text, &frame);
	return (struct chain_line){.address = frame.address,
	                           .next = TABLE_NONE,
	                           .is_source = is_source,
	                           .has_symbol = frame.symbol.size > 0,
	                           .inlined = frame.inlined || source.inlined};
}

struct cprof_error *chain_add(struct chain *chain, struct span text, bool is_source)
{
	uint32_t id = table_intern(&chain->texts, text.data, text.size);
	TRY_ALLOC(id != TABLE_NONE);
	if (id == chain->lines.len)
		TRY_ALLOC(vec_push(&chain->lines, describe(text, is_source)));
	return add_id(chain, id);
}

struct cprof_error *chain_add_known(struct chain *chain, struct span text, bool *ret)
{
	uint32_t id = table_find(&chain->texts, text.data, text.size);
	*ret = id != TABLE_NONE;
	return *ret ? add_id(chain, id) : NULL;
}

void chain_add_expected(struct chain *chain, struct line_reader *reader)
{
	struct span block = reader->block;
	size_t len = chain->ids.len;
	uint32_t id = vec_last(&chain->ids);
	/* The last free place is left to add_id, which checks the limit. */
	while (len + 1 < chain->ids.cap && (id = chain->lines.items[id].next) != TABLE_NONE) {
		struct span text = table_get(&chain->texts, id);
		if (block.size <= text.size || block.data[text.size] != '\n' || !span_starts(block, text))
			break;
		block = span_from(block, text.size + 1);
		chain->ids.items[len++] = id;
	}
	reader->block = block;
	reader->number += len - chain->ids.len;
	chain->ids.len = len;
}

/* Appends the frames that one symbol stands for, innermost first. */
static void add_frames(struct chain *chain, struct span symbol, const struct perf_source *source)
{
	struct cprof_profile *profile = chain->profile;
	size_t first = chain->frames.len;
	while (symbol.size) {
		chain->name.len = 0;
		perf_take_name(&symbol, chain->java, &chain->name);
		if (chain->frames.len > first && !span_find(buffer_span(&chain->name), SPAN("_[i]")))
			buffer_puts(&chain->name, "_[i]");
		struct function function = {.name = profile_add_string(profile, buffer_span(&chain->name))};
		bool innermost = !symbol.size;
		function.file = innermost ? profile_add_string(profile, source->file) : 0;
		struct line frame = {profile_add_function(profile, function), 0,
		                     innermost ? source->line : 0};
		if (!profile_check(profile, !chain->name.failure && vec_push(&chain->frames, frame)))
			return;
	}
	for (size_t a = first, b = chain->frames.len; a + 1 < b--; a++) {
		struct line outer = chain->frames.items[a];
		chain->frames.items[a] = chain->frames.items[b];
		chain->frames.items[b] = outer;
	}
}

static uint32_t add_module(struct cprof_profile *profile, struct span module)
{
	if (!module.size)
		return 0;
	/* The text does not say where a module was loaded, so nothing can symbolize it again. */
	return profile_add_mapping(profile,
	                           (struct mapping){.file = profile_add_string(profile, module),
	                                            .flags = MAPPING_HAS_FUNCTIONS});
}

static bool is_source_at(const struct chain *chain, size_t at)
{
	return at < chain->ids.len && chain->lines.items[chain->ids.items[at]].is_source;
}

static uint32_t make_location(struct chain *chain, size_t at, size_t end)
{
	struct perf_frame frame = {0};
	chain->frames.len = 0;
	while (at < end) {
		struct perf_source source = {0};
		perf_parse_frame(table_get(&chain->texts, chain->ids.items[at++]), &frame);
		if (at < end && is_source_at(chain, at))
			perf_parse_source(table_get(&chain->texts, chain->ids.items[at++]), &source);
		add_frames(chain, frame.symbol, &source);
	}
	if (!frame.module.size && !chain->frames.len)
		frame.module = SPAN("[unknown]");
	struct location head = {.offset = frame.address,
	                        .mapping = add_module(chain->profile, frame.module),
	                        .line_count = chain->frames.len};
	return profile_add_location(chain->profile, head, chain->frames.items);
}

/* Where the lines end that share a location with the frame at `at`. */
static size_t group_end(const struct chain *chain, size_t at)
{
	for (;;) {
		const struct chain_line *frame = &chain->lines.items[chain->ids.items[at++]];
		bool inlined = frame->inlined;
		if (is_source_at(chain, at))
			inlined |= chain->lines.items[chain->ids.items[at++]].inlined;
		if (!inlined || !frame->has_symbol || at == chain->ids.len)
			return at;
		const struct chain_line *next = &chain->lines.items[chain->ids.items[at]];
		if (next->address != frame->address || !next->has_symbol)
			return at;
	}
}

/* Where the location of these lines is remembered, or NULL if memory runs out. */
static uint32_t *location_slot(struct chain *chain, size_t at, size_t end)
{
	const uint32_t *ids = chain->ids.items + at;
	if (end - at == 1)
		return &chain->lines.items[*ids].location;
	uint32_t group = table_intern(&chain->groups, ids, (end - at) * sizeof(*ids));
	return group != TABLE_NONE && vec_resize(&chain->group_locations, table_len(&chain->groups))
	           ? &chain->group_locations.items[group]
	           : NULL;
}

struct cprof_error *chain_finish(struct chain *chain, uint32_t *ret)
{
	size_t depth = 0;
	TRY_ALLOC(vec_reserve(&chain->locations, chain->ids.len));
	for (size_t at = 0, end; at < chain->ids.len; at = end) {
		end = at + 1;
		if (unlikely(is_source_at(chain, at)))
			continue; /* its frame is missing */
		end = group_end(chain, at);
		uint32_t *location = location_slot(chain, at, end);
		TRY_ALLOC(location);
		if (unlikely(!*location))
			*location = make_location(chain, at, end);
		chain->locations.items[depth++] = *location;
	}
	chain->ids.len = 0;
	*ret = profile_add_stack(chain->profile, chain->locations.items, depth);
	return NULL;
}
