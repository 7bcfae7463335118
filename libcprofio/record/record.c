/* The course of a recording: start a back end, collect and flush until the end, finish the file. */
#include "base/buffer.h"
#include "record/cpu_meter.h"
#include "record/recording_file.h"

#include <fcntl.h>
#include <sys/wait.h>

#define TICK_NS (NS_PER_SECOND / 10)
#define FLUSH_NS (NS_PER_SECOND / 2)

struct recording {
	struct target target;
	struct launch launch;
	struct recording_file file;
	const struct backend *backend;
	void *state; /* the back end's */
	struct cpu_meter meter;
	size_t metered; /* how many of the profile's processes it knows */
	bool failed;
};

struct cprof_error *record_create(const struct record_options *options, struct recording **ret)
{
	struct recording *recording = malloc(sizeof(*recording));
	TRY_ALLOC(recording);
	*recording = (struct recording){
	    .target = {options, profile_create(), .signal_fd = -1, .pid_fd = -1},
	    .launch.channel = -1,
	};
	struct target *target = &recording->target;
	struct tracker_options tracking = {
	    .live = true,
	    .frame_pointers = options->unwind == RECORD_UNWIND_FP,
	    .debug_dirs = &options->debug_dirs,
	};
	struct cprof_error *err = target->profile
	                              ? tracker_create(target->profile, &tracking, &target->tracker)
	                              : &error_no_memory;
	if (err) {
		record_destroy(recording);
		return err;
	}
	target->profile->keep_times = true;
	*ret = recording;
	return NULL;
}

static void drop_backend(struct recording *recording)
{
	if (recording->state)
		recording->backend->deinit(recording->state);
	free(TAKE(recording->state));
}

void record_destroy(struct recording *recording)
{
	if (!recording)
		return;
	drop_backend(recording);
	recording_file_close(&recording->file);
	cpu_meter_deinit(&recording->meter);
	launch_close(&recording->launch);
	close_indirect(&recording->target.signal_fd);
	close_indirect(&recording->target.pid_fd);
	tracker_destroy(recording->target.tracker);
	profile_destroy(recording->target.profile);
	free(recording);
}

/* Attaching takes a descriptor for each thread on each CPU. */
static void raise_file_limit(void)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* The other end of a pipe should notice when the command closes it. */
static void let_go_of_stream(int fd)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (nothing >= 0)
		dup3(nothing, fd, O_CLOEXEC);
}

/* Holds the command, or finds the process. */
static struct cprof_error *find_program(struct recording *recording)
{
	struct target *target = &recording->target;
	const struct record_options *options = target->options;
	struct launch_signals signals;
	TRY(target_take_signals(target, &signals));
	TRY(recording_file_open(&recording->file, target));
	if (recording->backend->prepare)
		TRY(recording->backend->prepare(recording->state, target));
	if (options->command) {
		TRY(launch_hold(&recording->launch, options->command, &signals,
		                !strcmp(options->output, "-")));
		target->pid = recording->launch.pid;
		let_go_of_stream(STDIN_FILENO);
		if (stream_can_rewrite(recording->file.stream))
			let_go_of_stream(STDOUT_FILENO);
	} else {
		TRY(target_attach(target, options->pid));
	}
	raise_file_limit();
	target->start_ns = clock_ns(CLOCK_MONOTONIC);
	target->profile->time_ns = clock_ns(CLOCK_REALTIME);
	return cpu_meter_init(&recording->meter, target->pid, 0);
}

/* Consumes both. */
static struct cprof_error *join_refusals(struct cprof_error *first, struct cprof_error *second)
{
	if (!first)
		return second;
	struct cprof_error *both = error_new(CPROF_ERR_OS, "no back end can record\n  %s\n  %s",
	                                     first->message, second->message);
	cprof_error_destroy(first);
	cprof_error_destroy(second);
	return both;
}

static struct cprof_error *start_backend(struct recording *recording)
{
	struct target *target = &recording->target;
	struct cprof_error *refusals = NULL;
	for (const struct backend *const *backend = backends; *backend; backend++) {
		if (!(*backend)->serves(target->options))
			continue;
		drop_backend(recording);
		recording->backend = *backend;
		if (!(recording->state = calloc(1, (*backend)->state_size)))
			return error_first(&error_no_memory, refusals);
		if (!target->pid)
			TRY(find_program(recording));
		struct cprof_error *err = (*backend)->start(recording->state, target);
		if (!err) {
			cprof_error_destroy(refusals);
			return NULL;
		}
		refusals = join_refusals(refusals, err);
	}
	return refusals ? refusals
	                : error_new(CPROF_ERR_USAGE, "no back end on this machine has those options");
}

/* Sets *ret once the command is known to run. */
static struct cprof_error *check_start(struct recording *recording, bool *ret)
{
	struct launch *launch = &recording->launch;
	*ret = launch_is_settled(launch);
	return launch->failure
	           ? error_os(launch->failure, "cannot run %s", recording->target.options->command[0])
	           : NULL;
}

static struct cprof_error *measure_cpu_use(struct recording *recording, int64_t now)
{
	const struct target *target = &recording->target;
	struct cprof_profile *profile = target->profile;
	while (recording->metered < profile->processes.len)
		TRY(cpu_meter_watch(&recording->meter,
		                    (pid_t)profile->processes.items[recording->metered++].pid));
	struct cpu_interval interval;
	bool reaped = target->ended && recording->launch.pid;
	TRY(cpu_meter_read(&recording->meter, now, reaped ? &target->usage : NULL, &interval));
	TRY_ALLOC(!interval.length_ns || vec_push(&profile->intervals, interval));
	return NULL;
}

static struct cprof_error *collect(struct recording *recording)
{
	struct target *target = &recording->target;
	int64_t end;
	if (!target->options->duration_ns ||
	    __builtin_add_overflow(target_now(target), target->options->duration_ns, &end))
		end = INT64_MAX;
	int64_t next_flush = 0;
	for (int64_t now = target_now(target);;) {
		TRY(recording->backend->collect(recording->state, target, MIN(now + TICK_NS, end)));
		target->profile->duration_ns = now = target_now(target);
		TRY(measure_cpu_use(recording, now));
		bool started;
		TRY(check_start(recording, &started));
		if (!started)
			end = MAX(end, now + TICK_NS);
		if (target->ended || target->interrupted || now >= end)
			return NULL;
		if (started && now >= next_flush && target->profile->types.len) {
			TRY(recording_file_flush(&recording->file, target));
			next_flush = now + FLUSH_NS;
		}
	}
}

static struct cprof_error *note_backend(const struct recording *recording)
{
	struct cprof_profile *profile = recording->target.profile;
	AUTO_BUFFER struct buffer note = {0};
	buffer_printf(&note, "recorded with the %s back end", recording->backend->name);
	TRY(buffer_error(&note));
	TRY_ALLOC(vec_push(&profile->comments, profile_add_string(profile, buffer_span(&note))));
	return NULL;
}

static struct cprof_error *record(struct recording *recording)
{
	TRY(start_backend(recording));
	if (recording->launch.pid)
		launch_release(&recording->launch);
	struct cprof_error *err = note_backend(recording);
	if (!err)
		err = collect(recording);
	TRY(error_first(err, recording->backend->stop(recording->state, &recording->target)));
	return recording_file_finish(&recording->file, &recording->target);
}

struct cprof_error *record_run(struct recording *recording)
{
	struct cprof_error *err = record(recording);
	recording->failed = err;
	launch_close(&recording->launch);
	recording_file_close(&recording->file);
	drop_backend(recording);
	return err;
}

struct cprof_profile *record_profile(struct recording *recording)
{
	return recording->target.profile;
}

int record_wait(struct recording *recording)
{
	struct target *target = &recording->target;
	while (recording->launch.pid && target_sleep(target, INT64_MAX))
		continue;
	if (recording->failed && !recording->launch.failure)
		return RECORD_FAILED;
	return WIFSIGNALED(target->status) ? 128 + WTERMSIG(target->status)
	                                   : WEXITSTATUS(target->status);
}
