/* The text that `perf script` prints: for each sample a header, then its frames, leaf first. */
#include "codec/codec.h"
#include "codec/perf_script/chain.h"
#include "codec/perf_script/syntax.h"
#include "codec/perf_script/words.h"
#include "codec/time_range.h"
#include "model/value.h"

enum { SAMPLES_TYPE, FIRST_EVENT_TYPE };

/* What the start of a header stands for. */
struct known_task {
	uint32_t labels;
	bool java, has_id;
};

/* The sample whose lines are being read. */
struct open_sample {
	struct chain *chain; /* NULL if there is no such sample */
	uint64_t line;
	uint32_t labels;
	int64_t time, weight;
	bool has_period;
	bool indented; /* as the header is where there are no call chains */
	bool doubtful; /* the header could be any text, so only a frame makes it a sample */
};

struct reader {
	struct cprof_profile *profile;
	struct line_reader lines;
	struct chain chains[2]; /* for other processes and for Java's, whose names differ */
	struct table task_texts;
	VEC(struct known_task) tasks;
	struct table events; /* by value type */
	i64_vec values;      /* of the sample being added */
	struct time_range times;

	struct open_sample sample;
	struct buffer event, rest; /* of its header */

	bool has_headers, has_bare_samples;
	uint64_t last_blank; /* line number */
	uint64_t skipped, first_skipped;
};

static void reader_deinit(struct reader *reader)
{
	for (size_t i = 0; i < COUNT_OF(reader->chains); i++)
		chain_deinit(&reader->chains[i]);
	table_deinit(&reader->task_texts);
	vec_free(&reader->tasks);
	table_deinit(&reader->events);
	vec_free(&reader->values);
	buffer_deinit(&reader->event);
	buffer_deinit(&reader->rest);
}

static void skip_line(struct reader *reader, uint64_t line)
{
	if (!reader->skipped++)
		reader->first_skipped = line;
}

/* Gives the type of this name, which is added if it is new. */
static struct cprof_error *add_type(struct reader *reader, struct span name, struct span unit,
                                    uint32_t *ret)
{
	*ret = table_intern(&reader->events, name.data, name.size);
	TRY_ALLOC(*ret != TABLE_NONE && vec_resize(&reader->values, table_len(&reader->events)));
	return *ret < reader->profile->types.len ? NULL : profile_add_type(reader->profile, name, unit);
}

/* The value type of the open sample's event. One with neither a name nor a period is only counted.
 */
static struct cprof_error *find_type(struct reader *reader, uint32_t *ret)
{
	struct cprof_profile *profile = reader->profile;
	bool has_period = reader->sample.has_period;
	struct span name = reader->event.len ? buffer_span(&reader->event)
	                   : has_period      ? SPAN("events")
	                                     : SPAN(VALUE_SAMPLES);
	*ret = FIRST_EVENT_TYPE;
	if (likely(*ret < profile->types.len && span_equal(name, table_get(&reader->events, *ret))))
		return NULL;
	bool is_clock = span_starts(name, SPAN("cpu-clock")) || span_starts(name, SPAN("task-clock"));
	TRY(add_type(reader, name, is_clock && has_period ? SPAN("nanoseconds") : SPAN("count"), ret));
	reader->has_bare_samples |= *ret == SAMPLES_TYPE;
	return NULL;
}

/* Gives a sample that has no call chain the frame in its header, if there is one. */
static struct cprof_error *add_header_frame(struct reader *reader)
{
	if (reader->sample.chain->ids.len)
		return NULL;
	struct span frame = perf_frame_in_rest(buffer_span(&reader->rest));
	return frame.size ? chain_add(reader->sample.chain, frame, false) : NULL;
}

static struct cprof_error *add_sample(struct reader *reader)
{
	const struct open_sample *open = &reader->sample;
	TRY(add_header_frame(reader));
	if (open->doubtful && !open->chain->ids.len) {
		skip_line(reader, open->line);
		return NULL;
	}
	struct sample sample = {.labels = open->labels, .time = open->time};
	uint32_t type;
	TRY(chain_finish(open->chain, &sample.stack));
	TRY(find_type(reader, &type));
	reader->values.items[SAMPLES_TYPE] = 1;
	reader->values.items[type] = open->weight;
	TRY(profile_add_sample(reader->profile, sample, reader->values.items));
	reader->values.items[type] = 0;
	return NULL;
}

static struct cprof_error *close_sample(struct reader *reader)
{
	struct cprof_error *err = reader->sample.chain ? add_sample(reader) : NULL;
	reader->sample.chain = NULL;
	return err ? error_add_place(err, ERROR_AT_LINE, reader->sample.line) : NULL;
}

static struct cprof_error *find_task(struct reader *reader, struct span text,
                                     struct known_task *ret)
{
	uint32_t id = table_intern(&reader->task_texts, text.data, text.size);
	TRY_ALLOC(id != TABLE_NONE);
	if (id == reader->tasks.len) {
		struct task task = perf_parse_task(text);
		struct known_task known = {profile_add_task(reader->profile, task),
		                           span_starts(task.comm, SPAN("java")), task.tid != NO_TASK_ID};
		TRY_ALLOC(vec_push(&reader->tasks, known));
	}
	*ret = reader->tasks.items[id];
	return NULL;
}

static struct cprof_error *read_numbers(struct reader *reader, const struct perf_header *header)
{
	struct open_sample *sample = &reader->sample;
	if (sample->has_period && !number_parse_i64(header->period, &sample->weight))
		return error_at_line(sample->line, "overflow: the period does not fit in 64 bits");
	sample->weight = MAX(sample->weight, 1);
	if (!header->seconds.size)
		return NULL;
	if (number_parse_scaled(header->seconds, 9, &sample->time) != NUMBER_OK)
		return error_at_line(sample->line, "the time does not fit in 64 bits of nanoseconds");
	time_range_add(&reader->times, sample->time);
	return NULL;
}

static struct cprof_error *open_sample(struct reader *reader, const struct perf_header *header)
{
	TRY(close_sample(reader));
	struct known_task task;
	TRY(find_task(reader, header->task, &task));
	bool has_period = header->period.size;
	reader->sample = (struct open_sample){
	    .chain = &reader->chains[task.java],
	    .line = reader->lines.number,
	    .labels = task.labels,
	    .time = NO_TIME,
	    .has_period = has_period,
	    .indented = span_starts(header->task, SPAN(" ")),
	    .doubtful = !header->seconds.size && !(header->event.size && (task.has_id || has_period))};
	reader->has_headers |= !reader->sample.doubtful;
	reader->event.len = reader->rest.len = 0;
	buffer_put(&reader->event, header->event);
	buffer_put(&reader->rest, span_trim_end(header->rest));
	TRY_ALLOC(!reader->event.failure && !reader->rest.failure);
	return read_numbers(reader, header);
}

static struct cprof_error *read_frame(struct reader *reader, struct span line)
{
	/* With none of its fields printed, a header is one more blank line. */
	if (!reader->sample.chain && !reader->has_headers && reader->last_blank &&
	    reader->last_blank + 1 == reader->lines.number)
		TRY(open_sample(reader, &(struct perf_header){.task = SPAN("")}));
	if (reader->sample.chain)
		return chain_add(reader->sample.chain, line, false);
	skip_line(reader, reader->lines.number);
	return NULL;
}

/* perf starts a frame with a tab, but text that was copied may have spaces there, or nothing. */
static bool is_frame_without_tab(const struct reader *reader, struct span line)
{
	struct perf_frame frame;
	return reader->sample.chain && !reader->sample.indented && !reader->rest.len &&
	       perf_parse_frame(line, &frame) &&
	       (frame.module.size || (is_space(*line.data) && frame.symbol.size));
}

/* A line that is neither a frame with a tab nor a header with a time. */
static struct cprof_error *read_other(struct reader *reader, struct span line)
{
	struct chain *chain = reader->sample.chain;
	struct perf_source source;
	if (chain && perf_parse_source(line, &source)) {
		TRY(add_header_frame(reader));
		return chain_add(chain, line, true);
	}
	if (is_frame_without_tab(reader, line))
		return read_frame(reader, line);
	if (span_find(line, SPAN("PERF_RECORD_")))
		return close_sample(reader);
	if (line.size > 1 && line.data[0] == '|' && is_digit(line.data[1]))
		return NULL; /* source text, from `-F +srccode` */
	bool in_chain = chain && chain->ids.len && !reader->sample.indented && !reader->rest.len;
	/* Registers, branches and instruction bytes take the place of the blank line. */
	if (in_chain && line.data[0] == ' ' && !is_space(line.data[1]))
		return close_sample(reader);
	struct perf_header header = perf_parse_untimed_header(line);
	if (!in_chain || (header.event.size && header.task.size))
		return open_sample(reader, &header);
	skip_line(reader, reader->lines.number);
	return NULL;
}

static struct cprof_error *read_new_line(struct reader *reader, struct span line)
{
	if (*line.data == '#')
		return NULL;
	struct span rest = line;
	if (*line.data == '\t' && is_hex(take_word(&rest).text))
		return read_frame(reader, line);
	struct perf_header header;
	if (!perf_parse_timed_header(line, &header))
		return read_other(reader, line);
	/* The --show-*-events options print records that are not samples. */
	struct span kind = header.event.size ? header.event : span_trim_start(header.rest);
	return span_starts(kind, SPAN("PERF_RECORD_")) ? close_sample(reader)
	                                               : open_sample(reader, &header);
}

static struct cprof_error *read_line(struct reader *reader, struct span line)
{
	if (!span_trim_end(line).size) {
		reader->last_blank = reader->lines.number;
		return close_sample(reader);
	}
	bool known = false;
	if (reader->sample.chain && (!reader->sample.indented || *line.data == '\t'))
		TRY(chain_add_known(reader->sample.chain, line, &known));
	if (!known)
		return read_new_line(reader, line);
	chain_add_expected(reader->sample.chain, &reader->lines);
	return NULL;
}

/* The first event is the default. A count of samples means something only for a single event. */
static struct cprof_error *settle_types(struct reader *reader)
{
	struct cprof_profile *profile = reader->profile;
	size_t events = profile->types.len - FIRST_EVENT_TYPE;
	if (events)
		profile->default_type = profile->types.items[FIRST_EVENT_TYPE].name;
	if (events <= 1 || reader->has_bare_samples)
		return NULL;
	AUTO_VEC VEC(size_t) kept = {0};
	for (size_t type = FIRST_EVENT_TYPE; type < profile->types.len; type++)
		TRY_ALLOC(vec_push(&kept, type));
	return profile_keep_types(profile, kept.items, kept.len);
}

static struct cprof_error *finish(struct reader *reader)
{
	struct cprof_profile *profile = reader->profile;
	TRY(close_sample(reader));
	if (reader->skipped && !profile->samples.len)
		return error_at_line(reader->first_skipped, "expected a sample of perf script");
	if (reader->skipped)
		profile_warn(profile,
		             "skipped %llu line%s that belong%s to no sample, the first at line %llu",
		             (unsigned long long)reader->skipped, reader->skipped == 1 ? "" : "s",
		             reader->skipped == 1 ? "s" : "", (unsigned long long)reader->first_skipped);
	time_range_apply(&reader->times, profile);
	return settle_types(reader);
}

static struct cprof_error *read_perf_script(struct input *in,
                                            const struct read_options *options UNUSED,
                                            struct cprof_profile *profile)
{
	CLEANUP(reader_deinit)
	struct reader reader = {.profile = profile,
	                        .lines.in = in,
	                        .chains = {{.profile = profile}, {.profile = profile, .java = true}}};
	uint32_t type;
	TRY(add_type(&reader, SPAN(VALUE_SAMPLES), SPAN("count"), &type));
	for (struct span line = SPAN(""); lines_next(&reader.lines, &line);) {
		struct cprof_error *err = read_line(&reader, line);
		if (unlikely(err))
			return error_add_place(err, ERROR_AT_LINE, reader.lines.number);
	}
	TRY(reader.lines.err);
	return finish(&reader);
}

static bool may_be_collapsed(struct span line)
{
	int64_t count;
	return number_parse_scaled(take_last_word(&line).text, 0, &count) != NUMBER_INVALID &&
	       line.size;
}

/* Whether only perf would print this line. */
static bool is_telling(struct span line)
{
	enum { SHORTEST_TIME = sizeof("0.000000") - 1 };
	struct perf_header header;
	bool timed = perf_parse_timed_header(line, &header);
	if (timed && header.seconds.size >= SHORTEST_TIME &&
	    perf_parse_task(header.task).tid != NO_TASK_ID)
		return true;
	if (may_be_collapsed(line))
		return false;
	if (!timed)
		header = perf_parse_untimed_header(line);
	struct perf_frame frame;
	return perf_frame_in_rest(header.rest).size ||
	       (perf_parse_frame(line, &frame) && (frame.module.size || *line.data == '\t'));
}

static bool probe_perf_script(struct span head)
{
	enum { LINES_TO_TRY = 16 };
	if (span_starts(head, SPAN("# ========")) && span_find(head, SPAN("\n# captured on")))
		return true;
	struct span line;
	for (int tried = 0; tried < LINES_TO_TRY && span_split(&head, '\n', &line);) {
		line = span_trim_end(line);
		/* The head may end inside a line. */
		if (!line.size || *line.data == '#' || (!head.data && tried))
			continue;
		if (is_telling(line))
			return true;
		/* Among stacks, a line that has lost its count may look like a frame. */
		if (may_be_collapsed(line) && memchr(line.data, ';', line.size))
			return false;
		tried++;
	}
	return false;
}

const struct codec codec_perf_script = {
    .name = "perf-script",
    .probe = probe_perf_script,
    .read = read_perf_script,
};
