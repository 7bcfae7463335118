/* What the repair has to know about the system calls of x86-64. A call is given as the registers of
 * the thread that makes it. */
#pragma once

#include "record/timer/tracee.h"

/* If the call should transfer more than the positive count in its rax, makes *ret a call that
 * transfers the next piece, and returns the size of that. Otherwise returns 0. */
uint64_t call_next_piece(struct tracee *tracee, const struct user_regs_struct *call,
                         struct user_regs_struct *ret);

/* Whether it is one that can tell a thread its CPU time. */
bool call_reads_clock(const struct user_regs_struct *call);

struct call_timeout {
	int64_t ns;
	int64_t result; /* what the call returns when the time is up */
};

/* The timeout of a call that a stop makes fail with EINTR. False if it has none. */
bool call_timeout(struct tracee *tracee, const struct user_regs_struct *call,
                  struct call_timeout *ret);
