/* What tools say on standard error, and how they end. Messages are made safe for a terminal. */
#pragma once

#include "model/profile.h"

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2, EXIT_THRESHOLD = 3 };

void console_init(const char *tool_name);

/* One message, after the tool's name. */
PRINTF_LIKE(1, 2) void console_say(const char *fmt, ...);

/* `path` may be NULL. */
void console_warn(const char *path, const char *message);

/* Shows a profile's warnings, and clears them. */
void console_warnings(struct cprof_profile *profile);

/* On a terminal, and after a second of work, a line says how it is going. End it before writing
 * output, which may go to that terminal too. */
void console_progress_start(void);
void console_progress(size_t inputs_done);
void console_progress_end(void);

/* Shows and destroys the error, if there is one. Returns the exit status for it. */
int console_finish(struct cprof_error *err);

/* The columns of the terminal on this descriptor, or 0 if it is none. */
size_t console_columns(int fd);
/* Whether it is a terminal, and neither NO_COLOR nor TERM forbids colour. */
bool console_colour(int fd);
