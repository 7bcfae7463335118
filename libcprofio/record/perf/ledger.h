/* Accounts for the CPU time that samples do not cover, so that totals stay true. The kernel drops
 * the ticks that land in its own code unless the user may sample that, and a thread that ends
 * between two ticks takes the time since the first with it. Context switches tell how long each
 * thread really ran, and the ledger charges the difference. */
#pragma once

#include "base/map.h"
#include "trace/perf_record.h"

struct cpu_run {
	struct thread_id id; /* the thread that is on the CPU; tid 0 for none of the program's */
	int64_t since;       /* the time of the CPU's last record */
};

/* Set the first fields and zero the rest. Samples have a count and nanoseconds. */
struct ledger {
	struct tracker *tracker;
	int64_t period;
	bool user_only; /* ticks in the kernel are dropped */

	VEC(struct cpu_run) cpus; /* by the source of records */
	VEC(struct account) accounts;
	struct map index; /* from a thread's ids to its account's index plus one */
	int64_t owed;     /* by all threads together */
	int64_t charged;  /* everything so far, samples included */
};

/* Takes every record, in order, before the tracker does, with its time on the axis of samples. */
MUST_CHECK struct cprof_error *ledger_follow(struct ledger *ledger,
                                             const struct perf_record *record, int64_t time);

/* Records were lost just before this one, which the ledger has yet to follow. Charges the samples
 * that can have been among them, and lowers *count to their number. */
MUST_CHECK struct cprof_error *ledger_lose(struct ledger *ledger, const struct perf_record *record,
                                           int64_t time, int64_t *count);

/* Closes the accounts of the threads that still run. */
MUST_CHECK struct cprof_error *ledger_close(struct ledger *ledger, int64_t time);

/* Charges whole periods to FRAME_KERNEL, as the samples that the kernel kept to itself. */
MUST_CHECK struct cprof_error *ledger_charge_kernel(struct ledger *ledger, struct thread_id id,
                                                    int64_t time, int64_t ticks);

void ledger_deinit(struct ledger *ledger);
