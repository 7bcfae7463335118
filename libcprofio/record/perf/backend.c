/* The back end that samples with perf events. */
#include "model/value.h"
#include "record/perf/events.h"
#include "record/perf/ledger.h"
#include "trace/perf_feed.h"
#include "trace/perf_names.h"

/* Short, so that a binary is opened before a build deletes it, and so that the rings seldom fill
 * far enough to wake their own thread. */
#define STEP_NS (NS_PER_SECOND / 50)

enum { REMEMBERED_SOURCES = 4096 };

struct sampler {
	struct target *target;
	struct events events;
	struct perf_queue due;
	struct perf_feed feed;

	bool keeps_ledger; /* CPU time is sampled, not an event of the user's choice */
	struct ledger ledger;
	int64_t cpu_at_start;
	int64_t sampled; /* the sum of the samples' periods */

	int64_t lost;            /* records, as far as the kernel has said */
	bool may_reload;         /* mappings may have been among them, and this step has not looked */
	struct map throttled_at; /* by ring */
	struct map sources;      /* by thread and ring: the event whose records count */
};

static bool serves(const struct record_options *options)
{
	return options->sampler != RECORD_SAMPLER_TIMER && !options->wall && !options->count &&
	       !options->scopes;
}

/* That of the process, and of the children that it has waited for once it has ended; or -1. */
static int64_t cpu_time(const struct target *target)
{
	const struct timeval *user = &target->usage.ru_utime, *system = &target->usage.ru_stime;
	if (target->ended && target->options->command)
		return (user->tv_sec + system->tv_sec) * NS_PER_SECOND +
		       (user->tv_usec + system->tv_usec) * 1000;
	clockid_t clock;
	return clock_getcpuclockid(target->pid, &clock) ? -1 : clock_ns(clock);
}

static struct cprof_error *add_types(struct target *target, const struct perf_event_attr *attr)
{
	const char *event = target->options->event;
	if (perf_event_is_clock(attr->type, attr->config))
		return target_measure_time(target, event ? event : "cpu");
	TRY(profile_add_type(target->profile, SPAN(VALUE_SAMPLES), SPAN("count")));
	TRY(profile_add_type(target->profile, span_of(event), SPAN("count")));
	target->profile->period_type = vec_last(&target->profile->types);
	return NULL;
}

static struct cprof_error *load_running_process(struct sampler *sampler)
{
	struct target *target = sampler->target;
	TRY(tracker_load_name(target->tracker, (struct thread_id){target->pid, target->pid}));
	bool has_maps = false;
	vec_each (thread, &sampler->events.threads.entries) {
		struct thread_id id = {target->pid, (pid_t)thread->key};
		if (!thread->value)
			continue;
		TRY(tracker_load_name(target->tracker, id));
		if (!has_maps)
			TRY(tracker_load_maps(target->tracker, id));
		has_maps = target->profile->mappings.len > 1;
	}
	return NULL;
}

static struct cprof_error *start(void *state, struct target *target)
{
	struct sampler *sampler = state;
	const struct perf_event_attr *attr = &sampler->events.attr;
	TRY(events_open(&sampler->events, target));
	sampler->cpu_at_start = cpu_time(target);
	TRY(add_types(target, attr));
	sampler->target = target;
	sampler->feed = (struct perf_feed){target->tracker, .hide_kernel = true};
	sampler->feed.chain_limit = perf_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	sampler->keeps_ledger = attr->context_switch;
	sampler->ledger =
	    (struct ledger){target->tracker, target->profile->period, attr->exclude_kernel};
	return target->options->command ? NULL : load_running_process(sampler);
}

static struct cprof_error *miss(struct sampler *sampler, pid_t pid, int64_t count)
{
	struct process_health *health = tracker_health(sampler->target->tracker, pid);
	TRY_ALLOC(health);
	health->missed += count;
	return NULL;
}

/* At most `count` samples were missed just before this record. */
static struct cprof_error *miss_before(struct sampler *sampler, const struct perf_record *record,
                                       int64_t time, int64_t count)
{
	if (sampler->keeps_ledger)
		TRY(ledger_lose(&sampler->ledger, record, time, &count));
	return miss(sampler, record->id.pid, count);
}

static struct cprof_error *follow_loss(struct sampler *sampler, const struct perf_record *record,
                                       const char *bytes, int64_t time)
{
	int64_t count = (int64_t)perf_lost_count(perf_body(&sampler->events.layout, record, bytes));
	sampler->lost += count;
	sampler->may_reload = true;
	return miss_before(sampler, record, time, count);
}

static struct cprof_error *follow_throttle(struct sampler *sampler,
                                           const struct perf_record *record, int64_t time)
{
	uint64_t *since = map_put(&sampler->throttled_at, record->source);
	TRY_ALLOC(since);
	int64_t length = *since ? (int64_t)(record->time - *since) : 0;
	*since = record->type == PERF_RECORD_THROTTLE ? record->time : 0;
	/* Throttling lasts until the next scheduler tick. Any longer, and the thread was not running.
	 */
	length = MIN(length, NS_PER_SECOND / 100);
	int64_t count = length * (int64_t)sampler->target->options->frequency / NS_PER_SECOND;
	return *since ? NULL : miss_before(sampler, record, time, count);
}

static struct cprof_error *follow_sample(struct sampler *sampler, const struct perf_record *record,
                                         const char *bytes, int64_t time)
{
	struct tracker *tracker = sampler->target->tracker;
	if (sampler->may_reload && !perf_record_in_kernel(record) &&
	    !tracker_is_mapped(tracker, record->id.pid, record->ip)) {
		sampler->may_reload = false;
		TRY(tracker_load_name(tracker, record->id));
		TRY(tracker_load_maps(tracker, record->id));
	}
	sampler->sampled += (int64_t)record->period;
	return perf_feed_sample(&sampler->feed, &sampler->events.layout, record, bytes, NULL, time,
	                        (int64_t[]){1, (int64_t)record->period});
}

/* Sets *ret if the thread has two events on this CPU, and the record is from the second. */
static struct cprof_error *check_repeat(struct sampler *sampler, const struct perf_record *record,
                                        bool *ret)
{
	if (sampler->sources.entries.len >= REMEMBERED_SOURCES)
		map_clear(&sampler->sources);
	uint64_t *source = map_put(&sampler->sources, map_pair(record->id.tid, record->source));
	TRY_ALLOC(source);
	if (!*source)
		*source = record->event_id;
	*ret = *source != record->event_id;
	return NULL;
}

static struct cprof_error *follow(struct sampler *sampler, const struct perf_record *record,
                                  const char *bytes)
{
	int64_t time = (int64_t)record->time - sampler->target->start_ns;
	/* A thread that is being reaped has lost its ids. */
	if (record->id.pid <= 0 || record->id.tid <= 0)
		return NULL;
	if (record->type == PERF_RECORD_LOST)
		return follow_loss(sampler, record, bytes, time);
	bool repeated = false;
	if (sampler->events.may_repeat)
		TRY(check_repeat(sampler, record, &repeated));
	if (repeated)
		return NULL;
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		TRY(follow_throttle(sampler, record, time));
	if (sampler->keeps_ledger)
		TRY(ledger_follow(&sampler->ledger, record, time));
	return record->type == PERF_RECORD_SAMPLE
	           ? follow_sample(sampler, record, bytes, time)
	           : perf_feed_task(&sampler->feed, &sampler->events.layout, record, bytes);
}

/* Whatever led to a record from before `until` was written before then too, so it is among them. */
static struct cprof_error *follow_until(struct sampler *sampler, uint64_t until)
{
	TRY(rings_take(&sampler->events.rings, until, &sampler->due));
	sampler->may_reload = sampler->lost;
	vec_each (queued, &sampler->due.records)
		TRY(follow(sampler, &queued->record, perf_queue_bytes(&sampler->due, queued)));
	return NULL;
}

static struct cprof_error *collect(void *state, struct target *target, int64_t deadline)
{
	for (int64_t now; (now = target_now(target)) < deadline &&
	                  target_sleep(target, MIN(now + STEP_NS, deadline));)
		TRY(follow_until(state, clock_ns(CLOCK_MONOTONIC)));
	return NULL;
}

static struct cprof_error *charge_unsampled(struct target *target, int64_t amount)
{
	struct trace_sample sample = {
	    {target->pid, target->pid}, target->profile->duration_ns, (int64_t[]){0, amount}};
	return amount > 0 ? tracker_charge(target->tracker, &sample, FRAME_UNSAMPLED) : NULL;
}

/* Events end before a process has given its memory back, so the kernel's own count is higher. */
static struct cprof_error *complete_cpu_time(struct sampler *sampler, int64_t used, int64_t lost)
{
	struct target *target = sampler->target;
	struct ledger *ledger = &sampler->ledger;
	int64_t end = target->profile->duration_ns;
	TRY(ledger_close(ledger, end));
	int64_t ticks = (used - ledger->charged) / ledger->period;
	lost = MAX(0, MIN(lost, ticks));
	TRY(miss(sampler, target->pid, lost));
	TRY(charge_unsampled(target, lost * ledger->period));
	return ledger_charge_kernel(ledger, (struct thread_id){target->pid, target->pid}, end,
	                            ticks - lost);
}

static struct cprof_error *stop(void *state, struct target *target)
{
	struct sampler *sampler = state;
	int64_t used = cpu_time(target) - sampler->cpu_at_start;
	struct event_totals totals = events_stop(&sampler->events);
	TRY(follow_until(sampler, UINT64_MAX));
	if (sampler->feed.reached_limit)
		profile_warn(target->profile,
		             "the kernel follows only %zu frame pointers; for deeper stacks, raise "
		             "kernel.perf_event_max_stack or use --backend timer",
		             sampler->feed.chain_limit);

	/* A loss is reported with the next record, so one at the very end is not. */
	int64_t lost = MAX(totals.lost - sampler->lost, 0);
	if (sampler->keeps_ledger)
		return complete_cpu_time(sampler, used, lost);
	TRY(miss(sampler, target->pid, lost));
	return sampler->events.may_repeat ? NULL
	                                  : charge_unsampled(target, totals.count - sampler->sampled);
}

static void deinit(void *state)
{
	struct sampler *sampler = state;
	events_close(&sampler->events);
	perf_queue_deinit(&sampler->due);
	perf_feed_deinit(&sampler->feed);
	ledger_deinit(&sampler->ledger);
	map_deinit(&sampler->throttled_at);
	map_deinit(&sampler->sources);
}

const struct backend perf_backend = {
    .name = "perf",
    .serves = serves,
    .state_size = sizeof(struct sampler),
    .start = start,
    .collect = collect,
    .stop = stop,
    .deinit = deinit,
};
