#include "render/text.h"

#include <math.h>
#include <utf8proc.h>

#define ELLIPSIS "..."

const struct measure measure_plain = {{UNIT_OTHER, 1}}, measure_nanoseconds = {{UNIT_TIME, 1}};

/* Takes one character off the text, and returns its width. */
static size_t take_character(struct span *text)
{
	int32_t c = (uint8_t)*text->data;
	ssize_t size = c < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)text->data, text->size, &c);
	*text = span_from(*text, MAX(size, 1));
	return c < 0x80 ? 1 : utf8proc_charwidth(c);
}

size_t text_width(struct span text)
{
	uint8_t bits = 0;
	for (size_t i = 0; i < text.size; i++)
		bits |= (uint8_t)text.data[i];
	if (bits < 0x80)
		return text.size;
	size_t width = 0;
	while (text.size)
		width += take_character(&text);
	return width;
}

struct span text_head(struct span text, size_t width)
{
	struct span rest = text;
	for (size_t used = 0; rest.size;) {
		const char *character = rest.data;
		if ((used += take_character(&rest)) > width)
			return span_between(text.data, character);
	}
	return text;
}

/* What is left after at least `width` columns, and the marks that combine with the last of them. */
static struct span text_after(struct span text, size_t width)
{
	for (size_t used = 0; used < width && text.size;)
		used += take_character(&text);
	return span_from(text, text_head(text, 0).size);
}

void text_put_cut(struct buffer *out, struct span text, size_t width, enum cut cut)
{
	size_t whole = text_width(text), dots = strlen(ELLIPSIS);
	if (cut == CUT_NEVER || whole <= width || width <= dots) {
		buffer_put(out, cut == CUT_NEVER ? text : text_head(text, width));
		return;
	}
	size_t room = width - dots;
	size_t head = cut == CUT_END ? room : cut == CUT_MIDDLE ? room / 4 : 0;
	if (head)
		buffer_put(out, text_head(text, head));
	buffer_puts(out, ELLIPSIS);
	buffer_put(out, text_after(text, whole - (room - head)));
}

void text_put_toned(struct buffer *out, struct span text, enum tone tone, bool colour)
{
	static const char *const starts[] = {
	    [TONE_STRONG] = "\33[1m", [TONE_FAINT] = "\33[2m", [TONE_WARM] = "\33[33m",
	    [TONE_HOT] = "\33[31m",   [TONE_COLD] = "\33[36m",
	};
	colour = colour && tone != TONE_PLAIN;
	if (colour)
		buffer_puts(out, starts[tone]);
	buffer_put(out, text);
	if (colour)
		buffer_puts(out, "\33[0m");
}

/* printf takes several times as long, and a tree or a flame graph has many numbers. */
void text_put_fixed(struct buffer *out, double number, int decimals)
{
	static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4};
	double scaled = fabs(number) * powers[decimals] + 0.5;
	if (!(scaled < 0x1p63)) {
		buffer_printf(out, "%.*f", decimals, number);
		return;
	}
	char text[32], *end = text + sizeof(text), *at = end;
	uint64_t digits = (uint64_t)(int64_t)scaled;
	for (int place = -decimals; place <= 0 || digits; place++, digits /= 10) {
		if (!place)
			*--at = '.';
		*--at = (char)('0' + digits % 10);
	}
	if (number < 0)
		*--at = '-';
	buffer_put(out, span_between(at, end));
}

struct step {
	const char *suffix;
	double size;
};

void text_put_quantity(struct buffer *out, int64_t number, const struct measure *measure)
{
	static const struct step times[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
	static const struct step sizes[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20},
	                                    {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0}};
	enum unit_family family = measure->unit.family;
	if (!number || (family != UNIT_TIME && family != UNIT_BYTES)) {
		buffer_put_decimal(out, number, measure->decimals);
		return;
	}
	double finest = (double)number * (double)measure->unit.size;
	const struct step *step = family == UNIT_TIME ? times : sizes;
	/* What would round up to the next unit is given in that. */
	while (step[1].suffix && fabs(finest) + step->size / 200 >= step[1].size)
		step++;
	if (step->size == 1)
		buffer_put_i64(out, (int64_t)finest);
	else
		text_put_fixed(out, finest / step->size, 2);
	buffer_puts(out, step->suffix);
}
