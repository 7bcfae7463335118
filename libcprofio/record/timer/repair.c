#include "record/timer/repair.h"

#include "base/clock.h"
#include "record/timer/calls.h"

#include <errno.h>
#include <sys/syscall.h>

/* The kernel's own results for a call that is to be made again. A tracer sees them, a program
 * never. With ERESTARTNOHAND the call fails with EINTR if a signal handler runs first. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

static int64_t result_of(const struct user_regs_struct *regs)
{
	return (int64_t)regs->rax;
}

static bool was_interrupted(int64_t result)
{
	return result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTARTNOHAND);
}

bool repair_is_needed(struct tracee *tracee, const struct user_regs_struct *regs)
{
	if (!registers_in_call(regs) || !registers_are_64_bit(regs))
		return false;
	/* Even an interrupted close has released its descriptor. */
	if (result_of(regs) == -EINTR)
		return regs->orig_rax != SYS_close;
	struct user_regs_struct piece;
	return result_of(regs) > 0 && call_next_piece(tracee, regs, &piece);
}

void repair_begin(struct repair *repair, struct tracee *tracee, const struct user_regs_struct *regs,
                  int64_t since_ns)
{
	struct user_regs_struct call = *regs;
	struct call_timeout timeout;
	repair->original = *regs;
	repair->piece_size = result_of(regs) > 0 ? call_next_piece(tracee, regs, &call) : 0;
	if (!repair->piece_size && !repair->deadline_ns && call_timeout(tracee, regs, &timeout)) {
		repair->deadline_ns = since_ns + timeout.ns;
		repair->timeout_result = timeout.result;
	}
	/* Even past the deadline the call is made once more, for what has arrived since the stop. */
	call.rax = -ERESTARTNOHAND;
	tracee_set_registers(tracee, &call);
	repair->phase = REPAIR_ARMED;
}

/* These two put the result of the call that was made into the original, and tell if it is final. */

static bool end_wait(struct repair *repair, int64_t result)
{
	if (result == -EINTR && repair->deadline_ns && clock_ns(CLOCK_MONOTONIC) >= repair->deadline_ns)
		result = repair->timeout_result;
	repair->original.rax = result;
	return !was_interrupted(result);
}

static bool end_piece(struct repair *repair, int64_t result)
{
	repair->original.rax += MAX(result, 0);
	return result <= 0 && !was_interrupted(result);
}

bool repair_step(struct repair *repair, struct tracee *tracee, const struct user_regs_struct *regs)
{
	if (repair->phase == REPAIR_ARMED) {
		repair->phase = REPAIR_IN_CALL;
		return false;
	}
	int64_t result = result_of(regs);
	bool final = repair->piece_size ? end_piece(repair, result) : end_wait(repair, result);
	repair->phase = REPAIR_IDLE;
	tracee_set_registers(tracee, &repair->original);
	/* A wait that has returned a count may be a transfer that was cut short after all. */
	if (final && (repair->piece_size || result <= 0))
		repair_forgo(repair, tracee);
	if (result != -EINTR)
		repair->deadline_ns = 0;
	/* Where a signal has cut a piece short, its own stop follows. */
	return (!final && result == -EINTR) ||
	       (repair->piece_size &&
	        (was_interrupted(result) || result == (int64_t)repair->piece_size) &&
	        repair_is_needed(tracee, &repair->original));
}

void repair_cancel(struct repair *repair, struct tracee *tracee, struct user_regs_struct *regs)
{
	if (repair->phase != REPAIR_ARMED)
		return;
	repair->phase = REPAIR_IDLE;
	*regs = repair->original;
	tracee_set_registers(tracee, regs);
}

void repair_forgo(struct repair *repair, struct tracee *tracee)
{
	struct user_regs_struct regs;
	if (tracee_get_registers(tracee, &regs)) {
		regs.orig_rax = NO_CALL;
		tracee_set_registers(tracee, &regs);
	}
	repair->deadline_ns = 0;
}
