/* The records that the kernel writes for a perf event, whether they come from its ring buffer or
 * from perf.data. */
#pragma once

#include "base/cursor.h"
#include "trace/tracker.h"

#include <linux/perf_event.h>

/* Newer than the kernel headers that cprof may be built with. */
enum {
	PERF_NEW_RECORD_CALLCHAIN_DEFERRED = 22,
	PERF_NEW_FORMAT_LOST = 1 << 4,
	PERF_NEW_BRANCH_COUNTERS = 1 << 19,
};
#define PERF_NEW_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* What an event's attributes say about the form of its records. */
struct perf_layout {
	uint64_t sample_type, read_format, branch_sample_type, user_registers;
	uint64_t period; /* of samples that state none */
	bool sample_id_all, inherited;
	bool big_endian;
	bool other_machine; /* the registers are not those of binary/machine.h */
};

/* A part of a record's bytes. */
struct perf_part {
	uint16_t at, size;
};

/* The fields of a record. Those that its layout lacks are 0, and the ids -1. */
struct perf_record {
	uint32_t type;
	uint16_t misc;
	uint16_t size;       /* of the bytes that are still needed, which leaves out unused stack */
	struct thread_id id; /* who was running */
	uint64_t time, event_id;
	uint32_t source; /* for the caller: which event or buffer this came from */

	/* Samples only. */
	uint32_t abi;
	uint64_t ip, period;
	struct perf_part counters, chain, registers, stack;
};

static inline unsigned perf_record_mode(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Or in a hypervisor or a guest. */
static inline bool perf_record_in_kernel(const struct perf_record *record)
{
	unsigned mode = perf_record_mode(record);
	return mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static inline struct cursor perf_cursor(const struct perf_layout *layout, const char *bytes,
                                        struct perf_part part)
{
	struct cursor cur = cursor_over((struct span){bytes + part.at, part.size});
	cur.big_endian = layout->big_endian;
	return cur;
}

/* Over what follows the header. */
static inline struct cursor perf_body(const struct perf_layout *layout,
                                      const struct perf_record *record, const char *bytes)
{
	uint16_t header = sizeof(struct perf_event_header);
	return perf_cursor(layout, bytes, (struct perf_part){header, record->size - header});
}

/* `bytes` is one record, header included. False if it is too short for its fields. */
bool perf_record_parse(const struct perf_layout *layout, struct span bytes,
                       struct perf_record *ret);

MAKES_ERROR struct cprof_error *perf_record_too_short(const struct perf_record *record);

/* From the body of a PERF_RECORD_LOST. */
static inline uint64_t perf_lost_count(struct cursor body)
{
	cursor_u64(&body); /* the event */
	return cursor_u64(&body);
}

/* Where the event's id is: in a sample, counting from the end of the header; in other records,
 * counting back from their end. False if the records have none. */
bool perf_layout_id_offset(const struct perf_layout *layout, bool in_sample, size_t *ret);

/* One of the values that a sample read from its event or its group. */
struct perf_counter {
	uint64_t id, value;
};
size_t perf_counter_count(const struct perf_layout *layout, const struct perf_record *record,
                          const char *bytes);
struct perf_counter perf_counter_at(const struct perf_layout *layout,
                                    const struct perf_record *record, const char *bytes,
                                    size_t index);

/* The sample_regs_user that asks for what the unwinder uses. */
uint64_t perf_unwind_registers(void);

/* False if the sample's user registers are missing or of no use to the unwinder. */
bool perf_record_registers(const struct perf_layout *layout, const struct perf_record *record,
                           const char *bytes, struct registers *ret);
