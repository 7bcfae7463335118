#include "trace/perf_record.h"

enum { WORD = 8, BRANCH_ENTRY_WORDS = 3 };

/* perf's numbers for the registers of x86-64, in DWARF's order. */
static const uint8_t perf_numbers[MACHINE_REGISTERS] = {0,  3,  2,  1,  4,  5,  6,  7, 16,
                                                        17, 18, 19, 20, 21, 22, 23, 8};

#define TRAILER_FIELDS                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The size of those of the one-word fields that are present. */
static size_t size_of(uint64_t present, uint64_t fields)
{
	return (size_t)__builtin_popcountll(present & fields) * WORD;
}

static uint64_t optional_word(struct cursor *cur, uint64_t present, uint64_t fallback)
{
	return present ? cursor_u64(cur) : fallback;
}

static struct span take_items(struct cursor *cur, uint64_t count, size_t item_size)
{
	return cursor_bytes(cur, MIN(count, UINT16_MAX) * item_size);
}

static struct perf_part part_of(struct span record, struct span part)
{
	return (struct perf_part){part.data - record.data, part.size};
}

static void parse_task_and_time(struct cursor *cur, uint64_t type, struct perf_record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->id.pid = (pid_t)cursor_u32(cur);
		record->id.tid = (pid_t)cursor_u32(cur);
	}
	record->time = optional_word(cur, type & PERF_SAMPLE_TIME, 0);
}

static size_t counter_size(uint64_t format)
{
	return WORD + size_of(format, PERF_FORMAT_ID | PERF_NEW_FORMAT_LOST);
}

static struct span take_counters(struct cursor *cur, uint64_t format)
{
	const char *start = (const char *)cur->at;
	uint64_t count = optional_word(cur, format & PERF_FORMAT_GROUP, 1);
	cursor_bytes(cur, size_of(format, READ_TIMES));
	return span_between(start, span_end(take_items(cur, count, counter_size(format))));
}

static void skip_branches(struct cursor *cur, uint64_t type)
{
	uint64_t count = cursor_u64(cur);
	cursor_bytes(cur, size_of(type, PERF_SAMPLE_BRANCH_HW_INDEX));
	take_items(cur, count, BRANCH_ENTRY_WORDS * WORD + size_of(type, PERF_NEW_BRANCH_COUNTERS));
}

/* The fields come in this order, which is not that of their bits. Later ones are of no interest. */
static void parse_sample(struct cursor *cur, const struct perf_layout *layout, struct span bytes,
                         struct perf_record *record)
{
	uint64_t type = layout->sample_type;
	record->event_id = optional_word(cur, type & PERF_SAMPLE_IDENTIFIER, 0);
	record->ip = optional_word(cur, type & PERF_SAMPLE_IP, 0);
	parse_task_and_time(cur, type, record);
	cursor_bytes(cur, size_of(type, PERF_SAMPLE_ADDR));
	record->event_id = optional_word(cur, type & PERF_SAMPLE_ID, record->event_id);
	cursor_bytes(cur, size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	record->period = optional_word(cur, type & PERF_SAMPLE_PERIOD, layout->period);
	if (type & PERF_SAMPLE_READ)
		record->counters = part_of(bytes, take_counters(cur, layout->read_format));
	if (type & PERF_SAMPLE_CALLCHAIN)
		record->chain = part_of(bytes, take_items(cur, cursor_u64(cur), WORD));
	if (type & PERF_SAMPLE_RAW)
		cursor_bytes(cur, cursor_u32(cur));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cur, layout->branch_sample_type);
	record->abi = (uint32_t)optional_word(cur, type & PERF_SAMPLE_REGS_USER, 0);
	if (record->abi)
		record->registers =
		    part_of(bytes, cursor_bytes(cur, size_of(layout->user_registers, UINT64_MAX)));

	struct span stack = cursor_bytes(cur, optional_word(cur, type & PERF_SAMPLE_STACK_USER, 0));
	if (stack.size)
		stack = span_head(stack, cursor_u64(cur));
	record->stack = part_of(bytes, stack);
	record->size = record->stack.at + record->stack.size;
}

static bool parse_trailer(struct cursor *cur, uint64_t type, struct perf_record *record)
{
	size_t size = size_of(type, TRAILER_FIELDS);
	if (size > cursor_left(cur))
		return false;
	record->size -= size;
	cursor_bytes(cur, cursor_left(cur) - size);
	parse_task_and_time(cur, type, record);
	record->event_id = optional_word(cur, type & PERF_SAMPLE_ID, 0);
	cursor_bytes(cur, size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	record->event_id = optional_word(cur, type & PERF_SAMPLE_IDENTIFIER, record->event_id);
	return true;
}

bool perf_record_parse(const struct perf_layout *layout, struct span bytes, struct perf_record *ret)
{
	struct cursor cur = cursor_over(bytes);
	cur.big_endian = layout->big_endian;
	*ret = (struct perf_record){.type = cursor_u32(&cur), .id = {-1, -1}};
	ret->misc = cursor_u16(&cur);
	ret->size = cursor_u16(&cur);
	if (ret->type == PERF_RECORD_SAMPLE)
		parse_sample(&cur, layout, bytes, ret);
	else if (layout->sample_id_all && !parse_trailer(&cur, layout->sample_type, ret))
		return false;
	return !cur.failed;
}

struct cprof_error *perf_record_too_short(const struct perf_record *record)
{
	return error_new(CPROF_ERR_CORRUPT, "a record of type %u is too short for its fields",
	                 record->type);
}

bool perf_layout_id_offset(const struct perf_layout *layout, bool in_sample, size_t *ret)
{
	uint64_t type = layout->sample_type;
	if (type & PERF_SAMPLE_IDENTIFIER)
		*ret = in_sample ? 0 : WORD;
	else if (in_sample)
		*ret =
		    size_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
	else
		*ret = WORD + size_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	return type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) && (in_sample || layout->sample_id_all);
}

size_t perf_counter_count(const struct perf_layout *layout, const struct perf_record *record,
                          const char *bytes)
{
	if (!record->counters.size || !(layout->read_format & PERF_FORMAT_ID))
		return 0;
	struct cursor cur = perf_cursor(layout, bytes, record->counters);
	return optional_word(&cur, layout->read_format & PERF_FORMAT_GROUP, 1);
}

struct perf_counter perf_counter_at(const struct perf_layout *layout,
                                    const struct perf_record *record, const char *bytes,
                                    size_t index)
{
	uint64_t format = layout->read_format;
	size_t times = size_of(format, READ_TIMES);
	bool group = format & PERF_FORMAT_GROUP;
	struct cursor cur = perf_cursor(layout, bytes, record->counters);
	cursor_bytes(&cur, group ? WORD + times + index * counter_size(format) : 0);
	struct perf_counter counter = {.value = cursor_u64(&cur)};
	cursor_bytes(&cur, group ? 0 : times);
	counter.id = cursor_u64(&cur);
	return counter;
}

uint64_t perf_unwind_registers(void)
{
	uint64_t mask = 0;
	for (size_t i = 0; i < MACHINE_REGISTERS; i++)
		mask |= UINT64_C(1) << perf_numbers[i];
	return mask;
}

bool perf_record_registers(const struct perf_layout *layout, const struct perf_record *record,
                           const char *bytes, struct registers *ret)
{
	if (record->abi != PERF_SAMPLE_REGS_ABI_64 || layout->other_machine)
		return false;
	uint64_t values[64];
	struct cursor cur = perf_cursor(layout, bytes, record->registers);
	for (uint64_t left = layout->user_registers; left; left &= left - 1)
		values[__builtin_ctzll(left)] = cursor_u64(&cur);
	*ret = (struct registers){0};
	for (size_t i = 0; i < MACHINE_REGISTERS; i++)
		if (layout->user_registers >> perf_numbers[i] & 1) {
			ret->values[i] = values[perf_numbers[i]];
			ret->known |= MACHINE_BIT(i);
		}
	return ret->known & MACHINE_BIT(MACHINE_PC) && ret->known & MACHINE_BIT(MACHINE_SP);
}
