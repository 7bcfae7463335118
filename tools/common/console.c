#include "common/console.h"

#include "base/clock.h"
#include "base/escape.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define CLEAR_LINE "\r\033[K"

static const char *tool = "cprof";
static int64_t next_progress;
static bool shows_progress;

void console_init(const char *tool_name)
{
	tool = tool_name;
	next_progress =
	    console_columns(STDERR_FILENO) ? clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND : INT64_MAX;
}

void console_progress(size_t inputs_done)
{
	if (next_progress == INT64_MAX || clock_ns(CLOCK_MONOTONIC) < next_progress)
		return;
	fprintf(stderr, CLEAR_LINE "%s: %zu inputs read", tool, inputs_done);
	shows_progress = true;
	next_progress = clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND / 10;
}

void console_progress_end(void)
{
	if (shows_progress)
		fputs(CLEAR_LINE, stderr);
	shows_progress = false;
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
	console_progress_end();
	fprintf(stderr, "%s: %s", tool, message.failure || safe.failure ? "out of memory\n" : text);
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
