/* Measures how much of the CPUs that a program may use it does use, and how busy they are. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "model/health.h"

#include <sched.h>
#include <sys/resource.h>

/* Room for as many CPUs as Linux supports. */
struct affinity {
	cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* In nanoseconds. */
struct cpu_times {
	int64_t user, system;
};

struct metered_process {
	pid_t pid;
	struct cpu_times own, children; /* at the last reading */
};

struct cpu_meter {
	double quota;             /* in CPUs */
	struct affinity affinity; /* at the last reading */
	VEC(struct metered_process) processes;
	/* What had been counted of processes that have just gone. Their parents will report it again.
	 */
	struct cpu_times departed;
	i64_vec busy;    /* for each CPU, at the last reading; empty if that failed */
	int64_t last_ns; /* when that was */
	struct buffer text;
};

/* Takes the first reading. The meter must start zeroed, and needs its deinit even after an error.
 */
MUST_CHECK struct cprof_error *cpu_meter_init(struct cpu_meter *meter, pid_t pid, int64_t now);
void cpu_meter_deinit(struct cpu_meter *meter);

/* Adds a process that the program has started, if it is new. Without this, its time is counted only
 * when its parent waits for it. */
MUST_CHECK struct cprof_error *cpu_meter_watch(struct cpu_meter *meter, pid_t pid);

/* The interval since the last reading. Its length is 0 if either reading failed. `reaped` is what
 * wait4 has just given for the first process, or NULL. */
MUST_CHECK struct cprof_error *cpu_meter_read(struct cpu_meter *meter, int64_t now,
                                              const struct rusage *reaped,
                                              struct cpu_interval *ret);

/* Makes an interval's clocks agree. If the program's time exceeds capacity, both become their mean.
 * The machine's time is then held between the two. */
void cpu_interval_reconcile(struct cpu_interval *interval);
