/* The first line of a sample. A command name may hold anything, so the fields are found from the
 * time or the event outwards. */
#include "codec/perf_script/syntax.h"
#include "codec/perf_script/words.h"

/* A period fills 10 columns after a space, and an id at most 7. */
enum { PERIOD_WIDTH = 10 };

static const char *digits_before(const char *start, const char *at)
{
	while (at > start && is_digit(at[-1]))
		at--;
	return at;
}

/* The first word of the form "12.345:", without its colon; or nothing. */
static struct span find_seconds(struct span line)
{
	const char *end = span_end(line);
	for (const char *colon = line.data; (colon = memchr(colon, ':', end - colon)); colon++) {
		const char *fraction = digits_before(line.data, colon);
		if (fraction == colon || fraction == line.data || fraction[-1] != '.')
			continue;
		const char *start = digits_before(line.data, fraction - 1);
		if (start < fraction - 1 && (start == line.data || is_space(start[-1])) &&
		    (colon + 1 == end || is_space(colon[1])))
			return span_between(start, colon);
	}
	return span_head(line, 0);
}

static bool ends_in_colon(struct span word)
{
	return word.size > 1 && word.data[word.size - 1] == ':';
}

bool perf_parse_timed_header(struct span line, struct perf_header *ret)
{
	struct span seconds = find_seconds(line);
	if (!seconds.size)
		return false;
	struct span rest = span_between(span_end(seconds) + 1, span_end(line));
	*ret = (struct perf_header){
	    .task = span_between(line.data, seconds.data), .seconds = seconds, .rest = rest};
	struct word word = take_word(&rest);
	if (is_decimal(word.text) && !is_padded_address(word)) {
		ret->period = word.text;
		ret->rest = rest;
		word = take_word(&rest);
	}
	if (ends_in_colon(word.text)) {
		ret->event = span_head(word.text, word.text.size - 1);
		ret->rest = rest;
	}
	return true;
}

static bool is_cpu(struct span word)
{
	int64_t cpu;
	return number_parse_i64(inside(word, '[', ']'), &cpu);
}

/* TID or PID/TID. */
static bool parse_ids(struct span word, struct task *task)
{
	struct span first;
	int64_t id, tid;
	if (!span_split(&word, '/', &first) || !number_parse_i64(first, &id) ||
	    (word.data && !number_parse_i64(word, &tid)))
		return false;
	/* Thread 0 is the idle task, which belongs to no process. */
	bool has_process = word.data && tid;
	task->pid = has_process ? id : NO_TASK_ID;
	task->tid = has_process ? tid : id;
	return true;
}

static bool is_ids_or_cpu(struct span word)
{
	struct task task;
	return parse_ids(word, &task) || is_cpu(word);
}

/* Tells an event from a word of a command such as "tmux: server". */
static bool is_event(struct span before, struct span word, struct span after)
{
	if (!ends_in_colon(word))
		return false;
	struct word next = take_word(&after);
	if (!next.text.size || is_padded_address(next) || memchr(word.data, ':', word.size - 1))
		return true;
	bool event_follows =
	    is_ids_or_cpu(next.text) && (span_ends(after, SPAN(":")) || span_find(after, SPAN(": ")));
	return is_ids_or_cpu(before) && !event_follows;
}

/* Takes the period off the end of the fields before the event, if it is there. */
static struct span take_period(struct span *fields)
{
	struct span before = *fields;
	struct word last = take_last_word(&before);
	struct span earlier = before, previous = take_last_word(&earlier).text;
	bool follows_ids = is_ids_or_cpu(previous) && !is_decimal(previous);
	if (!is_decimal(last.text) || (last.width < PERIOD_WIDTH && !follows_ids))
		return span_head(before, 0);
	*fields = before;
	return last.text;
}

struct perf_header perf_parse_untimed_header(struct span line)
{
	struct perf_header header = {.task = line, .rest = span_from(line, line.size)};
	for (struct span rest = line, previous = {0}; rest.size;) {
		struct span from_word = rest;
		struct word word = take_word(&rest);
		bool event = is_event(previous, word.text, rest);
		if (event || is_padded_address(word)) {
			header.task = span_between(line.data, from_word.data);
			header.event = span_head(word.text, event ? word.text.size - 1 : 0);
			header.rest = event ? rest : from_word;
			break;
		}
		previous = word.text;
	}
	header.period = take_period(&header.task);
	return header;
}

static bool is_made_of(struct span word, const char *characters)
{
	for (size_t i = 0; i < word.size; i++)
		if (!word.data[i] || !strchr(characters, word.data[i]))
			return false;
	return word.size > 0;
}

/* Drops what `-F +misc` and `-F +tod` put after the ids. */
static struct span without_extras(struct span text)
{
	struct span before = text, word = take_last_word(&before).text;
	if (word.size > 8 && word.data[2] == ':' && is_made_of(word, "0123456789:.")) {
		take_last_word(&before);
		text = before;
		word = take_last_word(&before).text;
	}
	struct span earlier = before;
	return is_made_of(word, "KUHGgMESp") && is_ids_or_cpu(take_last_word(&earlier).text) ? before
	                                                                                     : text;
}

struct task perf_parse_task(struct span text)
{
	struct task task = {.pid = NO_TASK_ID, .tid = NO_TASK_ID};
	text = without_extras(text);
	struct span before = text, word = take_last_word(&before).text;
	if (is_cpu(word)) {
		text = before;
		word = take_last_word(&before).text;
	}
	task.comm = task.thread = span_trim(parse_ids(word, &task) ? before : text);
	return task;
}

struct span perf_frame_in_rest(struct span rest)
{
	/* With `-F +addr`, a data address comes first, in the same form. */
	struct span frame = span_head(rest, 0);
	for (struct span left = rest; left.size;) {
		struct word word = take_word(&left);
		if (is_padded_address(word))
			frame = span_between(word.text.data, span_end(rest));
	}
	struct perf_frame unpadded;
	if (!frame.size && perf_parse_frame(rest, &unpadded) && unpadded.module.size)
		return rest;
	return frame;
}
