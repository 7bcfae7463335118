/* Hides a ptrace stop from the system call that it broke into. The kernel restarts most calls by
 * itself, but some fail with EINTR and others return after a part of their work. Those are made
 * again, or made to do the rest, and are followed to their end, where the thread gets back its
 * registers and the result that it would have had.
 *
 * The thread must be in a ptrace stop for all of these, and `regs` must be its registers. */
#pragma once

#include "record/timer/tracee.h"

/* A zeroed one is idle. While it is not, resume the thread with PTRACE_SYSCALL. */
struct repair {
	enum { REPAIR_IDLE, REPAIR_ARMED, REPAIR_IN_CALL } phase;
	struct user_regs_struct original; /* with the result so far */
	uint64_t piece_size;              /* what the call under way is to transfer; 0 for a wait */
	/* A wait starts its timeout afresh, so the tracer must interrupt it at this time, if not 0. */
	int64_t deadline_ns;
	int64_t timeout_result;
};

/* Whether the thread is on its way out of a call that was cut short. */
bool repair_is_needed(struct tracee *tracee, const struct user_regs_struct *regs);

/* Starts a repair that is needed, at a stop for a signal or for PTRACE_INTERRUPT. The call is known
 * to have been made by `since_ns`. */
void repair_begin(struct repair *repair, struct tracee *tracee, const struct user_regs_struct *regs,
                  int64_t since_ns);

/* For a stop at a call's entry or exit. True if the work is unfinished: the thread must then be
 * interrupted before it is resumed, and the repair begun again at that stop. */
bool repair_step(struct repair *repair, struct tracee *tracee, const struct user_regs_struct *regs);

/* For every other stop: takes back a repair whose call has not started, in *regs too. */
void repair_cancel(struct repair *repair, struct tracee *tracee, struct user_regs_struct *regs);

/* Makes the call's result final, as when a signal would have cut it short without a tracer too. */
void repair_forgo(struct repair *repair, struct tracee *tracee);

/* Whether the tracer must stay until the call ends. A wait without a timeout ends well by itself.
 */
static inline bool repair_needs_tracer(const struct repair *repair)
{
	return repair->phase != REPAIR_IDLE && (repair->piece_size || repair->deadline_ns);
}
