/* Decides, at each tick, which threads to stop. Those that sleep are left alone. */
#include "base/proc.h"
#include "record/timer/calls.h"
#include "record/timer/tracer.h"

#include <sched.h>

/* Threads that have not run for this long take turns, so that a tick looks at about this many. */
#define IDLE_AFTER_NS (NS_PER_SECOND / 10)
enum { IDLE_LOOKS = 32 };
/* Time is reported at least this often while a thread stays in one call. */
#define BATCH_NS (NS_PER_SECOND / 50)
/* No samples are taken while the recorder, which may be stopped, is this many bytes behind. */
enum { MAX_BACKLOG = 32 << 20 };
/* A thread that stops this soon after the tick has not waited for another's time slice. */
#define PROMPT_STOP_NS (NS_PER_SECOND / 4000)
/* A thread that is found reading a clock more often than this in a row really does little else. */
enum { MAX_PASSED_OVER = 3 };

#define PEEKED_REGISTERS (MACHINE_BIT(MACHINE_PC) | MACHINE_BIT(MACHINE_SP))
#define ARGUMENT_REGISTERS                                                         \
	(MACHINE_BIT(MACHINE_DI) | MACHINE_BIT(MACHINE_SI) | MACHINE_BIT(MACHINE_DX) | \
	 MACHINE_BIT(MACHINE_R8) | MACHINE_BIT(MACHINE_R8 + 1) | MACHINE_BIT(MACHINE_R8 + 2))

static void add_due(const struct tracer *tracer, struct traced_thread *thread, int64_t late)
{
	if (!thread->due.ticks)
		thread->due.since_ns = tracer->tick_ns;
	thread->due.ticks += 1 + late;
	thread->due.late += late;
}

static void end_wait(struct tracer *tracer, struct traced_thread *thread)
{
	charge_wait(tracer, thread);
	thread->waiting = false;
}

static bool is_backlogged(const struct tracer *tracer)
{
	return tracer->channel.queue.len > MAX_BACKLOG;
}

static void look_at_running(struct tracer *tracer, struct traced_thread *thread, int64_t late)
{
	add_due(tracer, thread, late);
	if (thread->repair.phase != REPAIR_IDLE) {
		/* Its stack is known, and it stops by itself when the call ends. */
		if (tracer->tick_ns - thread->due.since_ns >= BATCH_NS)
			charge_due(tracer, thread, tracer->tick_ns);
	} else if (thread->foreign || tracer->tick_ns < thread->walk.rest_until_ns ||
	           is_backlogged(tracer)) {
		thread->due.late++;
	} else if (thread->schedule.slices != thread->stop.slices) {
		/* One that still waits for a CPU since its last stop would never get any work done. */
		traced_interrupt(thread);
		tracer->shares_cpu |= thread->cpu == (uint64_t)sched_getcpu();
		tracer->stops_asked++;
	}
}

/* Whether the thread went straight back to sleep after its last stop. */
static bool is_where_it_stopped(const struct traced_thread *thread,
                                const struct user_regs_struct *regs)
{
	return thread->schedule.slices - thread->stop.slices <= 1 && thread->walk.addresses.len &&
	       regs->rsp == thread->stop.sp && regs->rip == thread->stop.pc;
}

/* A repair cannot tell how much is left of a timeout that began before the recording. */
static bool may_wake(struct traced_thread *thread, const struct user_regs_struct *regs)
{
	struct call_timeout timeout;
	return !thread->asleep.before_attach || !call_timeout(&thread->tracee, regs, &timeout);
}

/* Finds a sleeping thread's stack. It is stopped only if a frame needs a register that /proc does
 * not show. False if the stack is not known yet. */
static bool find_wait(struct tracer *tracer, struct traced_thread *thread, char state)
{
	if (thread->repair.phase != REPAIR_IDLE)
		return true;
	struct user_regs_struct regs;
	if (thread->foreign || !tracee_peek_registers(&thread->tracee, &regs))
		return false;
	if (is_where_it_stopped(thread, &regs))
		return true;
	walk_stack(tracer, thread, &regs,
	           PEEKED_REGISTERS | (registers_in_call(&regs) ? ARGUMENT_REGISTERS : 0));
	struct schedule after;
	if (!tracee_schedule(&thread->tracee, &after) || after.slices != thread->schedule.slices) {
		thread->walk.addresses.len = 0;
		return false;
	}
	if (thread->walk.whole || state != 'S' || !may_wake(thread, &regs))
		return true;
	add_due(tracer, thread, 0);
	thread->due.waiting = true;
	traced_interrupt(thread);
	return false;
}

static void look_at_sleeping(struct tracer *tracer, struct traced_thread *thread, char state,
                             int64_t late)
{
	if (thread->asleep.slices != thread->schedule.slices || !thread->asleep.since_ns) {
		thread->asleep.before_attach &= thread->asleep.slices == thread->schedule.slices;
		thread->asleep.slices = thread->schedule.slices;
		thread->asleep.since_ns = clock_ns(CLOCK_MONOTONIC);
	}
	thread->runnable = false;
	if (!tracer->options->wall)
		return;
	charge_due(tracer, thread, thread->looked_ns);
	thread->waiting = find_wait(tracer, thread, state);
	thread->runnable = !thread->waiting;
	/* It has run since the last look, so the ticks that were left out need not belong to the wait.
	 */
	thread->due.late += thread->waiting ? late : 0;
}

static void look(struct tracer *tracer, struct traced_thread *thread, int64_t late)
{
	struct schedule now;
	if (!tracee_schedule(&thread->tracee, &now))
		return;
	if (!thread->runnable && now.slices == thread->schedule.slices) {
		thread->looked_ns = tracer->tick_ns;
		if (tracer->tick_ns - thread->charged_ns >= BATCH_NS && !is_backlogged(tracer))
			charge_wait(tracer, thread);
		return;
	}
	end_wait(tracer, thread);
	thread->schedule = now;
	thread->runnable = true;
	thread->ran_ns = tracer->tick_ns;
	bool awaits_cpu = now.slices == thread->stop.slices && !thread->listening;
	char state = awaits_cpu ? 'R' : traced_read_state(tracer, thread);
	if (state == 'R') {
		look_at_running(tracer, thread, late);
	} else if (state == 'Z') {
		charge_rest(tracer, thread, false);
		thread->exited = true;
	} else if (state != 't' || thread->listening) {
		look_at_sleeping(tracer, thread, state, late);
	}
	thread->looked_ns = tracer->tick_ns;
}

/* The stop takes long if the thread is in a long call, or waits for a CPU. It never comes from a
 * first thread that has exited. */
static void await_stop(struct tracer *tracer, struct traced_thread *thread, int64_t late)
{
	add_due(tracer, thread, late);
	if (thread->tracee.id.tid == thread->tracee.id.pid && traced_read_state(tracer, thread) == 'Z')
		thread->interrupted = false;
}

void sampler_tick(struct tracer *tracer, int64_t late)
{
	int64_t idle_pause_ns = (int64_t)(tracer->idle_threads / IDLE_LOOKS) * tracer->period_ns;
	tracer->idle_threads = tracer->stops_asked = 0;
	tracer->shares_cpu = false;
	vec_each (each, &tracer->threads) {
		struct traced_thread *thread = *each;
		bool idle = !thread->runnable && tracer->tick_ns - thread->ran_ns > IDLE_AFTER_NS;
		tracer->idle_threads += idle;
		if (thread->exited || (idle && tracer->tick_ns - thread->looked_ns <= idle_pause_ns))
			continue;
		if (thread->interrupted)
			await_stop(tracer, thread, late);
		else
			look(tracer, thread, late);
	}
}

/* A thread that was off the CPU when it was asked to stop had either been preempted or just been
 * woken. In the second case it has used no time in the call where it now is. */
static bool was_only_woken(struct traced_thread *thread)
{
	uint64_t before = thread->stop.preemptions;
	thread->stop.preemptions = proc_status_number(tracee_text(&thread->tracee, TRACEE_STATUS),
	                                              "\nnonvoluntary_ctxt_switches:", 10);
	return thread->stop.preemptions == before && thread->due.ticks == 1;
}

/* Reading a CPU clock makes the kernel notice that a time slice is over. So on a busy machine,
 * threads lose their CPU there far more often than the time in the call would explain. */
static bool was_preempted_by_clock(struct traced_thread *thread,
                                   const struct user_regs_struct *regs)
{
	bool was_prompt =
	    !thread->due.late && clock_ns(CLOCK_MONOTONIC) - thread->due.since_ns < PROMPT_STOP_NS;
	return !was_prompt && call_reads_clock(regs) && thread->stop.passed_over++ < MAX_PASSED_OVER;
}

/* Whether a stop tells where the thread spends its CPU time. If not, later samples get that time.
 */
static bool is_fair_sample(const struct tracer *tracer, struct traced_thread *thread,
                           bool was_off_cpu, const struct user_regs_struct *regs)
{
	if (was_off_cpu && registers_in_call(regs) &&
	    (was_only_woken(thread) || was_preempted_by_clock(thread, regs)))
		return false;
	thread->stop.passed_over = 0;
	return charge_is_earned(tracer, thread);
}

void sampler_stopped(struct tracer *tracer, struct traced_thread *thread,
                     const struct user_regs_struct *regs, bool keep_stack)
{
	int64_t slices_when_asked = thread->schedule.slices;
	tracee_schedule(&thread->tracee, &thread->schedule);
	thread->stop.slices = thread->schedule.slices;
	thread->runnable = true;
	if (tracer->leaving || thread->foreign)
		return;
	end_wait(tracer, thread);
	if (!tracer->options->wall && thread->due.ticks &&
	    !is_fair_sample(tracer, thread, thread->schedule.slices != slices_when_asked, regs))
		thread->due = (struct due){0};
	thread->stop.pc = 0;
	if (!thread->due.ticks && !keep_stack)
		return;
	thread->stop.sp = regs->rsp;
	thread->stop.pc = regs->rip;
	if (thread->due.ticks)
		timing_add(&thread->due.bias, clock_ns(CLOCK_MONOTONIC) - thread->due.since_ns);
	walk_stack(tracer, thread, regs, MACHINE_ALL_REGISTERS);
	charge_due(tracer, thread, tracer->tick_ns);
}
