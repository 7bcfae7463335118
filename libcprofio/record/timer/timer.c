/* The timer back end, as the recorder sees it: it starts the tracer, and turns its messages into
 * samples. docs/timer.md says why it works as it does. */
#include "record/timer/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Soon enough to find the binaries of short-lived processes still in place. */
#define RECEIVE_EVERY_NS (NS_PER_SECOND / 50)

struct timer {
	pid_t tracer; /* 0 until it has been started */
	struct channel channel;
	bool attached, finished;
	struct label running, waiting;
};

static struct cprof_error *add_sample(const struct timer *timer, struct target *target,
                                      const struct message *message)
{
	const struct timed_sample *timed = &message->sample;
	const int64_t values[] = {timed->count, timed->weight_ns};
	struct trace_sample sample = {
	    .id = message->id,
	    .time = MAX(timed->time_ns - target->start_ns, 0),
	    .values = values,
	    .extra = timed->waiting ? timer->waiting : timer->running,
	};
	if (timed->in_kernel)
		TRY(tracker_charge(target->tracker, &sample, FRAME_KERNEL));
	else if (message->kind == MESSAGE_LEFTOVER)
		TRY(tracker_charge_again(target->tracker, &sample, LAST_STACK));
	else
		TRY(tracker_add_chain(target->tracker, &sample, (const uint64_t *)(message + 1),
		                      message->payload_size / sizeof(uint64_t), timed->whole));

	struct process_health *health = tracker_health(target->tracker, message->id.pid);
	TRY_ALLOC(health);
	/* The tracker has counted the first. */
	int64_t repeats = MAX(timed->count - 1, 0);
	health->samples += repeats;
	health->truncated += timed->whole ? 0 : repeats;
	health->interval_ns = target->profile->period;
	health->missed += timed->missed;
	timing_merge(&health->bias, timed->bias);
	timing_merge(&health->duration, timed->duration);
	return NULL;
}

static struct cprof_error *handle(struct timer *timer, struct target *target,
                                  const struct message *message)
{
	struct span payload = {(const char *)(message + 1), message->payload_size};
	switch (message->kind) {
	case MESSAGE_SAMPLE:
	case MESSAGE_LEFTOVER:
		return add_sample(timer, target, message);
	case MESSAGE_ATTACHED:
		timer->attached = true;
		return target_measure_time(target, target->options->wall ? "wall" : "cpu");
	case MESSAGE_FAILED:
		return error_new(CPROF_ERR_OS, "%.*s", SPAN_ARGS(payload));
	case MESSAGE_DONE:
	case MESSAGE_LINGERING:
		timer->finished = true;
		waitpid(timer->tracer, NULL, message->kind == MESSAGE_DONE ? 0 : WNOHANG);
		return NULL;
	default:
		return message_track(message, payload, target->tracker);
	}
}

/* Handles what has arrived. */
static struct cprof_error *receive(struct timer *timer, struct target *target)
{
	while (!timer->finished) {
		const struct message *message;
		TRY(channel_take(&timer->channel, &message));
		if (!message && timer->channel.closed)
			return error_new(CPROF_ERR_OS, "the process that takes the samples has died");
		if (!message)
			break;
		TRY(handle(timer, target, message));
	}
	return NULL;
}

static struct cprof_error *receive_until(struct timer *timer, struct target *target,
                                         const bool *condition)
{
	while (!*condition) {
		poll(&(struct pollfd){timer->channel.fd, POLLIN}, 1, -1);
		TRY(receive(timer, target));
	}
	return NULL;
}

static struct cprof_error *add_state_labels(struct timer *timer, struct cprof_profile *profile)
{
	uint32_t key = profile_add_string(profile, SPAN("state"));
	timer->running = (struct label){key, profile_add_string(profile, SPAN("running"))};
	timer->waiting = (struct label){key, profile_add_string(profile, SPAN("waiting"))};
	return profile_error(profile);
}

static struct cprof_error *fork_tracer(struct timer *timer, struct target *target)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_os(errno, "socketpair");
	AUTO_CLOSE int tracer_end = ends[1];
	timer->channel.fd = ends[0];
	if (!(timer->tracer = fork()))
		tracer_main(target, tracer_end);
	return timer->tracer < 0 ? error_os(errno, "fork") : NULL;
}

static struct cprof_error *timer_start(void *state, struct target *target)
{
	struct timer *timer = state;
	if (target->options->wall)
		TRY(add_state_labels(timer, target->profile));
	TRY(fork_tracer(timer, target));
	return receive_until(timer, target, &timer->attached);
}

static struct cprof_error *timer_collect(void *state, struct target *target, int64_t deadline)
{
	while (target_now(target) < deadline &&
	       target_sleep(target, MIN(deadline, target_now(target) + RECEIVE_EVERY_NS)))
		TRY(receive(state, target));
	return NULL;
}

static struct cprof_error *timer_stop(void *state, struct target *target)
{
	struct timer *timer = state;
	shutdown(timer->channel.fd, SHUT_WR);
	return receive_until(timer, target, &timer->finished);
}

static void timer_deinit(void *state)
{
	struct timer *timer = state;
	if (timer->tracer)
		channel_deinit(&timer->channel);
}

/* Perf events see nothing of a thread that waits, so --wall comes here whatever was asked for. */
static bool timer_serves(const struct record_options *options)
{
	return !options->event && !options->count && !options->scopes &&
	       (options->wall || options->sampler != RECORD_SAMPLER_PERF);
}

const struct backend timer_backend = {
    .name = "timer",
    .serves = timer_serves,
    .state_size = sizeof(struct timer),
    .start = timer_start,
    .collect = timer_collect,
    .stop = timer_stop,
    .deinit = timer_deinit,
};
