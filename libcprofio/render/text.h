/* Text for people: widths in terminal columns, colours, and numbers in readable units. */
#pragma once

#include "base/buffer.h"
#include "base/unit.h"

/* Widths and cuts are for valid UTF-8, such as escape_put writes. */
size_t text_width(struct span text);

/* The longest start of the text that fits the width and ends between characters. */
struct span text_head(struct span text, size_t width);

enum cut { CUT_NEVER, CUT_END, CUT_MIDDLE, CUT_START };

/* Writes the text, with "..." for a part that does not fit the width. */
void text_put_cut(struct buffer *out, struct span text, size_t width, enum cut cut);

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_WARM, TONE_HOT, TONE_COLD };

/* Writes the text, in the tone if there is colour. */
void text_put_toned(struct buffer *out, struct span text, enum tone tone, bool colour);

/* Rounds to exactly this many decimals, from 1 to 4. */
void text_put_fixed(struct buffer *out, double number, int decimals);

/* How the numbers of one value are written. */
struct measure {
	struct unit unit;
	int decimals;
};

extern const struct measure measure_plain, measure_nanoseconds;

static inline struct measure measure_of(struct span unit)
{
	return (struct measure){unit_parse(unit), unit_decimals(unit)};
}

/* Times and sizes are rounded, as in 1.25ms or 3.00MiB. Anything else stays exact. */
void text_put_quantity(struct buffer *out, int64_t number, const struct measure *measure);
