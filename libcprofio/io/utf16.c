/* Turns text that starts with a UTF-16 byte order mark into UTF-8. */
#include "io/wrapper.h"

#include <errno.h>
#include <iconv.h>

enum { LONGEST_CHARACTER = 4 };

static bool probe(struct span head)
{
	return span_starts(head, SPAN("\xff\xfe")) || span_starts(head, SPAN("\xfe\xff"));
}

static void destroy(void *state)
{
	iconv_close(state);
}

static struct cprof_error *fill(struct input *in, UNUSED size_t want)
{
	if (!in->state) {
		iconv_t converter = iconv_open("UTF-8", "UTF-16");
		if (converter == (iconv_t)-1)
			return error_os(errno, "cannot convert from UTF-16");
		in->state = converter;
	}
	struct span text;
	TRY(input_peek(in->source, LONGEST_CHARACTER, &text));
	if ((in->ended = !text.size))
		return NULL;
	char *from = (char *)text.data, *to = buffer_room(&in->bytes, INPUT_CHUNK);
	TRY_ALLOC(to);
	size_t left = text.size, room = INPUT_CHUNK;
	iconv(in->state, &from, &left, &to, &room);
	if (left == text.size)
		return error_at_byte(input_offset(in->source), "the UTF-16 text is cut short or damaged");
	input_skip(in->source, text.size - left);
	in->bytes.len += INPUT_CHUNK - room;
	return NULL;
}

const struct wrapper wrapper_utf16 = {probe, fill, destroy};
