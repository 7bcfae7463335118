/* Gives samples their weight: the thread's CPU time since its last one or, with --wall, all the
 * time since. So nothing is lost when samples are rare or late. */
#include "record/timer/tracer.h"

/* CPU time beyond what the ticks stand for is spread over about this many samples. A stop waits for
 * the end of a system call, which would otherwise get time that belongs to the next tick. */
enum { SPREAD = 4 };

static int64_t periods_in(const struct tracer *tracer, int64_t ns)
{
	return (ns + tracer->period_ns / 2) / tracer->period_ns;
}

static void send_sample(struct tracer *tracer, struct traced_thread *thread,
                        struct timed_sample sample)
{
	struct last_walk *walk = &thread->walk;
	if (sample.weight_ns <= 0 || !walk->addresses.len)
		return;
	sample.whole = walk->whole;
	sample.duration = walk->unreported;
	walk->unreported = (struct timing){0};
	thread->charged_ns += sample.weight_ns;
	thread->counted_ns += (sample.count + sample.missed) * tracer->period_ns;
	tracer_tell(tracer, (struct message){MESSAGE_SAMPLE, .id = thread->tracee.id, .sample = sample},
	            (struct span){(const char *)walk->addresses.items,
	                          walk->addresses.len * sizeof(*walk->addresses.items)});
}

static int64_t cpu_time_due(const struct tracer *tracer, const struct traced_thread *thread)
{
	int64_t used = thread->schedule.cpu_ns - thread->charged_ns;
	int64_t expected = thread->due.ticks * tracer->period_ns;
	return MIN(used, expected + (used - expected) / SPREAD);
}

static int64_t periods_uncounted(const struct tracer *tracer, const struct traced_thread *thread)
{
	return periods_in(tracer, thread->schedule.cpu_ns - thread->counted_ns);
}

bool charge_is_earned(const struct tracer *tracer, const struct traced_thread *thread)
{
	return !thread->walk.addresses.len || periods_uncounted(tracer, thread) > 0;
}

void charge_due(struct tracer *tracer, struct traced_thread *thread, int64_t until_ns)
{
	const struct due *due = &thread->due;
	if (!due->ticks)
		return;
	struct timed_sample sample = {
	    .time_ns = until_ns,
	    .weight_ns =
	        tracer->options->wall ? until_ns - thread->charged_ns : cpu_time_due(tracer, thread),
	    .bias = due->bias,
	    .waiting = due->waiting,
	};
	int64_t periods = MAX(tracer->options->wall ? periods_in(tracer, sample.weight_ns)
	                                            : periods_uncounted(tracer, thread),
	                      1);
	sample.count = MAX(MIN(periods, due->ticks - due->late), 1);
	sample.missed = MIN(periods - sample.count, due->late);
	send_sample(tracer, thread, sample);
	thread->due = (struct due){0};
}

void charge_wait(struct tracer *tracer, struct traced_thread *thread)
{
	if (!thread->waiting)
		return;
	int64_t weight_ns = thread->looked_ns - thread->charged_ns;
	int64_t periods = MAX(periods_in(tracer, weight_ns), 1);
	int64_t missed = MIN(thread->due.late, periods - 1);
	thread->due.late = 0;
	send_sample(tracer, thread,
	            (struct timed_sample){
	                .time_ns = thread->charged_ns + weight_ns / 2,
	                .count = periods - missed,
	                .missed = missed,
	                .weight_ns = weight_ns,
	                .waiting = true,
	            });
}

void charge_rest(struct tracer *tracer, struct traced_thread *thread, bool in_kernel)
{
	if (thread->exited)
		return;
	int64_t now = thread->looked_ns = clock_ns(CLOCK_MONOTONIC);
	charge_wait(tracer, thread);
	tracee_schedule(&thread->tracee, &thread->schedule);
	struct timed_sample rest = {
	    .time_ns = now,
	    .weight_ns = (tracer->options->wall ? now : thread->schedule.cpu_ns) - thread->charged_ns,
	    .waiting = thread->due.waiting,
	    .in_kernel = in_kernel,
	};
	rest.missed = MIN(periods_in(tracer, rest.weight_ns), thread->due.late);
	thread->due = (struct due){0};
	if (rest.weight_ns <= 0)
		return;
	thread->counted_ns = thread->charged_ns += rest.weight_ns;
	tracer_tell(tracer, (struct message){MESSAGE_LEFTOVER, .id = thread->tracee.id, .sample = rest},
	            SPAN(""));
}
