/* Lines are sorted before they are made. A frame is its name and then either ";" or the end of the
 * stack; with those pieces ranked in bytewise order, lines compare as short lists of ranks. */
#include "base/escape.h"
#include "base/sort.h"
#include "codec/collapsed/collapsed.h"
#include "model/value.h"

#include <endian.h>

struct writer {
	struct rows rows;
	struct buffer names; /* of the rows, each with a ";" after it */
	/* For row n, at 2n as a leaf and at 2n + 1 as a caller. Big-endian, so that bytes order them.
	 */
	u32_vec ranks;
	VEC(struct sort_item) pieces; /* by rank, once sorted */
	struct arena arena;
	VEC(struct sort_item) lines; /* a key is ranks, root first */
};

static void writer_deinit(struct writer *writer)
{
	rows_deinit(&writer->rows);
	buffer_deinit(&writer->names);
	vec_free(&writer->ranks);
	vec_free(&writer->pieces);
	arena_deinit(&writer->arena);
	vec_free(&writer->lines);
}

static void put_name(struct buffer *out, struct span name, bool terminal)
{
	size_t start = out->len;
	if (terminal)
		escape_put(out, name, ESCAPE_TERMINAL);
	else
		buffer_put(out, name);
	char *text = out->data;
	for (size_t at = start, end = out->len; at < end; at++)
		if (unlikely(text[at] == ';' || text[at] == '\n' || text[at] == '\r'))
			text[at] = text[at] == ';' ? ':' : ' ';
}

static struct cprof_error *rank_pieces(struct writer *writer, bool terminal)
{
	size_t count = 2 * writer->rows.rows.len;
	for (size_t row = 0; row < writer->rows.rows.len; row++) {
		put_name(&writer->names, rows_name(&writer->rows, row), terminal);
		buffer_putc(&writer->names, ';');
	}
	TRY_ALLOC(!writer->names.failure && vec_resize(&writer->ranks, count) &&
	          vec_resize(&writer->pieces, count));
	struct sort_item *pieces = writer->pieces.items;
	struct span name, rest = buffer_span(&writer->names);
	for (size_t i = 0; i < count && span_split(&rest, ';', &name); i += 2) {
		pieces[i] = (struct sort_item){name, (int64_t)i};
		pieces[i + 1] = (struct sort_item){{name.data, name.size + 1}, (int64_t)i + 1};
	}
	TRY_ALLOC(sort_by_key(pieces, count));
	for (size_t i = 0, rank = 0; i < count; i++) {
		rank = span_equal(pieces[i].key, pieces[rank].key) ? rank : i;
		writer->ranks.items[pieces[i].value] = htobe32(rank);
	}
	return NULL;
}

static struct cprof_error *list_lines(struct writer *writer, const struct cprof_profile *profile,
                                      size_t type)
{
	TRY_ALLOC(vec_reserve(&writer->lines, profile->samples.len));
	for (size_t i = 0; i < profile->samples.len; i++) {
		int64_t value = profile_values(profile, i)[type];
		if (!value)
			continue;
		struct row_path path = rows_of_sample(&writer->rows, &profile->samples.items[i]);
		uint32_t *ranks = arena_alloc(&writer->arena, path.len * sizeof(*ranks));
		TRY_ALLOC(ranks);
		for (size_t n = 0; n < path.len; n++)
			ranks[path.len - 1 - n] = writer->ranks.items[2 * path.rows[n] + (n > 0)];
		writer->lines.items[writer->lines.len++] =
		    (struct sort_item){{(char *)ranks, path.len * sizeof(*ranks)}, value};
	}
	TRY_ALLOC(sort_by_key(writer->lines.items, writer->lines.len));
	return NULL;
}

/* Sums each run of equal lines into its last, before anything is written. */
static bool sum_lines(struct writer *writer)
{
	for (size_t i = 1; i < writer->lines.len; i++) {
		struct sort_item *line = &writer->lines.items[i], *before = line - 1;
		if (!span_equal(line->key, before->key))
			continue;
		if (__builtin_add_overflow(line->value, before->value, &line->value))
			return false;
		before->value = 0;
	}
	return true;
}

static struct span piece_at(const struct writer *writer, struct span ranks, size_t n)
{
	return writer->pieces.items[be32toh(((const uint32_t *)ranks.data)[n])].key;
}

/* A line shares most of its text with the one before, which `text` holds. */
static void put_lines(const struct writer *writer, int decimals, struct buffer *text,
                      struct buffer *out)
{
	struct span before = SPAN("");
	vec_each (line, &writer->lines) {
		if (!line->value)
			continue;
		size_t shared = span_common(before, line->key) / sizeof(uint32_t);
		for (size_t n = shared; n < before.size / sizeof(uint32_t) && !text->failure; n++)
			text->len -= piece_at(writer, before, n).size;
		for (size_t n = shared; n < line->key.size / sizeof(uint32_t); n++)
			buffer_put(text, piece_at(writer, line->key, n));
		before = line->key;
		buffer_put(out, buffer_span(text));
		buffer_putc(out, ' ');
		buffer_put_decimal(out, line->value, decimals);
		buffer_putc(out, '\n');
	}
}

struct cprof_error *collapsed_write(const struct cprof_profile *profile,
                                    const struct write_options *options, struct buffer *out)
{
	size_t type;
	CLEANUP(writer_deinit) struct writer writer = {0};
	TRY(value_choose(profile, options->value, &type));
	struct rows_options naming = options->rows;
	naming.empty_names = true;
	TRY(rows_init(&writer.rows, profile, &naming));
	TRY(rank_pieces(&writer, options->terminal));
	TRY(list_lines(&writer, profile, type));
	if (!sum_lines(&writer))
		return value_overflow(profile, type);
	AUTO_BUFFER struct buffer text = {0};
	put_lines(&writer, value_decimals(profile, type), &text, out);
	return buffer_error(&text);
}
