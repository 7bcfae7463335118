/* Completion scripts for bash and zsh. */
#include "common/describe.h"

enum offer { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_WORDS };

static enum offer offer_for(const char *argument)
{
	if (strchr(argument, '|'))
		return OFFER_WORDS;
	if (strstr(argument, "FILE") || strstr(argument, "LIST"))
		return OFFER_FILES;
	return strstr(argument, "DIR") ? OFFER_FOLDERS : OFFER_NOTHING;
}

/* The choices of "a|b|label:KEY", without what the user is to fill in. */
static void put_words(struct buffer *out, const char *choices)
{
	for (const char *c = choices; *c; c++)
		if (*c < 'A' || *c > 'Z')
			buffer_putc(out, (char)(*c == '|' ? ' ' : *c));
}

static void put_bash_case(const struct option_spec *option, struct buffer *out)
{
	buffer_printf(out, "\t--%s", option->name);
	if (option->letter)
		buffer_printf(out, " | -%c", option->letter);
	enum offer offer = offer_for(option->argument);
	if (offer == OFFER_WORDS) {
		buffer_puts(out, ") mapfile -t COMPREPLY < <(compgen -W '");
		put_words(out, option->argument);
		buffer_puts(out, "' -- \"$2\") ;;\n");
	} else {
		buffer_printf(out, ") %s ;;\n",
		              offer == OFFER_FILES     ? "compopt -o default"
		              : offer == OFFER_FOLDERS ? "compopt -o dirnames"
		                                       : ":");
	}
}

void describe_bash(const struct tool *tool, struct buffer *out)
{
	buffer_printf(out, "_%s()\n{\n\tCOMPREPLY=()\n\tcase $3 in\n", tool->name);
	each_group (group, tool)
		each_option (option, group)
			if (option->argument)
				put_bash_case(option, out);
	buffer_puts(out, "\t*)\n\t\tif [[ $2 != -* ]]; then\n\t\t\tcompopt -o default\n");
	if (tool->runs_command)
		buffer_puts(out,
		            "\t\t\t[[ $3 != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- \"$2\")\n");
	buffer_puts(out, "\t\t\treturn\n\t\tfi\n\t\tmapfile -t COMPREPLY < <(compgen -W '");
	each_group (group, tool)
		each_option (option, group)
			buffer_printf(out, " --%s", option->name);
	buffer_printf(out, "' -- \"$2\")\n\t\t;;\n\tesac\n}\ncomplete -F _%s %s\n", tool->name,
	              tool->name);
}

static void put_zsh_spec(const struct option_spec *option, bool by_letter, struct buffer *out)
{
	if (by_letter)
		buffer_printf(out, "\t'*-%c%s[", option->letter, option->argument ? "+" : "");
	else
		buffer_printf(out, "\t'*--%s%s[", option->name, option->argument ? "=" : "");
	for (const char *c = option->help; *c; c++)
		buffer_printf(out, "%s%c", *c == '\'' ? "'\\'" : strchr("[]:\\", *c) ? "\\" : "", *c);
	buffer_putc(out, ']');
	enum offer offer = option->argument ? offer_for(option->argument) : OFFER_NOTHING;
	if (option->argument)
		buffer_printf(out, ":%s:%s", option->name,
		              offer == OFFER_FILES     ? "_files"
		              : offer == OFFER_FOLDERS ? "_directories"
		                                       : "");
	if (offer == OFFER_WORDS) {
		buffer_putc(out, '(');
		put_words(out, option->argument);
		buffer_putc(out, ')');
	}
	buffer_puts(out, "' \\\n");
}

void describe_zsh(const struct tool *tool, struct buffer *out)
{
	buffer_printf(out, "#compdef %s\n\n_arguments -s -S \\\n", tool->name);
	each_group (group, tool) {
		each_option (option, group) {
			put_zsh_spec(option, false, out);
			if (option->letter)
				put_zsh_spec(option, true, out);
		}
	}
	buffer_puts(out, tool->runs_command ? "\t'*::command:_normal'\n" : "\t'*:input:_files'\n");
}
