/* --help and the man pages. */
#include "common/describe.h"

#include <ctype.h>

enum { WIDTH = 80, HELP_COLUMN = 30 };

#define USUAL_STATUS "0 when done, 1 for bad input or failed I/O, and 2 for bad usage."

/* Fills lines from `column` on, and indents those after the first. Ends with a newline. */
static void put_filled(struct buffer *out, const char *text, size_t column, size_t indent)
{
	for (struct span line, lines = span_of(text); span_split(&lines, '\n', &line); column = 0) {
		bool first = true;
		for (struct span word; span_split(&line, ' ', &word); first = false) {
			if (!first && column + 1 + word.size > WIDTH) {
				buffer_putc(out, '\n');
				column = 0;
			}
			size_t start = MAX(indent, column + (!first && column));
			buffer_repeat(out, ' ', start - column);
			buffer_put(out, word);
			column = start + word.size;
		}
		buffer_putc(out, '\n');
	}
}

static void put_option_help(const struct option_spec *option, struct buffer *out)
{
	uint64_t start = buffer_offset(out);
	if (option->letter)
		buffer_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		buffer_printf(out, "      --%s", option->name);
	if (option->argument)
		buffer_printf(out, " %s", option->argument);
	size_t column = buffer_offset(out) - start;
	if (column + 2 > HELP_COLUMN) {
		buffer_putc(out, '\n');
		column = 0;
	}
	put_filled(out, option->help, column, HELP_COLUMN);
}

void describe_help(const struct tool *tool, struct buffer *out)
{
	for (size_t i = 0; i < COUNT_OF(tool->usage) && tool->usage[i]; i++)
		buffer_printf(out, "%s %s %s\n", i ? "   or:" : "Usage:", tool->name, tool->usage[i]);
	buffer_printf(out, "%c%s.\n\n", toupper(*tool->summary), tool->summary + 1);
	put_filled(out, tool->description, 0, 0);
	each_group (group, tool) {
		buffer_printf(out, "\n%s:\n", group->title);
		each_option (option, group)
			put_option_help(option, out);
	}
	buffer_puts(out, "\nExit status:\n");
	put_filled(out, tool->exit_status ? tool->exit_status : USUAL_STATUS, 0, 2);
	buffer_puts(out, "\nExamples:\n");
	for (size_t i = 0; i < COUNT_OF(tool->examples) && tool->examples[i].command; i++)
		buffer_printf(out, "  # %s\n  %s\n", tool->examples[i].purpose, tool->examples[i].command);
}

/* Text with scdoc's markup characters escaped, then `end`. */
static void put_plain(struct buffer *out, const char *text, const char *end)
{
	for (const char *c = text; *c; c++) {
		bool starts_line = c == text || c[-1] == '\n';
		if (strchr("\\*_", *c) || (starts_line && strchr("#-.;[|]`", *c)))
			buffer_putc(out, '\\');
		buffer_putc(out, *c);
	}
	buffer_puts(out, end);
}

static void put_option_entry(const struct option_spec *option, struct buffer *out)
{
	if (option->letter)
		buffer_printf(out, "*-%c*, ", option->letter);
	buffer_printf(out, "*--%s*", option->name);
	if (option->argument) {
		buffer_puts(out, " _");
		put_plain(out, option->argument, "_");
	}
	buffer_puts(out, "\n\t");
	put_plain(out, option->help, "\n\n");
}

void describe_man(const struct tool *tool, struct buffer *out)
{
	buffer_printf(out, "%s(1) \"cprof " CPROF_VERSION "\"\n\n# NAME\n\n%s - ", tool->name,
	              tool->name);
	put_plain(out, tool->summary, "\n\n# SYNOPSIS\n\n");
	for (size_t i = 0; i < COUNT_OF(tool->usage) && tool->usage[i]; i++) {
		buffer_printf(out, "*%s* ", tool->name);
		put_plain(out, tool->usage[i], "\n\n");
	}
	buffer_puts(out, "# DESCRIPTION\n\n");
	put_plain(out, tool->description, "\n\n# OPTIONS\n\n");
	each_group (group, tool) {
		buffer_printf(out, "## %s\n\n", group->title);
		each_option (option, group)
			put_option_entry(option, out);
	}
	buffer_puts(out, "# EXIT STATUS\n\n");
	put_plain(out, tool->exit_status ? tool->exit_status : USUAL_STATUS, "\n\n# EXAMPLES\n\n");
	for (size_t i = 0; i < COUNT_OF(tool->examples) && tool->examples[i].command; i++) {
		put_plain(out, tool->examples[i].purpose, ":\n\n\t");
		put_plain(out, tool->examples[i].command, "\n\n");
	}
	buffer_puts(out, "# SEE ALSO\n\n*cprof-record*(1), *cprof-merge*(1), *cprof-filter*(1), "
	                 "*cprof-convert*(1), *cprof-report*(1)\n\nThe manual is in "
	                 "_share/doc/cprof/docs_, below the prefix that cprof is installed in.\n");
}
