#include "record/slices.h"

#include "base/util.h"

#include <sched.h>
#include <sys/syscall.h>

void ask_for_short_slices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = {0};
	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime = NS_PER_SECOND / 2000;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}
