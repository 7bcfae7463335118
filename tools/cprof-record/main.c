#include "common/console.h"
#include "common/filters.h"
#include "record/record.h"
#include "trace/perf_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

enum { DEFAULT_FREQUENCY = 999, HIGHEST_FREQUENCY = 100000 };

static OPTION_SETTER(option_pid)
{
	size_t pid;
	TRY(option_count(&pid, option, argument));
	if (pid > INT_MAX)
		return error_new(CPROF_ERR_USAGE, "%s is not a process id", argument);
	*(pid_t *)field = (pid_t)pid;
	return NULL;
}

static OPTION_SETTER(option_event)
{
	TRY(perf_event_parse(argument, &(struct perf_event_attr){0}));
	return option_text(field, option, argument);
}

#define FIELD(name) offsetof(struct record_options, name)

static const struct option_spec target_options[] = {
    {"output", 'o', "FILE",
     "write here, by default to profile.cprof; an existing file becomes FILE.old", option_text,
     FIELD(output)},
    {"pid", 'p', "PID", "attach to every thread of a running process, and leave it running",
     option_pid, FIELD(pid), 1},
    {"duration", 'd', "SECONDS", "stop recording after this long; the program runs on",
     option_seconds, FIELD(duration_ns)},
    {"section", 0, "SECTION", "keep only this part of the source: PATH[:FIRST[-LAST]]",
     option_filter, FIELD(filter), FILTER_SECTION},
    {"debug-dir", 0, "DIR", "look for debug files here too", option_texts, FIELD(debug_dirs)},
    {0},
};

static const struct option_spec sampling_options[] = {
    {"frequency", 'F', "HZ", "samples per second of each thread's CPU time (default 999)",
     option_count, FIELD(frequency), 1},
    {"wall", 0, NULL, "sample waiting threads too", option_flag, FIELD(wall)},
    {"event", 'e', "EVENT", "sample on a perf event, such as cache-misses or page-faults",
     option_event, FIELD(event)},
    {"unwind", 0, "dwarf|fp", "fp trusts frame pointers and copies no stack (default dwarf)",
     option_choice, FIELD(unwind)},
    {"backend", 0, "auto|perf|timer",
     "auto takes perf events where the kernel allows them, else timer, which needs no privilege",
     option_choice, FIELD(sampler)},
    {0},
};

static const struct option_spec runtime_options[] = {
    {"count", 0, NULL, "record exact execution counts", option_flag, FIELD(count)},
    {"scopes", 0, NULL, "record scope timers", option_flag, FIELD(scopes)},
    {"paused", 0, NULL, "start with counts and scopes off, until the program switches them on",
     option_flag, FIELD(paused)},
    {"memory", 0, "MIB", "room for counters and scopes, taken only as it is used (default 1024)",
     option_count, FIELD(runtime_megabytes), 1},
    {0},
};

static const struct tool tool = {
    .name = "cprof-record",
    .summary = "record where a program spends its time",
    .usage = {"[OPTIONS] [--] COMMAND...", "[OPTIONS] -p PID"},
    .description =
        "Runs a command, or attaches to a process, and samples the stacks of its threads and "
        "children. The program needs no rebuild and no frame pointers, and the recorder no "
        "privilege.\n\n"
        "The file is written as the program runs, so all but the last second survives a kill. At "
        "the end it gains symbols, and then reads on any machine. With an extension such as .pb.gz "
        "it opens in pprof.",
    .exit_status =
        "That of the command, or 128+N if signal N ended it. 125 if the recording failed "
        "or the usage is bad, 126 if the command cannot be run, 127 if it was not found.",
    .examples =
        {
            {"cprof-record -- ./server --bench", "record a command into profile.cprof"},
            {"cprof-record -o web.cprof -p 4242 -d 30", "record a running process for 30 seconds"},
            {"cprof-record --wall -- ./client", "see where it waits too"},
            {"cprof-record -e page-faults -- ./server", "see what touches new memory"},
            {"cprof-record -o cpu.pb.gz -- make -j8", "record a whole build, for pprof"},
        },
    .groups =
        {
            {"Options", target_options},
            {"Sampling", sampling_options},
            {"For programs linked with libcprofrt", runtime_options},
        },
    .runs_command = true,
};

/* What is wrong with the options as a whole, or NULL. */
static const char *usage_fault(const struct record_options *options)
{
	bool instrumented = options->count || options->scopes;
	if (!options->command && !options->pid)
		return "give a command to run, or -p PID";
	if (options->command && options->pid)
		return "give a command or -p PID, not both";
	if (options->frequency > HIGHEST_FREQUENCY)
		return "-F can be at most 100000";
	if (options->event && (options->wall || options->sampler == RECORD_SAMPLER_TIMER))
		return "-e needs perf events, so it goes with neither --wall nor --backend timer";
	if (instrumented && (options->event || options->wall || options->sampler || options->pid))
		return "--count and --scopes take no samples, so -e, -p, --wall and --backend do not apply";
	if (options->paused && !instrumented)
		return "--paused needs --count or --scopes";
	return NULL;
}

/* If a standard stream is closed, a file of the recorder's would take its place, and get what is
 * meant for the stream. These stand-ins do not reach the command. */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* Standard error is the command's too, so only a person is told that all went well. */
static void summarise(const struct record_options *options, const struct cprof_profile *profile)
{
	int64_t samples = 0;
	vec_each (process, &profile->processes)
		samples += process->samples;
	if (!isatty(STDERR_FILENO))
		return;
	if (options->count || options->scopes)
		console_say("wrote %s", options->output);
	else
		console_say("wrote %s: %" PRId64 " samples in %.1f s", options->output, samples,
		            (double)profile->duration_ns / NS_PER_SECOND);
}

static int record(const struct record_options *options)
{
	const char *fault = usage_fault(options);
	if (fault) {
		console_say("%s; see --help", fault);
		return RECORD_FAILED;
	}
	struct recording *recording;
	if (console_finish(record_create(options, &recording)))
		return RECORD_FAILED;
	struct cprof_error *err = record_run(recording);
	console_warnings(record_profile(recording));
	if (!console_finish(err))
		summarise(options, record_profile(recording));
	int status = record_wait(recording);
	record_destroy(recording);
	return status;
}

int main(int argc, char **argv)
{
	fill_standard_streams();
	struct record_options options = {.output = "profile.cprof", .frequency = DEFAULT_FREQUENCY};
	char **command = options_parse(&tool, argc, argv, &options);
	options.command = command && *command ? command : NULL;
	int status = record(&options);
	filter_destroy(options.filter);
	vec_free(&options.debug_dirs);
	return status;
}
