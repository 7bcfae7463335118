#include "support/sketch.h"

#include "base/number.h"
#include "codec/codec.h"
#include "support/check.h"
#include "support/shell.h"

enum { MOST = 16 }; /* values, labels, or frames in one location */

static struct span take(struct span *rest, char separator)
{
	struct span part = SPAN("");
	span_split(rest, separator, &part);
	return part;
}

static int64_t take_number(struct span *rest, char separator)
{
	struct span text = take(rest, separator);
	int64_t number = 0;
	cr_assert(!text.size || number_parse_i64(text, &number), "no number: %.*s", SPAN_ARGS(text));
	return number;
}

static struct line add_line(struct cprof_profile *profile, struct span text)
{
	struct function function = {.name = profile_add_string(profile, take(&text, '@'))};
	function.file = profile_add_string(profile, take(&text, ':'));
	int64_t line = take_number(&text, ':');
	function.start_line = take_number(&text, ':');
	function.end_line = take_number(&text, ':');
	return (struct line){.function = profile_add_function(profile, function), .line = line};
}

static uint32_t add_location(struct cprof_profile *profile, struct span text)
{
	struct line lines[MOST], *first = lines + MOST;
	while (text.data && first > lines)
		*--first = add_line(profile, take(&text, '+'));
	struct location head = {.offset = NO_ADDRESS, .line_count = lines + MOST - first};
	return profile_add_location(profile, head, first);
}

static uint32_t add_stack(struct cprof_profile *profile, struct span text)
{
	if (span_is(text, "-"))
		return 0;
	AUTO_VEC u32_vec room = {0};
	cr_assert(vec_resize(&room, text.size + 1));
	size_t first = room.len;
	while (text.data)
		room.items[--first] = add_location(profile, take(&text, ';'));
	return profile_add_stack(profile, room.items + first, room.len - first);
}

static void add_sample(struct cprof_profile *profile, struct span text)
{
	struct sample sample = {add_stack(profile, take(&text, ' ')), .time = NO_TIME};
	int64_t values[MOST];
	for (size_t type = 0; type < profile->types.len; type++)
		values[type] = take_number(&text, ' ');
	struct label labels[MOST];
	size_t count = 0;
	while (text.data) {
		struct span key = take(&text, '='), value = take(&text, ' ');
		struct label label = {.key = profile_add_string(profile, key)};
		if (number_parse_i64(value, &label.number))
			label.unit = profile_add_text(profile, LABEL_ID_UNIT);
		else
			label.text = profile_add_string(profile, value);
		if (span_is(key, "time"))
			sample.time = label.number;
		else
			labels[count++] = label;
	}
	sample.labels = profile_add_labels(profile, labels, count);
	assert_ok(profile_add_sample(profile, sample, values));
}

struct cprof_profile *sketch(const char *text)
{
	struct cprof_profile *profile = profile_create();
	cr_assert(profile);
	profile->keep_times = true;
	struct span rest = span_of(text);
	for (struct span types = take(&rest, '\n'); types.data;) {
		struct span name = take(&types, '/');
		assert_ok(profile_add_type(profile, name, take(&types, ' ')));
	}
	while (rest.size)
		add_sample(profile, take(&rest, '\n'));
	return profile;
}

void sketch_save(const char *path, struct cprof_profile *profile)
{
	enter_scratch();
	assert_ok(codec_save(codec_by_extension(path), profile, &(struct write_options){path}));
	profile_destroy(profile);
}

const char *sketch_random(uint64_t seed, size_t samples, struct buffer *text)
{
	enum { FUNCTIONS = 25, DEEPEST = 9, LINES = 4, THREADS = 3, MOST_SAMPLES = 20, PERIOD = 1001 };
	text->len = 0;
	buffer_puts(text, "samples/count cpu/nanoseconds\n");
	for (size_t i = 0; i < samples; i++) {
		for (size_t left = 1 + random_below(&seed, DEEPEST); left--;) {
			int function = (int)random_below(&seed, 1 + random_below(&seed, FUNCTIONS));
			int start = 10 * function + 1, line = start + (int)random_below(&seed, LINES);
			const char *next = !left ? " " : random_below(&seed, 4) ? ";" : "+";
			buffer_printf(text, "f%d@src/part%d.c:%d:%d%s", function, function % 3, line, start,
			              next);
		}
		int count = 1 + (int)random_below(&seed, MOST_SAMPLES);
		buffer_printf(text, "%d %d tid=%d\n", count, count * PERIOD,
		              1 + (int)random_below(&seed, THREADS));
	}
	return buffer_text(text);
}
