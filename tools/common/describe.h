/* A tool's option tables as text for people and shells. */
#pragma once

#include "base/buffer.h"
#include "common/options.h"

/* The options that every tool has, which follow its own groups. */
extern const struct option_group general_group;

/* Loops over a tool's groups, the general one included. */
#define each_group(group, tool)                                        \
	for (const struct option_group *(group) = (tool)->groups; (group); \
	     (group) = (group) == &general_group ? NULL                    \
	               : (group)[1].options      ? (group) + 1             \
	                                         : &general_group)

#define each_option(option, group) \
	for (const struct option_spec *(option) = (group)->options; (option)->name; (option)++)

void describe_help(const struct tool *tool, struct buffer *out);
/* The source of a man page, for scdoc. */
void describe_man(const struct tool *tool, struct buffer *out);
void describe_bash(const struct tool *tool, struct buffer *out);
void describe_zsh(const struct tool *tool, struct buffer *out);
