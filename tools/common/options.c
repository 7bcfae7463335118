#include "common/options.h"

#include "common/console.h"
#include "common/describe.h"
#include "io/output.h"

#include <getopt.h>
#include <signal.h>

enum { MAX_OPTIONS = 128, FIRST_LONG_ONLY = 256, OPERAND = 1, EXIT_RECORDER_FAILED = 125 };

enum answer { ANSWER_NONE, ANSWER_HELP, ANSWER_VERSION, ANSWER_MAN, ANSWER_BASH, ANSWER_ZSH };

const struct option_group general_group = {
    "General",
    (const struct option_spec[]){
        {"help", 'h', NULL, "show this help", option_constant, 0, ANSWER_HELP},
        {"version", 0, NULL, "show the version", option_constant, 0, ANSWER_VERSION},
        {"describe", 0, "scdoc|bash|zsh",
         "print the source of the man page, or a completion script", option_choice, 0, ANSWER_MAN},
        {0},
    }};

struct parser {
	const struct tool *tool;
	enum answer answer;
	size_t count;
	struct option longs[MAX_OPTIONS + 1];
	struct {
		const struct option_spec *spec;
		void *field;
	} targets[MAX_OPTIONS];
	char letters[2 * MAX_OPTIONS + 2];
};

static void list_options(struct parser *parser, void *arguments)
{
	char *letter = parser->letters;
	*letter++ = parser->tool->runs_command ? '+' : '-';
	each_group (group, parser->tool) {
		char *base =
		    group == &general_group ? (char *)&parser->answer : (char *)arguments + group->offset;
		each_option (option, group) {
			size_t i = parser->count++;
			parser->longs[i] =
			    (struct option){option->name, option->argument ? required_argument : no_argument,
			                    NULL, option->letter ? option->letter : FIRST_LONG_ONLY + (int)i};
			parser->targets[i].spec = option;
			parser->targets[i].field = base + option->offset;
			if (option->letter)
				*letter++ = option->letter;
			if (option->letter && option->argument)
				*letter++ = ':';
		}
	}
}

static void describe_version(const struct tool *tool, struct buffer *out)
{
	buffer_printf(out, "%s " CPROF_VERSION "\n", tool->name);
}

static struct cprof_error *give_answer(const struct tool *tool, enum answer answer)
{
	static void (*const writers[])(const struct tool *, struct buffer *) = {
	    [ANSWER_HELP] = describe_help, [ANSWER_VERSION] = describe_version,
	    [ANSWER_MAN] = describe_man,   [ANSWER_BASH] = describe_bash,
	    [ANSWER_ZSH] = describe_zsh,
	};
	AUTO_OUTPUT struct output out = {0};
	TRY(output_open(&out, NULL));
	writers[answer](tool, &out.buffer);
	return output_commit(&out);
}

/* getopt has given the cause, if there is no error. */
static _Noreturn void refuse(const struct tool *tool, struct cprof_error *err)
{
	int status = err ? console_finish(err) : EXIT_USAGE;
	if (status == EXIT_USAGE)
		console_say("try '%s --help'", tool->name);
	exit(tool->runs_command ? EXIT_RECORDER_FAILED : status);
}

static struct cprof_error *take_option(struct parser *parser, int code)
{
	size_t i = 0;
	while (i < parser->count && parser->longs[i].val != code)
		i++;
	if (i == parser->count)
		refuse(parser->tool, NULL);
	const struct option_spec *spec = parser->targets[i].spec;
	return error_wrap(spec->set(parser->targets[i].field, spec, optarg), "--%s", spec->name);
}

static void set_up_process(const struct tool *tool)
{
	console_init(tool->name);
	/* A file size limit becomes a failed write, which is reported and cleaned up. */
	if (!tool->runs_command)
		signal(SIGXFSZ, SIG_IGN);
}

char **options_parse(const struct tool *tool, int argc, char **argv, void *arguments)
{
	set_up_process(tool);
	struct parser parser = {tool};
	list_options(&parser, arguments);
	argv[0] = (char *)tool->name; /* for getopt's messages */
	void *operands = (char *)arguments + tool->operand_offset;
	struct cprof_error *err = NULL;
	for (int code;
	     !err && (code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1;) {
		err = code == OPERAND ? tool->operand(operands, optarg) : take_option(&parser, code);
		if (parser.answer)
			exit(console_finish(give_answer(tool, parser.answer)));
	}
	while (!err && !tool->runs_command && optind < argc)
		err = tool->operand(operands, argv[optind++]);
	if (err)
		refuse(tool, err);
	return argv + optind;
}
