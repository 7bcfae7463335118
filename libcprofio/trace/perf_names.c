#include "trace/perf_names.h"

#include "base/number.h"

#include <inttypes.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, operation, result)                                                          \
	PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	                     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

static const struct event_name {
	const char *name;
	uint32_t type;
	uint64_t config;
	const char *alias;
} names[] = {
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS), "faults"},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES), "cs"},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "migrations"},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
    {"cycles", HARDWARE(CPU_CYCLES), "cpu-cycles"},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions"},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "idle-cycles-frontend"},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "idle-cycles-backend"},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS)},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS)},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS)},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS)},
    {"LLC-loads", CACHE(LL, READ, ACCESS)},
    {"LLC-load-misses", CACHE(LL, READ, MISS)},
    {"LLC-stores", CACHE(LL, WRITE, ACCESS)},
    {"LLC-store-misses", CACHE(LL, WRITE, MISS)},
    {"dTLB-loads", CACHE(DTLB, READ, ACCESS)},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS)},
    {"dTLB-store-misses", CACHE(DTLB, WRITE, MISS)},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS)},
};

static struct cprof_error *unknown_event(const char *name)
{
	AUTO_BUFFER struct buffer list = {0};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		buffer_printf(&list, "%s, ", names[i].name);
	return error_new(CPROF_ERR_USAGE,
	                 "unknown event \"%s\"; the events are %sand raw codes as rHEX", name,
	                 buffer_text(&list));
}

struct cprof_error *perf_event_parse(const char *name, struct perf_event_attr *attr)
{
	struct span text = span_of(name);
	attr->exclude_kernel = span_ends(text, SPAN(":u"));
	attr->exclude_user = span_ends(text, SPAN(":k"));
	if (attr->exclude_kernel || attr->exclude_user)
		text.size -= 2;
	for (const struct event_name *known = names; known < names + COUNT_OF(names); known++)
		if (span_is(text, known->name) || (known->alias && span_is(text, known->alias))) {
			attr->type = known->type;
			attr->config = known->config;
			return NULL;
		}
	uint64_t code;
	if (!span_starts(text, SPAN("r")) || !number_parse_u64(span_from(text, 1), 16, &code))
		return unknown_event(name);
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return NULL;
}

void perf_event_put_name(struct buffer *out, uint32_t type, uint64_t config)
{
	for (const struct event_name *known = names; known < names + COUNT_OF(names); known++)
		if (known->type == type && known->config == config) {
			buffer_puts(out, known->name);
			return;
		}
	buffer_printf(out, "event-%" PRIu32 "-%" PRIx64, type, config);
}
