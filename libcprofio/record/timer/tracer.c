/* The life of the tracer process: it attaches, samples until the recorder hangs up or dies, sees
 * its stops and repairs through, and exits. Its exit detaches the threads without stopping them. */
#include "record/timer/tracer.h"

#include "record/slices.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#define SEND_EVERY_NS (NS_PER_SECOND / 100)
/* How long the recorder is kept waiting for stops and repairs at the end. */
#define PATIENCE_NS (NS_PER_SECOND / 2)
/* A thread that is on another CPU stops within this time. */
#define SPIN_NS (NS_PER_SECOND / 20000)

/* Holds none of the program's streams open, and is out of reach of what is sent to the recorder by
 * name, group or terminal. */
static void stand_apart(int fd)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	setsid();
	prctl(PR_SET_NAME, "stack-sampler");
	for (int other = 0; other < fd; other++)
		close(other);
	closefrom(fd + 1);
}

static struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
}

/* Handles stops and deadlines until the time or a tick has come, or something has happened. Returns
 * whether the recorder has hung up. */
static bool serve(struct tracer *tracer, int64_t until_ns)
{
	struct pollfd watched[] = {
	    {tracer->child_signals, POLLIN},
	    {tracer->leaving ? -1 : tracer->channel.fd, POLLIN},
	    {tracer->ticker, POLLIN},
	};
	until_ns = MIN(until_ns, tracer->deadline_ns);
	struct timespec pause = timespec_of(MAX(until_ns - clock_ns(CLOCK_MONOTONIC), 0));
	ppoll(watched, COUNT_OF(watched), until_ns == INT64_MAX ? NULL : &pause, NULL);
	tracer->has_ticked = watched[2].revents;
	struct signalfd_siginfo signal;
	if (watched[0].revents && read(tracer->child_signals, &signal, sizeof(signal)) > 0) {
		/* A program that stops all the time must not keep the ticks from coming. */
		size_t turns = tracer->threads.len + 2;
		while (turns && stops_handle_next(tracer))
			turns--;
		if (!turns)
			raise(SIGCHLD);
	}
	stops_end_waits(tracer, clock_ns(CLOCK_MONOTONIC));
	return watched[1].revents;
}

/* Waking the tracer would take longer than all that it does at a stop, and the thread would stand
 * still meanwhile. */
static void spin_for_stops(struct tracer *tracer)
{
	int64_t limit_ns = clock_ns(CLOCK_MONOTONIC) + SPIN_NS;
	while (tracer->stops_asked && !tracer->shares_cpu && clock_ns(CLOCK_MONOTONIC) < limit_ns)
		tracer->stops_asked -= stops_handle_next(tracer);
}

static void tick(struct tracer *tracer)
{
	int64_t ticks;
	if (read(tracer->ticker, &ticks, sizeof(ticks)) <= 0)
		return;
	tracer->tick_ns += ticks * tracer->period_ns;
	if (!tracer->started)
		return;
	sampler_tick(tracer, ticks - 1);
	spin_for_stops(tracer);
}

/* One timer runs throughout, since setting and cancelling one for each sleep is slow in a virtual
 * machine. */
static void sample(struct tracer *tracer)
{
	int64_t sent_ns = tracer->tick_ns = clock_ns(CLOCK_MONOTONIC);
	struct itimerspec times = {timespec_of(tracer->period_ns),
	                           timespec_of(tracer->tick_ns + tracer->period_ns)};
	timerfd_settime(tracer->ticker, TFD_TIMER_ABSTIME, &times, NULL);
	while (!tracer->failure && !serve(tracer, INT64_MAX)) {
		if (tracer->has_ticked)
			tick(tracer);
		int64_t now = clock_ns(CLOCK_MONOTONIC);
		if (now - sent_ns >= SEND_EVERY_NS) {
			channel_send(&tracer->channel);
			sent_ns = now;
		}
	}
	vec_each (thread, &tracer->threads)
		if (tracer->started)
			charge_rest(tracer, *thread, false);
}

static bool is_needed(struct tracer *tracer)
{
	vec_each (each, &tracer->threads) {
		struct traced_thread *thread = *each;
		if ((thread->interrupted || repair_needs_tracer(&thread->repair)) &&
		    traced_read_state(tracer, thread) != 'Z')
			return true;
	}
	return false;
}

static void leave(struct tracer *tracer)
{
	struct channel *channel = &tracer->channel;
	if (tracer->failure)
		channel_put(channel, (struct message){MESSAGE_FAILED}, span_of(tracer->failure->message));
	tracer->leaving = true;
	close_indirect(&tracer->ticker);
	int64_t limit_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	while (is_needed(tracer) && clock_ns(CLOCK_MONOTONIC) < limit_ns)
		serve(tracer, limit_ns);
	channel_put(channel, (struct message){is_needed(tracer) ? MESSAGE_LINGERING : MESSAGE_DONE},
	            SPAN(""));
	for (;;) {
		while (stops_handle_next(tracer))
			continue;
		channel_send(channel);
		if (!channel->queue.len && !is_needed(tracer))
			return;
		serve(tracer,
		      clock_ns(CLOCK_MONOTONIC) + (channel->queue.len ? SEND_EVERY_NS : PATIENCE_NS));
	}
}

static struct cprof_error *trace(struct tracer *tracer, const struct target *target)
{
	if (tracer->child_signals < 0 || tracer->ticker < 0)
		return error_os(errno, "cannot wait for stops and ticks");
	struct tracker_options options = {
	    .live = true,
	    .frame_pointers = tracer->options->unwind == RECORD_UNWIND_FP,
	    .no_symbolize = true,
	    .debug_dirs = &tracer->options->debug_dirs,
	};
	/* The fork has made the profile a copy, and no samples are added to it. */
	TRY(tracker_create(target->profile, &options, &tracer->tracker));
	TRY(stops_attach(tracer, target->pid));
	channel_put(&tracer->channel, (struct message){MESSAGE_ATTACHED}, SPAN(""));
	channel_send(&tracer->channel);
	sample(tracer);
	return NULL;
}

_Noreturn void tracer_main(const struct target *target, int fd)
{
	stand_apart(fd);
	ask_for_short_slices();
	prctl(PR_SET_TIMERSLACK, 1L);
	struct tracer tracer = {
	    .options = target->options,
	    .channel = {fd},
	    .started = !target->options->command,
	    .period_ns = NS_PER_SECOND / (int64_t)target->options->frequency,
	    .deadline_ns = INT64_MAX,
	};
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	tracer.child_signals = signalfd(-1, &children, SFD_NONBLOCK);
	tracer.ticker = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	tracer_check(&tracer, trace(&tracer, target));
	leave(&tracer);
	_exit(0);
}
