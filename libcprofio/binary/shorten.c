#include "binary/shorten.h"

/* Text being copied onto itself, with parts left out. */
struct edit {
	char *text;
	size_t size, read, written;
};

static struct span unread(const struct edit *edit)
{
	return (struct span){edit->text + edit->read, edit->size - edit->read};
}

static void keep(struct edit *edit, size_t count)
{
	memmove(edit->text + edit->written, edit->text + edit->read, count);
	edit->written += count;
	edit->read += count;
}

static char last_written(const struct edit *edit)
{
	return edit->written ? edit->text[edit->written - 1] : ' ';
}

static bool is_word(char c)
{
	return is_digit(c) || c == '_' || is_letter(c) || c & 0x80;
}

/* The size of the name of an operator with brackets in it at the start of the text, or 0. */
static size_t operator_size(struct span text, char before)
{
	static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
	                                      "<=",  ">=",  "->",  "()",  "<",  ">"};
	struct span word = SPAN("operator");
	if (*text.data != 'o' || is_word(before) || !span_starts(text, word))
		return 0;
	for (size_t i = 0; i < COUNT_OF(symbols); i++)
		if (span_starts(span_from(text, word.size), span_of(symbols[i])))
			return word.size + strlen(symbols[i]);
	return 0;
}

/* The size of the group that the text opens with "<" or "(". Inside parentheses, angle brackets may
 * be comparisons, so they do not count. All of the text if the group is never closed. */
static size_t group_size(struct span text)
{
	size_t angles = 0, parentheses = 0, at = 0;
	do {
		char c = text.data[at], before = at ? text.data[at - 1] : ' ';
		at += MAX(operator_size(span_from(text, at), before), 1);
		if (c == '(')
			parentheses++;
		else if (c == ')' && parentheses)
			parentheses--;
		else if (c == '<' && !parentheses && before != ')')
			angles++;
		else if (c == '>' && !parentheses && before != '-')
			angles--;
	} while (at < text.size && (angles || parentheses));
	return at;
}

/* Whether what follows a list of parameters makes it that of an enclosing function. */
static bool leads_to_scope(struct span rest)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		if (span_starts(rest, span_of(qualifiers[i])))
			rest = span_from(rest, strlen(qualifiers[i]));
	return span_starts(rest, SPAN("::"));
}

size_t shorten_enclosing_parameters(char *name, size_t size)
{
	enum { MAX_NESTING = 256 };
	size_t opened[MAX_NESTING], depth = 0;
	struct edit edit = {name, size};
	while (edit.read < size) {
		char c = name[edit.read];
		if (c == ')' && depth && --depth < MAX_NESTING) {
			struct span inside = span_between(name + opened[depth], name + edit.written);
			if (leads_to_scope(span_from(unread(&edit), 1)) &&
			    !span_is(inside, "anonymous namespace"))
				edit.written = opened[depth];
		} else if (c == '(' && depth++ < MAX_NESTING) {
			opened[depth - 1] = edit.written + 1;
		}
		keep(&edit, 1);
	}
	return edit.written;
}

size_t shorten_templates(char *name, size_t size)
{
	struct edit edit = {name, size};
	while (edit.read < size) {
		struct span rest = unread(&edit);
		size_t whole = operator_size(rest, last_written(&edit));
		/* A space keeps the arguments apart from an operator such as "<<". */
		if (whole && span_starts(span_from(rest, whole), SPAN(" <"))) {
			keep(&edit, whole);
			edit.read++;
		} else if (*rest.data == '<') {
			edit.read += group_size(rest);
		} else {
			keep(&edit, MAX(whole, 1));
		}
	}
	return edit.written;
}

size_t shorten_generics(char *name, size_t size)
{
	struct edit edit = {name, size};
	while (edit.read < size) {
		/* Other brackets enclose a type, as in "<T as Trait>::f", or bind lifetimes. */
		char before = last_written(&edit);
		struct span rest = unread(&edit);
		if (*rest.data == '<' && (is_word(before) || before == ':') &&
		    !span_ends((struct span){name, edit.written}, SPAN(" for"))) {
			size_t group = group_size(rest);
			keep(&edit, 1);
			edit.read += MAX(group, 2) - 2;
		}
		keep(&edit, edit.read < size);
	}
	return edit.written;
}

size_t shorten_groups(char *name, size_t size, char open, char close)
{
	struct edit edit = {name, size};
	size_t depth = 0, start = 0;
	while (edit.read < size && (depth || name[edit.read] != close)) {
		char c = name[edit.read];
		if (c == open && !depth++)
			start = edit.written;
		keep(&edit, 1);
		if (c == close && !--depth)
			edit.written = start;
	}
	keep(&edit, size - edit.read);
	return edit.written;
}
