#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { MAX_JOBS = 256, SLOTS_PER_JOB = 2 };

unsigned parallel_jobs(unsigned jobs)
{
	cpu_set_t allowed;
	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : CPU_COUNT(&allowed);
	return MIN(jobs, MAX_JOBS);
}

struct crew {
	void (*work)(void *context, unsigned worker);
	void *context;
	atomic_uint hired;
};

static void *crew_member(void *argument)
{
	struct crew *crew = argument;
	crew->work(crew->context, ++crew->hired);
	return NULL;
}

/* Runs work on up to `size` threads. Those that cannot be started are done without. */
static void run_crew(unsigned size, void (*work)(void *context, unsigned worker), void *context)
{
	struct crew crew = {work, context, 0};
	pthread_t threads[MAX_JOBS];
	unsigned started = 0;
	if (size > 1) {
		/* Signals stay with the host program's own threads. */
		sigset_t all, before;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		while (started + 1 < size && !pthread_create(&threads[started], NULL, crew_member, &crew))
			started++;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	work(context, 0);
	while (started)
		pthread_join(threads[--started], NULL);
}

struct loop {
	struct cprof_error *(*run)(void *context, size_t item, unsigned worker);
	void *context;
	atomic_size_t next, end; /* a failure lowers the end to its item */
	pthread_mutex_t lock;
	struct cprof_error *err;
};

static void work_on_loop(void *context, unsigned worker)
{
	struct loop *loop = context;
	for (size_t item; (item = loop->next++) < loop->end;) {
		struct cprof_error *err = loop->run(loop->context, item, worker);
		if (!err)
			continue;
		pthread_mutex_lock(&loop->lock);
		loop->err = item < loop->end ? error_first(err, loop->err) : error_first(loop->err, err);
		loop->end = MIN(loop->end, item);
		pthread_mutex_unlock(&loop->lock);
	}
}

struct cprof_error *
parallel_for(unsigned jobs, size_t count,
             struct cprof_error *(*run)(void *context, size_t item, unsigned worker), void *context)
{
	struct loop loop = {run, context, 0, count, PTHREAD_MUTEX_INITIALIZER, NULL};
	run_crew(MIN(parallel_jobs(jobs), count), work_on_loop, &loop);
	return loop.err;
}

struct flow {
	const struct pipeline *pipeline;
	unsigned slots;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t claimed, started, committed; /* counts of items */
	bool exhausted, committing;
	bool worked[MAX_JOBS * SLOTS_PER_JOB];
	struct cprof_error *err;
};

unsigned pipeline_slots(unsigned jobs)
{
	jobs = parallel_jobs(jobs);
	return jobs == 1 ? 1 : jobs * SLOTS_PER_JOB;
}

static void claim_items(struct flow *flow)
{
	while (!flow->exhausted && flow->claimed - flow->committed < flow->slots) {
		flow->exhausted =
		    !flow->pipeline->claim(flow->pipeline->context, flow->claimed % flow->slots);
		flow->claimed += !flow->exhausted;
	}
}

/* Every thread commits when it can and works otherwise, so none is kept for either task. */
static void work_on_flow(void *context, unsigned worker)
{
	struct flow *flow = context;
	const struct pipeline *pipeline = flow->pipeline;
	pthread_mutex_lock(&flow->lock);
	while (!flow->err && flow->committed < flow->claimed) {
		unsigned slot = flow->committed % flow->slots;
		if (flow->worked[slot] && !flow->committing) {
			flow->committing = true;
			pthread_mutex_unlock(&flow->lock);
			struct cprof_error *err = pipeline->commit(pipeline->context, slot);
			pthread_mutex_lock(&flow->lock);
			flow->committing = flow->worked[slot] = false;
			flow->committed++;
			if (!(flow->err = err))
				claim_items(flow);
			pthread_cond_broadcast(&flow->changed);
		} else if (flow->started < flow->claimed) {
			slot = flow->started++ % flow->slots;
			pthread_mutex_unlock(&flow->lock);
			pipeline->work(pipeline->context, slot, worker);
			pthread_mutex_lock(&flow->lock);
			flow->worked[slot] = true;
		} else {
			pthread_cond_wait(&flow->changed, &flow->lock);
		}
	}
	pthread_mutex_unlock(&flow->lock);
}

struct cprof_error *pipeline_run(const struct pipeline *pipeline, unsigned jobs)
{
	struct flow flow = {.pipeline = pipeline,
	                    .slots = pipeline_slots(jobs),
	                    .lock = PTHREAD_MUTEX_INITIALIZER,
	                    .changed = PTHREAD_COND_INITIALIZER};
	claim_items(&flow);
	run_crew(MIN(parallel_jobs(jobs), flow.claimed), work_on_flow, &flow);
	return flow.err;
}
