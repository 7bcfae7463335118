#include "codec/speedscope/weights.h"

#include "base/number.h"
#include "base/unit.h"
#include "model/value.h"

static const struct {
	const char *name, *unit;
} value_types[QUANTITIES] = {
    [QUANTITY_TIME] = {"time", "nanoseconds"},
    [QUANTITY_SPACE] = {"space", "bytes"},
    [QUANTITY_COUNT] = {VALUE_SAMPLES, "count"},
    [QUANTITY_FRACTIONS] = {VALUE_SAMPLES, UNIT_MICROCOUNT},
};

static const struct file_unit {
	const char *name;
	enum quantity quantity;
	int decimals; /* that bring it to the quantity's unit */
} file_units[] = {
    {"none", QUANTITY_COUNT, 0},        {"bytes", QUANTITY_SPACE, 0},
    {"nanoseconds", QUANTITY_TIME, 0},  {"microseconds", QUANTITY_TIME, 3},
    {"milliseconds", QUANTITY_TIME, 6}, {"seconds", QUANTITY_TIME, 9},
};

void weights_deinit(struct weights *weights)
{
	vec_free(&weights->nodes);
	buffer_deinit(&weights->numbers);
	vec_free(&weights->offsets);
	vec_free(&weights->samples);
}

struct cprof_error *weights_set_unit(struct weights *weights, struct span name)
{
	for (size_t i = 0; i < COUNT_OF(file_units); i++)
		if (span_is(name, file_units[i].name)) {
			weights->unit = &file_units[i];
			return NULL;
		}
	return error_new(CPROF_ERR_CORRUPT, "unknown unit \"%.*s\"", SPAN_ARGS(span_head(name, 40)));
}

struct cprof_error *weights_add_number(struct weights *weights, const struct json_value *value)
{
	buffer_put(&weights->numbers, value->text);
	buffer_putc(&weights->numbers, ' ');
	TRY_ALLOC(!weights->numbers.failure && vec_push(&weights->offsets, value->offset));
	return NULL;
}

/* The number that was added as the nth, which `rest` starts with. */
static struct json_value take_number(const struct weights *weights, struct span *rest, size_t n,
                                     const char *name)
{
	struct json_value value = {.name = name, .offset = weights->offsets.items[n]};
	span_split(rest, ' ', &value.text);
	return value;
}

/* The thread's unit, or a finer one if it has counts with fractions. */
static struct file_unit unit_of_thread(const struct weights *weights)
{
	struct span rest = buffer_span(&weights->numbers), text;
	while (weights->unit->quantity == QUANTITY_COUNT && span_split(&rest, ' ', &text)) {
		int64_t fine;
		if (number_parse_scaled(text, UNIT_MICROCOUNT_DECIMALS, &fine) == NUMBER_OK &&
		    fine % unit_parse(SPAN("count")).size)
			return (struct file_unit){.quantity = QUANTITY_FRACTIONS,
			                          .decimals = UNIT_MICROCOUNT_DECIMALS};
	}
	return *weights->unit;
}

static struct cprof_error *weigh_stacks(struct weights *weights, struct file_unit unit,
                                        uint32_t labels)
{
	struct span rest = buffer_span(&weights->numbers);
	for (size_t n = 0; n < weights->nodes.len; n++) {
		struct json_value weight = take_number(weights, &rest, n, "weights");
		struct waiting_sample sample = {.node = weights->nodes.items[n],
		                                .labels = labels,
		                                .time = NO_TIME,
		                                .quantity = unit.quantity};
		TRY(json_amount(&weight, unit.decimals, &sample.value));
		TRY_ALLOC(!sample.value || vec_push(&weights->samples, sample));
	}
	return NULL;
}

/* The time between two events goes to the frames that are then open. */
static struct cprof_error *weigh_events(struct weights *weights, struct file_unit unit,
                                        uint32_t labels)
{
	struct span rest = buffer_span(&weights->numbers);
	for (int64_t n = 0, before = 0, now; (size_t)n < weights->nodes.len; n++, before = now) {
		struct json_value at = take_number(weights, &rest, n, "at");
		TRY(json_number(&at, unit.decimals, &now));
		if (n && now < before)
			return error_at_byte(at.offset, "an event is earlier than the one before it");
		bool timed = unit.quantity == QUANTITY_TIME && before >= 0 && now >= 0;
		if (timed)
			time_range_add(&weights->times, now);
		if (!n || weights->nodes.items[n - 1] == NO_NODE)
			continue;
		struct waiting_sample sample = {.node = weights->nodes.items[n - 1],
		                                .labels = labels,
		                                .time = timed ? before : NO_TIME,
		                                .quantity = unit.quantity};
		if (__builtin_sub_overflow(now, before, &sample.value))
			return error_at_byte(at.offset, "overflow: a duration does not fit in 64 bits");
		TRY_ALLOC(!sample.value || vec_push(&weights->samples, sample));
	}
	return NULL;
}

struct cprof_error *weights_end_thread(struct weights *weights, uint32_t labels, bool evented)
{
	if (weights->nodes.len != weights->offsets.len)
		return error_new(CPROF_ERR_CORRUPT, "a profile has %zu %s but %zu %s", weights->nodes.len,
		                 evented ? "events" : "samples", weights->offsets.len,
		                 evented ? "times" : "weights");
	struct file_unit unit = unit_of_thread(weights);
	if (!weights->samples.len)
		weights->first_quantity = unit.quantity;
	weights->uses[unit.quantity] = true;
	TRY((evented ? weigh_events : weigh_stacks)(weights, unit, labels));
	weights->unit = NULL;
	weights->nodes.len = weights->numbers.len = weights->offsets.len = 0;
	return NULL;
}

/* Adds a value type for each quantity in use, and gives its place. */
static struct cprof_error *add_types(struct weights *weights, struct cprof_profile *profile,
                                     size_t ret[QUANTITIES])
{
	weights->uses[weights->first_quantity] = true;
	for (int quantity = 0; quantity < QUANTITIES; quantity++) {
		ret[quantity] = profile->types.len;
		/* Whole counts then join the fractions, which come next. */
		if (weights->uses[quantity] &&
		    !(quantity == QUANTITY_COUNT && weights->uses[QUANTITY_FRACTIONS]))
			TRY(profile_add_type(profile, span_of(value_types[quantity].name),
			                     span_of(value_types[quantity].unit)));
	}
	profile->default_type = profile_add_text(profile, value_types[weights->first_quantity].name);
	return NULL;
}

struct cprof_error *weights_finish(struct weights *weights, struct node_tree *tree,
                                   struct cprof_profile *profile)
{
	size_t types[QUANTITIES];
	TRY(add_types(weights, profile, types));
	int64_t count_size = weights->uses[QUANTITY_FRACTIONS] ? unit_parse(SPAN("count")).size : 1;
	vec_each (waiting, &weights->samples) {
		int64_t values[QUANTITIES] = {0};
		size_t type = types[waiting->quantity];
		if (__builtin_mul_overflow(waiting->value,
		                           waiting->quantity == QUANTITY_COUNT ? count_size : 1,
		                           &values[type]))
			return value_overflow(profile, type);
		struct sample sample = {.labels = waiting->labels, .time = waiting->time};
		TRY(node_tree_stack(tree, profile, waiting->node, &sample.stack));
		TRY(profile_add_sample(profile, sample, values));
	}
	time_range_apply(&weights->times, profile);
	return profile_error(profile);
}
