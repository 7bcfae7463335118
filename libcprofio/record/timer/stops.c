/* The ptrace protocol: attaching, following new threads and programs, and passing on signals and
 * job control. */
#include "base/proc.h"
#include "record/timer/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define TRACE_OPTIONS                                                                      \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACESYSGOOD)
#define CALL_STOP (SIGTRAP | 0x80)

/* ---- Threads that come and go ---- */

/* One that ran before the recording: its earlier time is not charged. */
static struct cprof_error *adopt_old(struct tracer *tracer, struct thread_id id)
{
	struct traced_thread *thread = traced_add(tracer, id);
	TRY_ALLOC(thread);
	bool has_clock = tracee_schedule(&thread->tracee, &thread->schedule);
	if (traced_read_state(tracer, thread) && !has_clock)
		return error_new(CPROF_ERR_OS, "this kernel has no /proc/PID/schedstat");
	thread->asleep.slices = thread->schedule.slices;
	thread->asleep.before_attach = true;
	if (!tracer->options->wall)
		thread->counted_ns = thread->charged_ns = thread->schedule.cpu_ns;
	return NULL;
}

/* Those that are made from now on are traced from birth, so the list is read until it has no more
 * that can be seized. */
struct cprof_error *stops_attach(struct tracer *tracer, pid_t pid)
{
	AUTO_VEC u32_vec tids = {0};
	int refusal = ESRCH;
	size_t before;
	do {
		before = tracer->threads.len;
		TRY(proc_list_threads(pid, &tids));
		vec_each (tid, &tids) {
			if (!ptrace(PTRACE_SEIZE, *tid, NULL, TRACE_OPTIONS))
				TRY(adopt_old(tracer, (struct thread_id){pid, (pid_t)*tid}));
			else
				refusal = errno;
		}
	} while (tracer->threads.len > before);
	if (before)
		return NULL;
	return error_new(CPROF_ERR_OS,
	                 "ptrace: %s; it needs a process of your own that no debugger holds, "
	                 "sysctl kernel.yama.ptrace_scope=%d, and in a container --cap-add SYS_PTRACE",
	                 strerror(refusal), tracer->options->command != NULL);
}

/* A new task is met at its own first stop, which may come before its parent's. */
static struct traced_thread *adopt_new(struct tracer *tracer, pid_t tid)
{
	struct tracee unknown;
	tracee_init(&unknown, (struct thread_id){tid, tid});
	struct span status = tracee_text(&unknown, TRACEE_STATUS);
	tracee_deinit(&unknown);
	struct thread_id id = {(pid_t)proc_status_number(status, "\nTgid:", 10), tid};
	pid_t parent = id.pid == tid ? (pid_t)proc_status_number(status, "\nPPid:", 10) : id.pid;
	struct traced_thread *thread = id.pid ? traced_add(tracer, id) : NULL;
	if (!thread)
		return NULL;
	if (traced_find(tracer, parent))
		tracer_tell(tracer, (struct message){MESSAGE_FORK, .id = id, .parent = {parent, parent}},
		            SPAN(""));
	traced_read_state(tracer, thread);
	return thread;
}

static void forget(struct tracer *tracer, struct traced_thread *thread)
{
	/* One that was asked to stop and never did has been in the kernel since. */
	if (tracer->started) {
		traced_read_state(tracer, thread);
		charge_rest(tracer, thread, thread->interrupted && thread->due.ticks > 1);
	}
	tracer_tell(tracer, (struct message){MESSAGE_EXIT, .id = thread->tracee.id}, SPAN(""));
	traced_remove(tracer, thread);
}

/* Whichever thread executed the program now has the id of the first, and the first is gone without
 * notice. Nothing that was known about the thread holds any longer, but for its clock. */
static struct traced_thread *follow_exec(struct tracer *tracer, pid_t pid)
{
	/* The kernel refuses requests for the new id until the event has been consumed. */
	waitid(P_PID, pid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
	unsigned long former = pid;
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
	struct traced_thread *caller = traced_find(tracer, (pid_t)former),
	                     *first = traced_find(tracer, pid);
	int64_t charged_ns = caller ? caller->charged_ns : 0;
	if (first && first != caller) {
		charge_wait(tracer, first);
		traced_remove(tracer, first);
	}
	if (caller)
		traced_remove(tracer, caller);

	struct traced_thread *thread = traced_add(tracer, (struct thread_id){pid, pid});
	if (!thread)
		return NULL;
	thread->charged_ns = caller ? charged_ns : thread->charged_ns;
	traced_read_state(tracer, thread);
	tracer_tell(tracer, (struct message){MESSAGE_EXEC, .id = thread->tracee.id},
	            span_of(thread->name));
	tracer->started = true;
	charge_rest(tracer, thread, true);
	return thread;
}

/* ---- Stops ---- */

static void resume(struct tracer *tracer, struct traced_thread *thread, long signal)
{
	pid_t tid = thread->tracee.id.tid;
	if (tracer->leaving && !thread->interrupted && !repair_needs_tracer(&thread->repair)) {
		ptrace(PTRACE_DETACH, tid, NULL, signal);
		traced_remove(tracer, thread);
	} else if (thread->listening) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	} else {
		ptrace(thread->repair.phase == REPAIR_IDLE ? PTRACE_CONT : PTRACE_SYSCALL, tid, NULL,
		       signal);
	}
}

static bool is_caught(struct traced_thread *thread, int signal)
{
	struct span status = tracee_text(&thread->tracee, TRACEE_STATUS);
	return proc_status_number(status, "\nSigCgt:", 16) >> (signal - 1) & 1;
}

/* A time by which the call had been made. A thread that has had one turn on a CPU since it was seen
 * asleep has used it to get to this stop. */
static int64_t call_made_by(const struct traced_thread *thread)
{
	return thread->asleep.since_ns && thread->schedule.slices == thread->asleep.slices + 1
	           ? thread->asleep.since_ns
	           : clock_ns(CLOCK_MONOTONIC);
}

static void stop_in_call(struct tracer *tracer, struct traced_thread *thread,
                         const struct user_regs_struct *regs)
{
	if (repair_step(&thread->repair, &thread->tracee, regs))
		traced_interrupt(thread);
	if (thread->repair.phase == REPAIR_IDLE)
		sampler_stopped(tracer, thread, regs, false);
	else if (thread->repair.deadline_ns)
		tracer->deadline_ns = MIN(tracer->deadline_ns, thread->repair.deadline_ns);
}

/* Job control and signals with a handler cut calls short without a tracer too. A signal that is
 * ignored does so only because the thread is traced. */
static void stop_outside_call(struct tracer *tracer, struct traced_thread *thread,
                              struct user_regs_struct *regs, int signal)
{
	repair_cancel(&thread->repair, &thread->tracee, regs);
	bool cut_short = repair_is_needed(&thread->tracee, regs);
	bool natural = cut_short && (thread->listening || (signal && is_caught(thread, signal)));
	sampler_stopped(tracer, thread, regs, cut_short && !natural);
	if (natural)
		repair_forgo(&thread->repair, &thread->tracee);
	else if (cut_short)
		repair_begin(&thread->repair, &thread->tracee, regs, call_made_by(thread));
}

/* `code` is a signal, with a PTRACE_EVENT above its low byte unless the signal is being delivered.
 */
static void handle_stop(struct tracer *tracer, pid_t tid, int code)
{
	int event = code >> 8;
	long signal = event || code == CALL_STOP ? 0 : code;
	struct traced_thread *thread =
	    event == PTRACE_EVENT_EXEC ? follow_exec(tracer, tid) : traced_find(tracer, tid);
	if (!thread && !(thread = adopt_new(tracer, tid))) {
		ptrace(PTRACE_DETACH, tid, NULL, signal);
		return;
	}
	thread->interrupted = false;
	thread->listening = event == PTRACE_EVENT_STOP && (code & 0xff) != SIGTRAP;
	struct user_regs_struct regs;
	if (!tracee_get_registers(&thread->tracee, &regs))
		return;
	thread->foreign |= !registers_are_64_bit(&regs);
	if (code == CALL_STOP)
		stop_in_call(tracer, thread, &regs);
	else
		stop_outside_call(tracer, thread, &regs, (int)signal);
	resume(tracer, thread, signal);
}

/* The event is not consumed. Resuming ends a stop's, and a zombie's clock can still be read. */
bool stops_handle_next(struct tracer *tracer)
{
	siginfo_t info = {0};
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) || !info.si_pid)
		return false;
	if (info.si_code == CLD_TRAPPED) {
		handle_stop(tracer, info.si_pid, info.si_status);
		return true;
	}
	struct traced_thread *thread = traced_find(tracer, info.si_pid);
	if (thread)
		forget(tracer, thread);
	waitpid(info.si_pid, NULL, __WALL);
	return true;
}

void stops_end_waits(struct tracer *tracer, int64_t now)
{
	if (now < tracer->deadline_ns)
		return;
	tracer->deadline_ns = INT64_MAX;
	vec_each (each, &tracer->threads) {
		const struct repair *repair = &(*each)->repair;
		if (repair->phase != REPAIR_IN_CALL || !repair->deadline_ns)
			continue;
		if (repair->deadline_ns > now)
			tracer->deadline_ns = MIN(tracer->deadline_ns, repair->deadline_ns);
		else if (!(*each)->interrupted)
			traced_interrupt(*each);
	}
}
