/* Completion scripts for bash and zsh. */
#include "common/describe.h"

#include "codec/codec.h"

enum offer { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_WORDS };

static enum offer offer_for(const char *argument)
{
	if (strchr(argument, '|') || !strcmp(argument, "FORMAT"))
		return OFFER_WORDS;
	if (!strcmp(argument, "FILE") || !strcmp(argument, "LIST") || !strcmp(argument, "S") ||
	    !strcmp(argument, "SECTION"))
		return OFFER_FILES;
	return !strcmp(argument, "DIR") ? OFFER_FOLDERS : OFFER_NOTHING;
}

/* The formats, or the choices of "a|b|label:KEY" without what the user is to fill in. */
static void put_words(struct buffer *out, const struct option_spec *option)
{
	if (!strcmp(option->argument, "FORMAT")) {
		bool to_write = !strcmp(option->name, "to");
		for (const struct codec *const *codec = codecs; *codec; codec++)
			if (to_write ? !!(*codec)->write : !!(*codec)->read)
				buffer_printf(out, "%s ", (*codec)->name);
		return;
	}
	for (const char *c = option->argument; *c; c++)
		if (*c < 'A' || *c > 'Z')
			buffer_printf(out, "%s%c", *c == ':' ? "\\" : "", *c == '|' ? ' ' : *c);
}

static void put_bash_pattern(const struct option_spec *option, struct buffer *out)
{
	buffer_printf(out, "--%s", option->name);
	if (option->letter)
		buffer_printf(out, " | -%c", option->letter);
}

/* Finds where the command starts. From there on, the words are not the tool's. */
static void put_bash_command_search(const struct tool *tool, struct buffer *out)
{
	buffer_puts(out, "\tlocal i\n"
	                 "\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
	                 "\t\tcase ${COMP_WORDS[i]} in\n");
	each_group (group, tool) {
		each_option (option, group) {
			if (!option->argument)
				continue;
			buffer_puts(out, "\t\t");
			put_bash_pattern(option, out);
			buffer_puts(out, ") [[ ${COMP_WORDS[++i]} != = ]] || ((i++)) ;;\n");
		}
	}
	buffer_puts(out, "\t\t:) ((i++)) ;;\n"
	                 "\t\t--) ((i++)); break ;;\n"
	                 "\t\t[!-]*) break ;;\n"
	                 "\t\tesac\n"
	                 "\tdone\n"
	                 "\tif ((i < COMP_CWORD)) || [[ $i == \"$COMP_CWORD\" && $word != -* ]]; then\n"
	                 "\t\tcompopt -o default\n"
	                 "\t\t[[ $i != \"$COMP_CWORD\" || $word == */* ]] ||\n"
	                 "\t\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
	                 "\t\treturn\n"
	                 "\tfi\n");
}

static void put_bash_case(const struct option_spec *option, struct buffer *out)
{
	buffer_putc(out, '\t');
	put_bash_pattern(option, out);
	enum offer offer = offer_for(option->argument);
	if (offer == OFFER_WORDS) {
		buffer_puts(out, ") choices='");
		put_words(out, option);
		buffer_puts(out, "' ;;\n");
	} else {
		buffer_printf(out, ") %s;;\n",
		              offer == OFFER_FILES     ? "compopt -o default "
		              : offer == OFFER_FOLDERS ? "compopt -o dirnames "
		                                       : "");
	}
}

void describe_bash(const struct tool *tool, struct buffer *out)
{
	/* Bash splits --option=value into three words. */
	buffer_printf(out,
	              "_%s()\n{\n"
	              "\tlocal word=$2 option=$3 choices=\n"
	              "\t[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}\n"
	              "\tCOMPREPLY=()\n",
	              tool->name);
	if (tool->runs_command)
		put_bash_command_search(tool, out);
	buffer_puts(out, "\tcase $option in\n");
	each_group (group, tool)
		each_option (option, group)
			if (option->argument)
				put_bash_case(option, out);
	buffer_puts(out, "\t*) [[ $word == -* ]] && choices='");
	each_group (group, tool)
		each_option (option, group)
			buffer_printf(out, "--%s ", option->name);
	buffer_printf(out,
	              "' || compopt -o default ;;\n"
	              "\tesac\n"
	              "\tmapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
	              "\t[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace\n"
	              "}\n"
	              "complete -F _%s %s\n",
	              tool->name, tool->name);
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
		put_words(out, option);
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
	buffer_puts(out, tool->runs_command
	                     ? "\t'(-)1:command:_command_names -e' '*::argument:_normal'\n"
	                     : "\t'*:input:_files'\n");
}
