/* Walks the stack of a thread that is stopped or asleep. Its memory is read as the unwinder asks
 * for it, so a stack may have any depth and lie anywhere. */
#include "record/timer/tracer.h"

/* A thread is left alone for this many times as long as its walk took, and likewise for reading the
 * mappings, so that deep stacks and large programs are not slowed more than others. */
enum { WALK_REST = 20, MAPS_REST = 50 };

/* Most stacks are small, so each read takes twice as much as the one before. */
enum { LOOK_BACK = 128, FIRST_READ = 4 << 10, LARGEST_READ = 64 << 10 };

struct reader {
	struct tracee *tracee;
	size_t size;
};

static bool fetch_memory(void *context, uint64_t address, struct unwind_memory *memory)
{
	static char bytes[LARGEST_READ];
	struct reader *reader = context;
	/* A frame's saved registers lie just below its return address, and are read in any order. */
	uint64_t start = address - MIN(address % PAGE_SIZE, LOOK_BACK);
	*memory = (struct unwind_memory){
	    start, {bytes, tracee_read(reader->tracee, start, bytes, reader->size)}};
	reader->size = MIN(2 * reader->size, LARGEST_READ);
	return memory->bytes.size >= address - start + MACHINE_WORD;
}

static void read_maps(struct tracer *tracer, struct traced_thread *thread, struct maps_state *maps)
{
	int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	tracer_check(tracer, tracee_read_maps(&thread->tracee, &tracer->maps_text));
	maps->rest_until_ns =
	    tracer->tick_ns + MAPS_REST * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	maps->current = true;
	tracer_tell(tracer, (struct message){MESSAGE_MAPS, .id = thread->tracee.id},
	            buffer_span(&tracer->maps_text));
}

static void unwind(struct tracer *tracer, struct traced_thread *thread,
                   const struct registers *registers)
{
	struct reader reader = {&thread->tracee, FIRST_READ};
	struct unwind_input input = {
	    .registers = *registers, .fetch_memory = fetch_memory, .context = &reader};
	struct last_walk *walk = &thread->walk;
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	walk->addresses.len = 0;
	tracer_check(tracer, tracker_unwind(tracer->tracker, thread->tracee.id.pid, &input,
	                                    &walk->addresses, &walk->whole));
	int64_t end_ns = clock_ns(CLOCK_MONOTONIC), cost_ns = end_ns - start_ns;
	timing_add(&walk->unreported, cost_ns);
	/* One slow walk only means that a library's rules were loaded, or the tracer was preempted. */
	int64_t rest_ns = WALK_REST * MIN(cost_ns, walk->cost_ns);
	walk->rest_until_ns = rest_ns > tracer->period_ns / 2 ? end_ns + rest_ns : 0;
	walk->cost_ns = cost_ns;
}

void walk_stack(struct tracer *tracer, struct traced_thread *thread,
                const struct user_regs_struct *regs, uint32_t known)
{
	const struct registers registers = {
	    {regs->rax, regs->rdx, regs->rcx, regs->rbx, regs->rsi, regs->rdi, regs->rbp, regs->rsp,
	     regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
	     regs->rip},
	    known,
	};
	struct maps_state *maps = traced_maps(tracer, thread);
	if (!tracker_is_mapped(tracer->tracker, thread->tracee.id.pid, regs->rip) ||
	    (!maps->current && tracer->tick_ns >= maps->rest_until_ns))
		read_maps(tracer, thread, maps);
	unwind(tracer, thread, &registers);
	if (thread->walk.whole || maps->current || maps->futile)
		return;
	read_maps(tracer, thread, maps);
	unwind(tracer, thread, &registers);
	maps->futile = !thread->walk.whole;
}
