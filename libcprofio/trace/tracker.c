/* The tracker as a whole, and its samples. */
#include "base/clock.h"
#include "base/parallel.h"
#include "binary/demangle.h"
#include "trace/state.h"

struct cprof_error *tracker_create(struct cprof_profile *profile,
                                   const struct tracker_options *options, struct tracker **ret)
{
	AUTO_FREE struct tracker *tracker = malloc(sizeof(*tracker));
	TRY_ALLOC(tracker);
	*tracker = (struct tracker){.profile = profile, .options = *options};
	tracker->symbolizer.modules = module_set_create(options->debug_dirs);
	TRY_ALLOC(tracker->symbolizer.modules);
	*ret = TAKE(tracker);
	return NULL;
}

void tracker_destroy(struct tracker *tracker)
{
	if (!tracker)
		return;
	threads_release(tracker);
	vec_free(&tracker->kernel.space.regions);
	kernel_names_deinit(&tracker->kernel_names);
	vec_each (locations, &tracker->locations)
		map_deinit(locations);
	vec_free(&tracker->locations);
	map_deinit(&tracker->unreadable);
	vec_free(&tracker->addresses);
	struct module_set *modules = tracker->symbolizer.modules;
	symbolizer_deinit(&tracker->symbolizer);
	module_set_destroy(modules);
	free(tracker);
}

static uint32_t labels_of(struct tracker *tracker, struct thread *thread, const struct label *extra)
{
	struct cprof_profile *profile = tracker->profile;
	uint32_t comm = tracker->options.comm_of_thread ? thread->name : thread->process->comm;
	if (likely(thread->labels && thread->labels_comm == comm &&
	           !memcmp(&thread->labels_extra, extra, sizeof(*extra))))
		return thread->labels;

	struct task task = {profile_string(profile, comm), profile_string(profile, thread->name),
	                    thread->process->pid, thread->tid};
	struct label labels[TASK_LABELS + 1];
	size_t count = profile_task_labels(profile, task, labels);
	if (extra->key)
		labels[count++] = *extra;
	thread->labels_comm = comm;
	thread->labels_extra = *extra;
	return thread->labels = profile_add_labels(profile, labels, count);
}

static uint32_t named_frame(struct tracker *tracker, const char *name)
{
	struct cprof_profile *profile = tracker->profile;
	struct location head = {.offset = NO_ADDRESS};
	/* A module lets filters and annotations tell it for the kernel's. */
	if (!strcmp(name, FRAME_KERNEL))
		head.mapping = code_pseudo_mapping(tracker, KERNEL_IMAGE);
	return code_named_location(profile, head, span_of(name));
}

static struct process_health *health_of(struct tracker *tracker, const struct thread *thread)
{
	return &tracker->profile->processes.items[thread->process->health];
}

static struct cprof_error *add(struct tracker *tracker, struct thread *thread,
                               const struct trace_sample *sample, struct stack stack)
{
	struct sample entry = {.time = sample->time};
	entry.stack = profile_add_stack(tracker->profile, stack.locations, stack.depth);
	entry.labels = labels_of(tracker, thread, &sample->extra);
	return profile_add_sample(tracker->profile, entry, sample->values);
}

static struct cprof_error *add_chain(struct tracker *tracker, struct thread *thread,
                                     const struct trace_sample *sample, const uint64_t *addresses,
                                     size_t depth, bool whole)
{
	u32_vec *stack = &thread->stack;
	TRY_ALLOC(vec_reserve(stack, sample->kernel_depth + depth + 2));
	stack->len = 0;
	if (sample->in_kernel && !sample->kernel_depth)
		stack->items[stack->len++] = named_frame(tracker, FRAME_KERNEL);
	for (size_t i = 0; i < sample->kernel_depth; i++)
		stack->items[stack->len++] =
		    code_location(tracker, &tracker->kernel, sample->kernel_addresses[i]);
	for (size_t i = 0; i < depth; i++)
		stack->items[stack->len++] = code_location(tracker, thread->process, addresses[i]);
	if (!whole)
		stack->items[stack->len++] = named_frame(tracker, FRAME_TRUNCATED);
	health_of(tracker, thread)->samples++;
	health_of(tracker, thread)->truncated += !whole;
	if (!thread->first_stack.len)
		vec_each (location, stack)
			TRY_ALLOC(vec_push(&thread->first_stack, *location));
	return add(tracker, thread, sample, (struct stack){stack->items, stack->len});
}

struct cprof_error *tracker_add_chain(struct tracker *tracker, const struct trace_sample *sample,
                                      const uint64_t *addresses, size_t depth, bool whole)
{
	struct thread *thread = thread_get(tracker, sample->id);
	TRY_ALLOC(thread);
	return add_chain(tracker, thread, sample, addresses, depth, whole);
}

struct walk {
	struct tracker *tracker;
	struct process *process;
	const struct unwind_input *given;
};

static bool find_mapping(void *context, uint64_t address, struct unwind_mapping *ret)
{
	struct walk *walk = context;
	struct region *region = space_find(&walk->process->space, address);
	if (!region)
		return false;
	const struct mapping *mapping = &region->mapping;
	*ret = (struct unwind_mapping){region->start, region->limit,
	                               mapping->file_offset + (region->start - mapping->start),
	                               code_module(walk->tracker, walk->process, region)};
	return true;
}

static bool fetch_memory(void *context, uint64_t address, struct unwind_memory *memory)
{
	const struct unwind_input *given = ((struct walk *)context)->given;
	return given->fetch_memory(given->context, address, memory);
}

struct cprof_error *tracker_unwind(struct tracker *tracker, pid_t pid,
                                   const struct unwind_input *input, u64_vec *addresses,
                                   bool *whole)
{
	struct walk walk = {tracker, process_get(tracker, pid), input};
	TRY_ALLOC(walk.process);
	struct unwind_input own = *input;
	own.frame_pointers = tracker->options.frame_pointers;
	own.find_mapping = find_mapping;
	own.fetch_memory = input->fetch_memory ? fetch_memory : NULL;
	own.context = &walk;
	return unwind_stack(&own, addresses, whole);
}

struct cprof_error *tracker_add_unwound(struct tracker *tracker, const struct trace_sample *sample,
                                        const struct unwind_input *input)
{
	struct thread *thread = thread_get(tracker, sample->id);
	TRY_ALLOC(thread);
	/* During an exec, the registers are still those of the program that has gone. */
	if (sample->in_kernel &&
	    !space_find(&thread->process->space, input->registers.values[MACHINE_PC]))
		return add_chain(tracker, thread, sample, NULL, 0, true);

	bool whole, timed = tracker->options.live;
	int64_t start = timed ? clock_ns(CLOCK_MONOTONIC) : 0;
	tracker->addresses.len = 0;
	TRY(tracker_unwind(tracker, sample->id.pid, input, &tracker->addresses, &whole));
	if (timed)
		timing_add(&health_of(tracker, thread)->duration, clock_ns(CLOCK_MONOTONIC) - start);
	return add_chain(tracker, thread, sample, tracker->addresses.items, tracker->addresses.len,
	                 whole);
}

struct cprof_error *tracker_charge(struct tracker *tracker, const struct trace_sample *sample,
                                   const char *frame)
{
	struct thread *thread = thread_get(tracker, sample->id);
	TRY_ALLOC(thread);
	uint32_t location = named_frame(tracker, frame);
	return add(tracker, thread, sample, (struct stack){&location, 1});
}

struct cprof_error *tracker_charge_again(struct tracker *tracker, const struct trace_sample *sample,
                                         enum kept_stack which)
{
	struct thread *thread = thread_get(tracker, sample->id);
	TRY_ALLOC(thread);
	const u32_vec *stack = which == FIRST_STACK ? &thread->first_stack : &thread->stack;
	return stack->len ? add(tracker, thread, sample, (struct stack){stack->items, stack->len})
	                  : tracker_charge(tracker, sample, FRAME_UNSAMPLED);
}

static struct cprof_error *look_up(void *context, size_t item, UNUSED unsigned worker)
{
	struct tracker *tracker = context;
	return item ? kernel_names_look_up(&tracker->kernel_names, "/proc/kallsyms")
	            : symbolizer_run(&tracker->symbolizer, tracker->profile);
}

struct cprof_error *tracker_symbolize(struct tracker *tracker, unsigned jobs, bool end_lines)
{
	vec_each (entry, &tracker->threads.entries) {
		const struct thread *thread = thread_of(entry);
		if (thread->tid == thread->process->pid && thread->process->jit)
			jit_catch_up(tracker, thread->process->jit);
	}
	TRY(profile_error(tracker->profile));
	tracker->symbolizer.jobs = jobs;
	tracker->symbolizer.end_lines = end_lines;
	TRY(parallel_for(jobs, tracker->kernel_names.addresses.len ? 2 : 1, look_up, tracker));
	kernel_names_apply(&tracker->kernel_names, tracker->profile);
	return demangle_profile(tracker->profile, DEMANGLE_DEFAULT);
}

void tracker_warn_unreadable(struct tracker *tracker)
{
	size_t count = tracker->unreadable.entries.len;
	if (!count)
		return;
	struct cprof_profile *profile = tracker->profile;
	const struct mapping *first = profile_mapping(profile, tracker->unreadable.entries.items->key);
	profile_warn(profile, "%s: %s", profile_text(profile, first->file),
	             profile_text(profile, first->note));
	if (count > 1)
		profile_warn(profile, "%zu more %s no symbols; `cprof-report --info` says why", count - 1,
		             count == 2 ? "binary has" : "binaries have");
}
