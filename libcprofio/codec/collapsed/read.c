#include "base/limits.h"
#include "base/number.h"
#include "codec/collapsed/collapsed.h"
#include "model/value.h"

#include <inttypes.h>

enum line_kind { LINE_STACK, LINE_IGNORED, LINE_NO_COUNT };

struct parts {
	struct span stack, count;
	bool has_fraction; /* that is not zero */
};

static enum line_kind split_line(struct span line, struct parts *ret)
{
	line = span_trim_end(line);
	/* A remark may well end in a number. */
	if (!line.size || (span_starts(line, SPAN("# ")) && !memchr(line.data, ';', line.size)))
		return LINE_IGNORED;
	const char *at = span_end(line);
	size_t points = 0, digits = 0;
	bool nonzero = false;
	ret->has_fraction = false;
	for (; at > line.data && (is_digit(at[-1]) || at[-1] == '.'); at--) {
		points += at[-1] == '.';
		digits += at[-1] != '.';
		ret->has_fraction |= at[-1] == '.' && nonzero;
		nonzero |= at[-1] > '0';
	}
	at -= at > line.data && at[-1] == '-';
	if (!digits || points > 1 || at == line.data || !is_space(at[-1]))
		return *line.data == '#' ? LINE_IGNORED : LINE_NO_COUNT;
	ret->count = span_between(at, span_end(line));
	ret->stack = span_trim_end(span_between(line.data, at));
	while (span_ends(ret->stack, SPAN(";")))
		ret->stack.size--;
	return LINE_STACK;
}

struct survey {
	size_t stacks, with_callers, without_count;
};

static struct survey survey_lines(struct span head)
{
	struct survey seen = {0};
	if (memchr(head.data, '\0', head.size))
		return seen;
	bool is_cut = head.size >= PROBE_BYTES;
	for (struct span line, rest = head; span_split(&rest, '\n', &line);) {
		struct parts parts;
		enum line_kind kind = split_line(line, &parts);
		/* The count of a line that the head cuts may yet come, unless the line is JSON. */
		if (is_cut && !rest.data) {
			bool is_json = span_starts(line, SPAN("{\"")) || span_starts(line, SPAN("[{"));
			kind = is_json                       ? LINE_NO_COUNT
			       : line.size > PROBE_BYTES / 2 ? LINE_STACK
			                                     : LINE_IGNORED;
		}
		seen.stacks += kind == LINE_STACK;
		seen.with_callers += kind == LINE_STACK && memchr(line.data, ';', line.size);
		seen.without_count += kind == LINE_NO_COUNT;
	}
	return seen;
}

/* Names may hold any text, including what other formats are known by. */
static bool is_certain(struct span head)
{
	struct survey seen = survey_lines(head);
	return !seen.without_count && 2 * seen.with_callers > seen.stacks;
}

/* Text in which a line has a stack and a count, or most lines end in a count. */
static bool probe(struct span head)
{
	struct survey seen = survey_lines(head);
	return seen.with_callers || (seen.stacks && seen.stacks >= seen.without_count);
}

enum { NAMES_AT_ONCE = 64 };

struct reader {
	struct cprof_profile *profile;
	int64_t factor; /* to the finest unit, from the first line that has a fraction; until then 0 */
	u32_vec location_of; /* by the id of a name */
	/* Sorted lines share most frames with the line before: its text, and for each of its frames,
	 * root first, the location and where the name ends. */
	struct buffer previous;
	u32_vec path, ends;
	u32_vec frames;
};

static void reader_deinit(struct reader *reader)
{
	vec_free(&reader->location_of);
	buffer_deinit(&reader->previous);
	vec_free(&reader->path);
	vec_free(&reader->ends);
	vec_free(&reader->frames);
}

/* Puts frames on the path. A name that is new needs no search for its function and location. */
static struct cprof_error *add_frames(struct reader *reader, const struct table_entry *names,
                                      size_t count)
{
	struct cprof_profile *profile = reader->profile;
	uint32_t ids[NAMES_AT_ONCE];
	TRY_ALLOC(table_intern_many(&profile->strings, names, count, ids) &&
	          vec_resize(&reader->location_of, table_len(&profile->strings)));
	for (size_t i = 0; i < count; i++) {
		uint32_t *location = &reader->location_of.items[ids[i]];
		if (!*location)
			*location = profile_append_frame(profile, (struct function){.name = ids[i]});
		TRY_ALLOC(vec_push(&reader->path, *location));
	}
	return reader->path.len > LIMIT_STACK_DEPTH ? profile_too_deep() : NULL;
}

static struct cprof_error *read_stack(struct reader *reader, struct span text, uint32_t *ret)
{
	size_t shared = span_common(text, buffer_span(&reader->previous));
	reader->previous.len = shared;
	buffer_put(&reader->previous, span_from(text, shared));
	while (reader->path.len && vec_last(&reader->ends) >= shared)
		reader->path.len = --reader->ends.len;
	struct span name, rest = span_from(text, reader->path.len ? vec_last(&reader->ends) + 1 : 0);
	while (text.size && rest.data) {
		struct table_entry names[NAMES_AT_ONCE];
		size_t count = 0;
		while (count < NAMES_AT_ONCE && span_split(&rest, ';', &name)) {
			names[count++] =
			    (struct table_entry){name.data, name.size, hash_bytes(name.data, name.size)};
			TRY_ALLOC(vec_push(&reader->ends, span_end(name) - text.data));
		}
		TRY(add_frames(reader, names, count));
	}

	size_t depth = reader->path.len;
	TRY_ALLOC(!reader->previous.failure && vec_reserve(&reader->frames, depth));
	for (size_t i = 0; i < depth; i++)
		reader->frames.items[i] = reader->path.items[depth - 1 - i];
	*ret = profile_add_stack(reader->profile, reader->frames.items, depth);
	return NULL;
}

/* Reports show counts as they were written, but other numbers in the finer unit. */
static struct cprof_error *allow_fractions(struct reader *reader)
{
	TRY(value_refine(reader->profile, 0, &reader->factor));
	if (!value_decimals(reader->profile, 0))
		profile_warn(reader->profile, "some numbers have fractions, so all are taken to whole %s",
		             value_unit(reader->profile, 0).data);
	return NULL;
}

static struct cprof_error *read_line(struct reader *reader, const struct parts *parts)
{
	if (parts->has_fraction && !reader->factor)
		TRY(allow_fractions(reader));
	int64_t value;
	if (!number_parse_times(parts->count, MAX(reader->factor, 1), &value))
		return value_overflow(reader->profile, 0);
	struct sample sample = {.time = NO_TIME};
	TRY(read_stack(reader, parts->stack, &sample.stack));
	return profile_add_sample(reader->profile, sample, &value);
}

static struct cprof_error *read_collapsed(struct input *in, const struct read_options *options,
                                          struct cprof_profile *profile)
{
	struct span name, unit = span_of(options->value_type ? options->value_type : VALUE_SAMPLES);
	span_split(&unit, '/', &name);
	TRY(profile_add_type(profile, name, unit.data ? unit : SPAN("count")));

	CLEANUP(reader_deinit) struct reader reader = {profile};
	struct line_reader lines = {in};
	uint64_t skipped = 0, first_skipped = 0;
	for (struct span line; lines_next(&lines, &line);) {
		struct parts parts;
		enum line_kind kind = split_line(line, &parts);
		if (kind == LINE_STACK)
			TRY(error_add_place(read_line(&reader, &parts), ERROR_AT_LINE, lines.number));
		else if (kind == LINE_NO_COUNT && !skipped++)
			first_skipped = lines.number;
	}
	TRY(lines.err);
	if (skipped && !profile->samples.len)
		return error_at_line(first_skipped, "no count ends this line, or any other");
	if (skipped)
		profile_warn(profile,
		             "skipped %" PRIu64 " line%s with no count, the first at line %" PRIu64,
		             skipped, skipped > 1 ? "s" : "", first_skipped);
	return NULL;
}

const struct codec codec_collapsed = {
    .name = "collapsed",
    .extensions = {".folded", ".collapsed"},
    .holds = HOLDS_CONTEXT,
    .is_certain = is_certain,
    .probe = probe,
    .read = read_collapsed,
    .write = collapsed_write,
};
