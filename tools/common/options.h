/* Each option is described once, in a table. The parser, --help, the man pages and the shell
 * completions all come from these tables. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order in which tables read well */
struct option_spec {
	const char *name; /* without the dashes */
	char letter;      /* 0 if there is no short form */
	/* The name of its argument, or NULL. Completion offers files for FILE and LIST, folders for
	 * DIR, and the words of "a|b|c". */
	const char *argument;
	const char *help; /* lower case, with no full stop */
	/* Stores the argument at `field`. An error is reported as bad usage of this option. */
	struct cprof_error *(*set)(void *field, const struct option_spec *option, const char *argument);
	size_t offset; /* of the field in the group's struct */
	int constant;  /* for the setter */
};

/* Setters, by the type of the field. */
#define OPTION_SETTER(name)                                                        \
	struct cprof_error *name(void *field, UNUSED const struct option_spec *option, \
	                         UNUSED const char *argument)
OPTION_SETTER(option_flag);     /* bool */
OPTION_SETTER(option_constant); /* int or enum: the option's constant */
OPTION_SETTER(option_text);     /* const char * */
OPTION_SETTER(option_texts);    /* text_vec, which gains an item each time */
OPTION_SETTER(option_count);    /* size_t, at least the option's constant */
OPTION_SETTER(option_choice);   /* int or enum: the constant plus the word's place in "a|b|c" */
OPTION_SETTER(option_seconds);  /* int64_t, in nanoseconds, above 0 */

struct option_group {
	const char *title;
	const struct option_spec *options; /* ends with a zeroed one */
	size_t offset;                     /* of the group's struct in the tool's arguments */
};

struct tool {
	const char *name;
	const char *summary;     /* lower case, with no full stop */
	const char *usage[3];    /* what follows the name */
	const char *description; /* paragraphs, with an empty line between them */
	const char *exit_status; /* NULL for the usual 0, 1 and 2 */
	struct {
		const char *command, *purpose;
	} examples[8];
	struct option_group groups[8];
	/* The first operand ends the options, and bad usage exits with 125. */
	bool runs_command;
	/* Takes each operand in its turn among the options. Unused with runs_command. */
	struct cprof_error *(*operand)(void *field, const char *argument);
	size_t operand_offset;
};

/* Sets the process up, and fills `arguments` from the command line. Exits after --help, --version
 * and bad usage. With runs_command, returns the command: what is left of argv. */
char **options_parse(const struct tool *tool, int argc, char **argv, void *arguments);
