/* Frame lines, source lines, and the names of functions in them. */
#include "codec/perf_script/syntax.h"
#include "codec/perf_script/words.h"

static bool drop_suffix(struct span *text, struct span suffix)
{
	bool found = span_ends(*text, suffix);
	if (found)
		text->size -= suffix.size;
	return found;
}

static struct span without_offset(struct span text)
{
	const char *plus = text.size ? memrchr(text.data, '+', text.size) : NULL;
	if (!plus)
		return text;
	struct span offset = span_between(plus, span_end(text));
	return span_starts(offset, SPAN("+0x")) && is_hex(span_from(offset, 3))
	           ? span_between(text.data, plus)
	           : text;
}

/* The parenthesis that opens the module which ends at `close`, or NULL. Both a symbol and a path
 * may hold parentheses, and those of a path need not be balanced. */
static const char *find_module(struct span text, const char *close)
{
	const char *slash = memchr(text.data, '/', close - text.data);
	size_t depth = 0;
	for (const char *at = close; at > text.data; at--) {
		depth += *at == ')';
		if (*at != '(')
			continue;
		depth -= depth > 0;
		if (is_space(at[-1]) && (at[1] == '/' || !depth))
			return at;
		if (!depth && (!slash || slash > at))
			break;
	}
	return NULL;
}

/* Takes the module off the text, with any fields that follow it. */
static struct span take_module(struct span *text)
{
	const char *close = text->size ? memrchr(text->data, ')', text->size) : NULL;
	const char *open = close ? find_module(*text, close) : NULL;
	if (!open || (close + 1 < span_end(*text) && open[1] != '/' && open[1] != '['))
		return span_head(*text, 0);
	*text = span_between(text->data, open);
	struct span module = without_offset(span_between(open + 1, close));
	drop_suffix(&module, SPAN(" (deleted)"));
	return module;
}

bool perf_parse_frame(struct span line, struct perf_frame *ret)
{
	line = span_trim_end(line);
	if (!number_parse_u64(take_word(&line).text, 16, &ret->address))
		return false;
	ret->module = take_module(&line);
	ret->inlined = span_is(ret->module, "inlined");
	if (ret->inlined)
		ret->module.size = 0;
	ret->symbol = without_offset(span_trim(line));
	if (span_is(ret->symbol, "[unknown]"))
		ret->symbol.size = 0;
	return true;
}

bool perf_parse_source(struct span line, struct perf_source *ret)
{
	if (!span_starts(line, SPAN("  ")))
		return false;
	line = span_trim_end(line);
	*ret = (struct perf_source){.inlined = drop_suffix(&line, SPAN(" (inlined)"))};
	if (line.size <= 2 || is_space(line.data[2]))
		return ret->inlined;
	line = span_from(line, 2);
	const char *colon = memrchr(line.data, ':', line.size);
	struct span number = colon ? span_between(colon + 1, span_end(line)) : span_head(line, 0);
	if (!is_decimal(number) || !number_parse_i64(number, &ret->line))
		return ret->inlined || span_ends(line, SPAN("]"));
	if (!span_starts(line, SPAN("??:")))
		ret->file = span_between(line.data, colon);
	return true;
}

/* The length of the C++ operator's sign that starts at `at`, or 0. */
static size_t operator_size(struct span symbol, size_t at)
{
	if (!span_ends(span_head(symbol, at), SPAN("operator")))
		return 0;
	if (span_starts(span_from(symbol, at), SPAN("()")))
		return 2;
	size_t end = at;
	while (end < symbol.size && symbol.data[end] && strchr("<>-=*", symbol.data[end]))
		end++;
	return end - at;
}

/* Whether the name goes on after a group in parentheses, as in "(anonymous namespace)::f",
 * "f(int) const::{lambda()#1}::operator()" and "decltype (x) f<int>". */
static bool name_goes_on(struct span before, struct span after)
{
	return span_starts(after, SPAN("::")) || span_starts(after, SPAN(" const::")) ||
	       span_ends(before, SPAN("decltype "));
}

/* Takes one function off the symbol, and returns it without its arguments. */
static struct span take_function(struct span *symbol)
{
	struct span text = *symbol;
	size_t depth = 0, arguments = 0, at = 0;
	bool in_arguments = false;
	for (; at < text.size; at++) {
		char c = text.data[at];
		if (likely(is_letter(c)))
			continue;
		size_t sign = operator_size(text, at);
		if (sign) {
			at += sign - 1;
		} else if (span_starts(span_from(text, at), SPAN("->"))) {
			if (!depth)
				break;
			at++;
		} else if (c == '(' || c == '<' || c == '[' || c == '{') {
			if (!depth++ && c == '(' && !arguments) {
				arguments = at;
				in_arguments = true;
			}
		} else if ((c == ')' || c == '>' || c == ']' || c == '}') && depth && !--depth) {
			if (in_arguments && name_goes_on(span_head(text, arguments), span_from(text, at + 1)))
				arguments = 0;
			in_arguments = false;
		}
	}
	*symbol = span_from(text, MIN(at + 2, text.size));
	text.size = at;
	/* The parentheses of a Go method, as in "http.(*Client).Do", hold its receiver. */
	const char *receiver = span_find(text, SPAN(".("));
	bool is_method = receiver && span_find(span_between(receiver, span_end(text)), SPAN(")."));
	return arguments && !is_method ? span_head(text, arguments) : text;
}

void perf_take_name(struct span *symbol, bool java, struct buffer *out)
{
	struct span name = take_function(symbol);
	if (java && span_starts(name, SPAN("L")) && memchr(name.data, '/', name.size))
		name = span_from(name, 1);
	char *to = buffer_room(out, name.size), *start = to;
	for (size_t i = 0; to && i < name.size; i++)
		if (name.data[i] != '"' && name.data[i] != '\'')
			*to++ = (char)(name.data[i] == ';' ? ':' : name.data[i]);
	out->len += to - start;
}
