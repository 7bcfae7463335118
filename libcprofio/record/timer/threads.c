/* The threads that the tracer follows, and what it tells the recorder about them. */
#include "base/proc.h"
#include "record/timer/tracer.h"

#include <sys/ptrace.h>

void tracer_check(struct tracer *tracer, struct cprof_error *err)
{
	tracer->failure = error_first(tracer->failure, err);
}

void tracer_tell(struct tracer *tracer, struct message message, struct span payload)
{
	if (tracer->leaving)
		return;
	channel_put(&tracer->channel, message, payload);
	tracer_check(tracer, buffer_error(&tracer->channel.queue));
	tracer_check(tracer, message_track(&message, payload, tracer->tracker));
}

struct traced_thread *traced_find(const struct tracer *tracer, pid_t tid)
{
	const uint64_t *position = map_get(&tracer->positions, tid);
	return position && *position ? tracer->threads.items[*position - 1] : NULL;
}

struct traced_thread *traced_add(struct tracer *tracer, struct thread_id id)
{
	AUTO_FREE struct traced_thread *thread = calloc(1, sizeof(*thread));
	uint64_t *position = map_put(&tracer->positions, id.tid);
	if (!thread || !position || !vec_push(&tracer->threads, thread)) {
		tracer_check(tracer, &error_no_memory);
		return NULL;
	}
	*position = tracer->threads.len;
	tracee_init(&thread->tracee, id);
	const struct traced_thread *first = traced_find(tracer, id.pid);
	thread->foreign = !tracee_open_memory(&thread->tracee, first ? &first->tracee : NULL);
	thread->runnable = true;
	thread->looked_ns = thread->ran_ns = clock_ns(CLOCK_MONOTONIC);
	thread->charged_ns = tracer->options->wall ? thread->looked_ns : 0;
	return TAKE(thread);
}

void traced_remove(struct tracer *tracer, struct traced_thread *thread)
{
	uint64_t *position = map_get(&tracer->positions, thread->tracee.id.tid);
	struct traced_thread *last = tracer->threads.items[--tracer->threads.len];
	tracer->threads.items[*position - 1] = last;
	*map_get(&tracer->positions, last->tracee.id.tid) = *position;
	map_remove(&tracer->positions, thread->tracee.id.tid);
	tracee_deinit(&thread->tracee);
	vec_free(&thread->walk.addresses);
	free(thread);
}

struct maps_state *traced_maps(const struct tracer *tracer, struct traced_thread *thread)
{
	struct traced_thread *first = traced_find(tracer, thread->tracee.id.pid);
	return first ? &first->maps : &thread->maps;
}

char traced_read_state(struct tracer *tracer, struct traced_thread *thread)
{
	struct proc_stat stat;
	if (!proc_parse_stat(tracee_text(&thread->tracee, TRACEE_STAT), &stat))
		return 0;
	if (stat.faults != thread->faults)
		traced_maps(tracer, thread)->current = false;
	thread->faults = stat.faults;
	thread->cpu = stat.cpu;

	struct span name = span_head(stat.name, sizeof(thread->name) - 1);
	if (!span_is(name, thread->name)) {
		*(char *)mempcpy(thread->name, name.data, name.size) = '\0';
		tracer_tell(tracer, (struct message){MESSAGE_RENAME, .id = thread->tracee.id}, name);
	}
	return stat.state;
}

void traced_interrupt(struct traced_thread *thread)
{
	thread->interrupted = !ptrace(PTRACE_INTERRUPT, thread->tracee.id.tid, NULL, NULL);
}
