/* The life of processes and threads. */
#include "base/unit.h"
#include "trace/state.h"

/* Samples may follow an exit, so a thread is kept for at least this many further exits. */
enum { SWEEP_EXITS = 64 };

static void process_destroy(struct tracker *tracker, struct process *process)
{
	if (process->jit) {
		jit_catch_up(tracker, process->jit);
		jit_destroy(process->jit);
	}
	vec_free(&process->space.regions);
	free(process);
}

static void thread_end(struct thread *thread)
{
	thread->process->running_threads -= !thread->exited;
	thread->exited = true;
}

static void thread_destroy(struct tracker *tracker, struct thread *thread)
{
	thread_end(thread);
	if (!--thread->process->threads)
		process_destroy(tracker, thread->process);
	vec_free(&thread->first_stack);
	vec_free(&thread->stack);
	free(thread);
}

/* Takes the place of any thread that had the same id. */
static struct thread *thread_create(struct tracker *tracker, struct process *process, pid_t tid,
                                    uint32_t name)
{
	struct thread *thread = malloc(sizeof(*thread));
	uint64_t *slot = thread ? map_put(&tracker->threads, (uint32_t)tid) : NULL;
	if (!slot) {
		free(thread);
		return NULL;
	}
	*thread = (struct thread){.tid = tid, .name = name, .process = process};
	process->threads++;
	process->running_threads++;
	if (*slot)
		thread_destroy(tracker, (struct thread *)(uintptr_t)*slot);
	*slot = (uintptr_t)thread;
	return thread;
}

/* Returns the first thread of a process without mappings. */
static struct thread *program_create(struct tracker *tracker, pid_t pid, uint32_t comm,
                                     size_t health)
{
	struct process *process = malloc(sizeof(*process));
	if (!process)
		return NULL;
	*process = (struct process){.pid = pid, .comm = comm, .health = health};
	tracker->profile->processes.items[health].comm = comm;
	struct thread *thread = thread_create(tracker, process, pid, comm);
	if (!thread)
		free(process);
	return thread;
}

static struct thread *process_create(struct tracker *tracker, pid_t pid, uint32_t comm)
{
	struct cprof_profile *profile = tracker->profile;
	if (!vec_push(&profile->processes, (struct process_health){.pid = pid}))
		return NULL;
	if (unit_parse(profile_string(profile, profile->period_type.unit)).family == UNIT_TIME)
		vec_last(&profile->processes).interval_ns = profile->period;
	return program_create(tracker, pid, comm, profile->processes.len - 1);
}

struct thread *thread_find(const struct tracker *tracker, struct thread_id id)
{
	const uint64_t *slot = map_get(&tracker->threads, (uint32_t)id.tid);
	struct thread *thread = slot ? (struct thread *)(uintptr_t)*slot : NULL;
	return thread && thread->process->pid == id.pid && !thread->process->replaced ? thread : NULL;
}

static struct thread *first_thread_get(struct tracker *tracker, pid_t pid)
{
	struct thread *thread = thread_find(tracker, (struct thread_id){pid, pid});
	return thread ? thread : process_create(tracker, pid, 0);
}

struct thread *thread_get(struct tracker *tracker, struct thread_id id)
{
	struct thread *thread = thread_find(tracker, id);
	if (likely(thread))
		return thread;
	thread = first_thread_get(tracker, id.pid);
	return !thread || id.tid == id.pid
	           ? thread
	           : thread_create(tracker, thread->process, id.tid, thread->name);
}

struct process *process_get(struct tracker *tracker, pid_t pid)
{
	struct thread *thread = first_thread_get(tracker, pid);
	return thread ? thread->process : NULL;
}

void threads_release(struct tracker *tracker)
{
	vec_each (entry, &tracker->threads.entries)
		thread_destroy(tracker, thread_of(entry));
	map_deinit(&tracker->threads);
}

static bool is_gone(const struct thread *thread)
{
	const struct process *process = thread->process;
	return process->replaced ||
	       (thread->exited && (thread->tid != process->pid || !process->running_threads));
}

/* Releases the threads that were already gone at the last sweep. */
static void sweep(struct tracker *tracker)
{
	for (size_t i = tracker->threads.entries.len; i-- > 0;) {
		const struct map_entry *entry = &tracker->threads.entries.items[i];
		struct thread *thread = thread_of(entry);
		if (thread->expiring && is_gone(thread)) {
			thread_destroy(tracker, thread);
			map_remove(&tracker->threads, entry->key);
		} else {
			thread->expiring = is_gone(thread);
		}
	}
	tracker->exits = 0;
}

struct cprof_error *tracker_fork(struct tracker *tracker, struct thread_id parent,
                                 struct thread_id child)
{
	const struct thread *from = thread_find(tracker, parent);
	if (child.pid == parent.pid || child.tid != child.pid) {
		struct process *process = process_get(tracker, child.pid);
		TRY_ALLOC(process);
		from = thread_find(tracker, parent);
		TRY_ALLOC(thread_create(tracker, process, child.tid, from ? from->name : process->comm));
		return NULL;
	}
	/* The copy comes first, since in a damaged recording the child may displace its parent. */
	struct space space = {0};
	TRY_ALLOC(!from || space_copy(&space, &from->process->space));
	struct thread *thread = process_create(tracker, child.pid, from ? from->name : 0);
	if (thread)
		thread->process->space = space;
	else
		vec_free(&space.regions);
	TRY_ALLOC(thread);
	return NULL;
}

struct cprof_error *tracker_exec(struct tracker *tracker, pid_t pid, struct span name)
{
	struct process *old = process_get(tracker, pid);
	TRY_ALLOC(old);
	old->replaced = true;
	TRY_ALLOC(
	    program_create(tracker, pid, profile_add_string(tracker->profile, name), old->health));
	return profile_error(tracker->profile);
}

struct cprof_error *tracker_rename(struct tracker *tracker, struct thread_id id, struct span name)
{
	struct thread *thread = thread_get(tracker, id);
	TRY_ALLOC(thread);
	thread->name = profile_add_string(tracker->profile, name);
	thread->labels = 0;
	if (id.tid == id.pid) {
		thread->process->comm = thread->name;
		tracker->profile->processes.items[thread->process->health].comm = thread->name;
	}
	return profile_error(tracker->profile);
}

void tracker_exit(struct tracker *tracker, struct thread_id id)
{
	struct thread *thread = thread_find(tracker, id);
	if (thread)
		thread_end(thread);
	if (++tracker->exits >= MAX(SWEEP_EXITS, tracker->threads.entries.len / 4))
		sweep(tracker);
}

struct process_health *tracker_health(struct tracker *tracker, pid_t pid)
{
	struct process *process = process_get(tracker, pid);
	return process ? &tracker->profile->processes.items[process->health] : NULL;
}
