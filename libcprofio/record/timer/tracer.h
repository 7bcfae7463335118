/* The tracer is a process of its own, so that it can finish its repairs and let go of the program
 * whatever becomes of the recorder. This is what its parts share. */
#pragma once

#include "base/map.h"
#include "record/backend.h"
#include "record/timer/channel.h"
#include "record/timer/repair.h"

/* A thread's last stack. */
struct last_walk {
	u64_vec addresses;
	bool whole;
	struct timing unreported; /* durations since the last sample */
	int64_t cost_ns;          /* of this walk */
	int64_t rest_until_ns;    /* after costly walks, the thread is left alone until then */
};

/* When a process's mappings are to be read again. Code that is newly mapped cannot run without a
 * page fault. */
struct maps_state {
	bool current; /* there has been no fault since they were read */
	bool futile;  /* reading them again did not mend the last stack that was cut */
	int64_t rest_until_ns;
};

/* The ticks that have found a thread running since its last sample. */
struct due {
	int64_t ticks;
	int64_t late; /* how many of them the tracer left out */
	int64_t since_ns;
	struct timing bias;
	bool waiting; /* it was found asleep instead, and is stopped for its registers */
};

/* Times are on CLOCK_MONOTONIC. */
struct traced_thread {
	struct tracee tracee;
	struct repair repair;
	char name[16];
	uint64_t faults, cpu;
	struct maps_state maps; /* that of the first thread serves the process */

	bool interrupted; /* a stop has been asked for */
	bool listening;   /* it is stopped by job control */
	bool foreign;     /* it runs 32-bit code or its memory is hidden, and it is not stopped */
	bool exited;      /* a first thread stays a zombie until the others have ended */

	/* At the last look or stop. */
	struct schedule schedule;
	bool runnable;
	int64_t looked_ns, ran_ns;
	/* When it was first seen in its last sleep. */
	struct {
		int64_t since_ns, slices;
		bool before_attach;
	} asleep;
	struct {
		int64_t slices;
		uint64_t preemptions, sp, pc;
		int passed_over; /* stops in a row that were no fair sample */
	} stop;

	struct due due;
	struct last_walk walk;
	bool waiting;       /* with --wall: since `charged_ns`, in the stack of `walk` */
	int64_t charged_ns; /* how much of its CPU clock, or with --wall of all time, samples hold */
	int64_t counted_ns; /* how much of its CPU clock the counts of samples and misses stand for */
};

struct tracer {
	const struct record_options *options;
	struct channel channel;
	int child_signals, ticker; /* descriptors */
	bool has_ticked;
	struct tracker *tracker; /* hears all that the recorder's does, and walks the stacks */
	struct buffer maps_text;
	struct cprof_error *failure; /* the first, which ends the recording */

	VEC(struct traced_thread *) threads;
	struct map positions; /* for a tid, its index in `threads` plus one, or 0 */

	bool started; /* the command has been executed */
	bool leaving; /* sampling is over */
	int64_t period_ns;
	int64_t tick_ns; /* when the last tick was due */
	size_t idle_threads;
	size_t stops_asked;  /* of running threads, at the last tick */
	bool shares_cpu;     /* with one of those */
	int64_t deadline_ns; /* no repair has an earlier one */
};

/* Becomes the tracer of the target, in a child of the recorder. `fd` is its end of the channel. */
_Noreturn void tracer_main(const struct target *target, int fd);

/* ---- threads.c ---- */

/* Keeps the first error. Accepts NULL. */
void tracer_check(struct tracer *tracer, struct cprof_error *err);

/* Tells the recorder, and the tracer's own tracker. */
void tracer_tell(struct tracer *tracer, struct message message, struct span payload);

struct traced_thread *traced_find(const struct tracer *tracer, pid_t tid);

/* Starts to follow a thread that is traced already. NULL if memory runs out. */
struct traced_thread *traced_add(struct tracer *tracer, struct thread_id id);
void traced_remove(struct tracer *tracer, struct traced_thread *thread);

/* Notes the thread's name, faults and CPU, and returns the letter of its state, or 0. */
char traced_read_state(struct tracer *tracer, struct traced_thread *thread);

void traced_interrupt(struct traced_thread *thread);
struct maps_state *traced_maps(const struct tracer *tracer, struct traced_thread *thread);

/* ---- stops.c ---- */

/* Traces every thread of the process, without stopping any. */
MUST_CHECK struct cprof_error *stops_attach(struct tracer *tracer, pid_t pid);

/* Handles one stop or exit. False if there is none. */
bool stops_handle_next(struct tracer *tracer);

/* Interrupts the waits whose time is up. */
void stops_end_waits(struct tracer *tracer, int64_t now);

/* ---- sampler.c ---- */

/* Looks at the threads, and asks those that run to stop. `late` ticks were left out before. */
void sampler_tick(struct tracer *tracer, int64_t late);

/* Takes the sample that is due, if any. The stack is walked in any case if `keep_stack` is set. */
void sampler_stopped(struct tracer *tracer, struct traced_thread *thread,
                     const struct user_regs_struct *regs, bool keep_stack);

/* ---- charge.c ---- */

/* Whether the thread has used enough time for another sample. One that shares its CPU is found
 * ready to run at more ticks than it runs for. */
bool charge_is_earned(const struct tracer *tracer, const struct traced_thread *thread);

/* Gives the time of the ticks that are due to the thread's last stack. */
void charge_due(struct tracer *tracer, struct traced_thread *thread, int64_t until_ns);

/* Gives a waiting thread's stack the time up to the last look at it. */
void charge_wait(struct tracer *tracer, struct traced_thread *thread);

/* Reports all the time that samples do not hold yet. */
void charge_rest(struct tracer *tracer, struct traced_thread *thread, bool in_kernel);

/* ---- walk.c ---- */

/* `known` has the MACHINE_BIT of each register that is set. */
void walk_stack(struct tracer *tracer, struct traced_thread *thread,
                const struct user_regs_struct *regs, uint32_t known);
