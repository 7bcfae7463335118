/* Writes nested data as JSON, or as TSV lines of a dotted path and a value. Keys are literals; an
 * item of a list has NULL for its key. */
#pragma once

#include "render/cell.h"

struct document {
	struct buffer *out;
	enum format format;
	size_t depth;
	struct document_level {
		const char *key;
		size_t items;
		bool is_list;
	} levels[5];
};

/* Opens the outermost object, which the last document_close ends. */
void document_start(struct document *document, struct buffer *out, enum format format);

void document_open_object(struct document *document, const char *key);
void document_open_list(struct document *document, const char *key);
void document_close(struct document *document);

void document_put(struct document *document, const char *key, struct cell cell);
