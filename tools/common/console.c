#include "common/console.h"

#include "base/escape.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define CLEAR_LINE "\r\033[K"

static const char *tool = "cprof";

/* A thread draws the line, since the work may be one long read. */
static struct {
	bool runs;
	pthread_t thread;
	sem_t stop;
	atomic_size_t inputs_done;
	bool shown; /* under the lock of stderr */
} progress;

void console_init(const char *tool_name)
{
	tool = tool_name;
}

/* Writes the text after the tool's name, in place of the progress line. NULL only clears that. */
static void replace_progress(const char *text, bool is_progress)
{
	flockfile(stderr);
	if (progress.shown)
		fputs(CLEAR_LINE, stderr);
	if (text)
		fprintf(stderr, "%s: %s", tool, text);
	progress.shown = is_progress;
	funlockfile(stderr);
}

static void *draw_progress(UNUSED void *context)
{
	struct timespec due;
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (size_t seconds = 1;; seconds++) {
		due.tv_sec++;
		if (!TEMP_FAILURE_RETRY(sem_clockwait(&progress.stop, CLOCK_MONOTONIC, &due)))
			return NULL;
		char text[80];
		size_t done = progress.inputs_done;
		snprintf(text, sizeof(text), "working for %zu s, %zu input%s read", seconds, done,
		         done == 1 ? "" : "s");
		replace_progress(text, true);
	}
}

void console_progress_start(void)
{
	if (!progress.runs && isatty(STDERR_FILENO))
		progress.runs = !sem_init(&progress.stop, 0, 0) &&
		                !pthread_create(&progress.thread, NULL, draw_progress, NULL);
}

void console_progress(size_t inputs_done)
{
	progress.inputs_done = inputs_done;
}

void console_progress_end(void)
{
	if (!progress.runs)
		return;
	progress.runs = false;
	sem_post(&progress.stop);
	pthread_join(progress.thread, NULL);
	replace_progress(NULL, false);
}

void console_say(const char *fmt, ...)
{
	AUTO_BUFFER struct buffer message = {0};
	AUTO_BUFFER struct buffer safe = {0};
	BUFFER_PRINT_ARGUMENTS(&message, fmt);
	for (struct span line, rest = buffer_span(&message); span_split(&rest, '\n', &line);) {
		escape_put(&safe, line, ESCAPE_TERMINAL);
		buffer_putc(&safe, '\n');
	}
	const char *text = buffer_text(&safe);
	replace_progress(message.failure || safe.failure ? "out of memory\n" : text, false);
}

void console_warn(const char *path, const char *message)
{
	console_say("warning: %s%s%s", path ? path : "", path ? ": " : "", message);
}

void console_warnings(struct cprof_profile *profile)
{
	vec_each (warning, &profile->warnings)
		console_warn(NULL, profile_text(profile, *warning));
	profile->warnings.len = 0;
}

int console_finish(struct cprof_error *err)
{
	console_progress_end();
	if (!err)
		return EXIT_SUCCESS;
	int status = err->code == CPROF_ERR_USAGE ? EXIT_USAGE : EXIT_BAD_INPUT;
	/* A closed pipe gets here where SIGPIPE is ignored, and ends the tool as the signal would. */
	if (err->os_code == EPIPE)
		status = 128 + SIGPIPE;
	else
		console_say("%s", err->message);
	cprof_error_destroy(err);
	return status;
}

size_t console_columns(int fd)
{
	enum { USUAL_COLUMNS = 80 };
	struct winsize size;
	if (ioctl(fd, TIOCGWINSZ, &size))
		return 0;
	return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

bool console_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
	return isatty(fd) && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}
