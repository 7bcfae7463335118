/* Lines are sorted before they are made. A frame is its name and then either ";" or the end of the
 * stack; with those pieces ranked in bytewise order, lines compare as short lists of ranks. */
#include "base/escape.h"
#include "codec/collapsed/collapsed.h"
#include "model/value.h"

#include <endian.h>

struct stack_line {
	const uint32_t *ranks; /* root first, big-endian so that memcmp orders them */
	uint32_t len;
	int64_t value;
};

struct writer {
	struct rows rows;
	struct table pieces;
	u32_vec piece_ranks; /* for row n, at 2n as a leaf and at 2n + 1 as a caller */
	u32_vec by_rank;
	struct arena arena;
	VEC(struct stack_line) lines;
};

static void writer_deinit(struct writer *writer)
{
	rows_deinit(&writer->rows);
	table_deinit(&writer->pieces);
	vec_free(&writer->piece_ranks);
	vec_free(&writer->by_rank);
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
	for (char *c = out->data + start; c && c < out->data + out->len; c++)
		*c = (char)(*c == ';' ? ':' : *c == '\n' || *c == '\r' ? ' ' : *c);
}

static int compare_pieces(const void *a, const void *b, void *pieces)
{
	return span_compare(table_get(pieces, *(const uint32_t *)a),
	                    table_get(pieces, *(const uint32_t *)b));
}

static struct cprof_error *rank_pieces(struct writer *writer, bool terminal)
{
	AUTO_BUFFER struct buffer text = {0};
	for (size_t row = 0; row < writer->rows.rows.len; row++) {
		text.len = 0;
		put_name(&text, rows_name(&writer->rows, row), terminal);
		buffer_putc(&text, ';');
		TRY(buffer_error(&text));
		for (size_t size = text.len - 1; size <= text.len; size++) {
			uint32_t piece = table_intern(&writer->pieces, text.data, size);
			TRY_ALLOC(piece != TABLE_NONE && vec_push(&writer->piece_ranks, piece));
		}
	}
	size_t count = table_len(&writer->pieces);
	AUTO_VEC u32_vec rank_of = {0};
	TRY_ALLOC(vec_resize(&writer->by_rank, count) && vec_resize(&rank_of, count));
	for (size_t i = 0; i < count; i++)
		writer->by_rank.items[i] = i;
	vec_sort_with(&writer->by_rank, compare_pieces, &writer->pieces);
	for (size_t rank = 0; rank < count; rank++)
		rank_of.items[writer->by_rank.items[rank]] = htobe32(rank);
	vec_each (piece, &writer->piece_ranks)
		*piece = rank_of.items[*piece];
	return NULL;
}

static struct cprof_error *list_lines(struct writer *writer, const struct cprof_profile *profile,
                                      size_t type)
{
	for (size_t i = 0; i < profile->samples.len; i++) {
		int64_t value = profile_values(profile, i)[type];
		if (!value)
			continue;
		struct row_path path = rows_of_sample(&writer->rows, &profile->samples.items[i]);
		uint32_t *ranks = arena_alloc(&writer->arena, path.len * sizeof(*ranks));
		TRY_ALLOC(ranks && vec_push(&writer->lines, (struct stack_line){ranks, path.len, value}));
		for (size_t n = 0; n < path.len; n++)
			ranks[path.len - 1 - n] = writer->piece_ranks.items[2 * path.rows[n] + (n > 0)];
	}
	return NULL;
}

static int compare_lines(const void *first, const void *second)
{
	const struct stack_line *a = first, *b = second;
	int order = memcmp(a->ranks, b->ranks, MIN(a->len, b->len) * sizeof(*a->ranks));
	return order ? order : COMPARE(a->len, b->len);
}

/* Sums each run of equal lines into its last, before anything is written. */
static bool sum_lines(struct writer *writer)
{
	for (size_t i = 1; i < writer->lines.len; i++) {
		struct stack_line *line = &writer->lines.items[i], *before = line - 1;
		if (line->len != before->len || compare_lines(line, before))
			continue;
		if (__builtin_add_overflow(line->value, before->value, &line->value))
			return false;
		before->value = 0;
	}
	return true;
}

struct cprof_error *collapsed_write(const struct cprof_profile *profile,
                                    const struct write_options *options, struct buffer *out)
{
	size_t type;
	CLEANUP(writer_deinit) struct writer writer = {0};
	TRY(value_choose(profile, options->value, &type));
	TRY(rows_init(&writer.rows, profile, &options->rows));
	TRY(rank_pieces(&writer, options->terminal));
	TRY(list_lines(&writer, profile, type));
	vec_sort(&writer.lines, compare_lines);
	if (!sum_lines(&writer))
		return value_overflow(profile, type);

	int decimals = value_decimals(profile, type);
	vec_each (line, &writer.lines) {
		if (!line->value)
			continue;
		for (size_t n = 0; n < line->len; n++)
			buffer_put(out,
			           table_get(&writer.pieces, writer.by_rank.items[be32toh(line->ranks[n])]));
		buffer_putc(out, ' ');
		buffer_put_decimal(out, line->value, decimals);
		buffer_putc(out, '\n');
	}
	return NULL;
}
