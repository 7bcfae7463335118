/* The words of a line that perf script printed. perf pads its numbers to fixed widths, and where
 * fields were left out the padding is all that tells them apart. */
#pragma once

#include "base/number.h"

struct word {
	struct span text; /* empty if there was none */
	size_t width;     /* with the white space before it */
};

/* Takes the first word off the text. */
static inline struct word take_word(struct span *text)
{
	const char *from = text->data;
	struct span word = span_take_word(text);
	return (struct word){word, text->data - from};
}

/* Takes the last word off the text, and the white space around it. */
static inline struct word take_last_word(struct span *text)
{
	const char *end = span_end(span_trim_end(*text)), *start = end;
	while (start > text->data && !is_space(start[-1]))
		start--;
	*text = span_trim_end(span_between(text->data, start));
	return (struct word){span_between(start, end), end - span_end(*text)};
}

static inline bool is_decimal(struct span text)
{
	for (size_t i = 0; i < text.size; i++)
		if (!is_digit(text.data[i]))
			return false;
	return text.size > 0;
}

static inline bool is_hex(struct span text)
{
	uint64_t value;
	return number_parse_u64(text, 16, &value);
}

/* perf prints an address in 16 columns, after a space or a tab. */
static inline bool is_padded_address(struct word word)
{
	return word.width > 16 && is_hex(word.text);
}

/* The text between `open` and `close`, if it starts and ends with those; else nothing. */
static inline struct span inside(struct span text, char open, char close)
{
	return text.size >= 2 && text.data[0] == open && text.data[text.size - 1] == close
	           ? (struct span){text.data + 1, text.size - 2}
	           : (struct span){text.data, 0};
}
