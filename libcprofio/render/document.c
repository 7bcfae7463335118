#include "render/document.h"

/* The items of this many levels get a line each. */
enum { LEVELS_ON_LINES = 2 };

static void start_json_line(const struct document *document)
{
	buffer_putc(document->out, '\n');
	buffer_repeat(document->out, ' ', 2 * document->depth);
}

static void start_json_item(const struct document *document, const struct document_level *level)
{
	struct buffer *out = document->out;
	if (level->items > 1)
		buffer_puts(out, document->depth <= LEVELS_ON_LINES ? "," : ", ");
	if (document->depth <= LEVELS_ON_LINES)
		start_json_line(document);
	if (level->key) {
		buffer_putc(out, '"');
		buffer_puts(out, level->key);
		buffer_puts(out, "\": ");
	}
}

static void start_item(struct document *document, const char *key)
{
	struct document_level *level = &document->levels[document->depth - 1];
	level->key = key;
	level->items++;
	if (document->format == FORMAT_JSON)
		start_json_item(document, level);
}

static void push(struct document *document, bool is_list)
{
	document->levels[document->depth++] = (struct document_level){.is_list = is_list};
	if (document->format == FORMAT_JSON)
		buffer_putc(document->out, is_list ? '[' : '{');
}

void document_start(struct document *document, struct buffer *out, enum format format)
{
	*document = (struct document){.out = out, .format = format};
	if (format == FORMAT_TSV)
		buffer_puts(out, "key\tvalue\n");
	push(document, false);
}

void document_open_object(struct document *document, const char *key)
{
	start_item(document, key);
	push(document, false);
}

void document_open_list(struct document *document, const char *key)
{
	start_item(document, key);
	push(document, true);
}

void document_close(struct document *document)
{
	const struct document_level *level = &document->levels[--document->depth];
	if (document->format != FORMAT_JSON)
		return;
	if (level->items && document->depth < LEVELS_ON_LINES)
		start_json_line(document);
	buffer_putc(document->out, level->is_list ? ']' : '}');
	if (!document->depth)
		buffer_putc(document->out, '\n');
}

static void put_path(const struct document *document)
{
	for (size_t i = 0; i < document->depth; i++) {
		const struct document_level *level = &document->levels[i];
		if (level->key)
			buffer_puts(document->out, level->key);
		else
			buffer_put_i64(document->out, (int64_t)level->items - 1);
		buffer_putc(document->out, i + 1 < document->depth ? '.' : '\t');
	}
}

static void put_scalar(struct document *document, const char *key, struct cell cell)
{
	start_item(document, key);
	if (document->format == FORMAT_TSV)
		put_path(document);
	cell_put_data(document->out, &cell, document->format);
	if (document->format == FORMAT_TSV)
		buffer_putc(document->out, '\n');
}

void document_put(struct document *document, const char *key, struct cell cell)
{
	if (cell.kind != CELL_TIMING) {
		put_scalar(document, key, cell);
		return;
	}
	document_open_object(document, key);
	put_scalar(document, "count", cell_integer(cell.timing->count));
	put_scalar(document, "min", cell_duration(cell.timing->min));
	put_scalar(document, "mean", cell_duration(timing_mean(cell.timing)));
	put_scalar(document, "max", cell_duration(cell.timing->max));
	document_close(document);
}
