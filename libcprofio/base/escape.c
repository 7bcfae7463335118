#include "base/escape.h"

#include <utf8proc.h>

/* What an ASCII character is written as, where it has a spelling of its own. */
static const char *const spellings[][128] = {
    [ESCAPE_TSV] = {['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['\\'] = "\\\\"},
    [ESCAPE_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\"},
    [ESCAPE_XML] =
        {['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"},
};

/* Controls, line separators, marks that reorder the text around them, and XML's two non-characters.
 */
static bool is_unsafe(int32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

/* Writes the character that starts the text, and returns its size. */
static size_t put_character(struct buffer *out, struct span text, enum escape escape)
{
	int32_t c;
	ssize_t decoded = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, &c);
	size_t size = decoded < 0 ? 1 : decoded;
	if (decoded == 1 && spellings[escape][c])
		buffer_puts(out, spellings[escape][c]);
	else if (decoded > 0 && !is_unsafe(c))
		buffer_put(out, span_head(text, size));
	else if (escape == ESCAPE_JSON)
		buffer_printf(out, "\\u%04x", decoded < 0 ? 0xfffd : c);
	else
		for (size_t i = 0; i < size; i++)
			buffer_printf(out, "\\x%02x", (uint8_t)text.data[i]);
	return size;
}

void escape_put(struct buffer *out, struct span text, enum escape escape)
{
	while (text.size) {
		size_t plain = 0;
		for (uint8_t c; plain < text.size; plain++)
			if ((c = text.data[plain]) < 0x20 || c >= 0x7f || spellings[escape][c])
				break;
		buffer_put(out, span_head(text, plain));
		text = span_from(text, plain);
		if (text.size)
			text = span_from(text, put_character(out, text, escape));
	}
}
