#include "common/inputs.h"

#include "common/console.h"
#include "common/memory.h"

struct cprof_error *inputs_add(struct load_options *options, struct load_input input)
{
	if (!strcmp(input.path, "-"))
		vec_each (earlier, &options->inputs)
			if (!strcmp(earlier->path, "-"))
				return error_new(CPROF_ERR_USAGE, "standard input can be read only once");
	TRY_ALLOC(vec_push(&options->inputs, input));
	return NULL;
}

struct cprof_error *inputs_operand(void *load_options, const char *argument)
{
	return inputs_add(load_options, (struct load_input){argument});
}

static OPTION_SETTER(set_list)
{
	return inputs_add(field, (struct load_input){argument, .is_list = true});
}

static OPTION_SETTER(set_format)
{
	return codec_by_name(argument, false, field);
}

static OPTION_SETTER(set_value_type)
{
	const char *slash = strchr(argument, '/');
	if (!slash || slash == argument || !slash[1])
		return error_new(CPROF_ERR_USAGE, "'%s' is not NAME/UNIT, as cpu/milliseconds is",
		                 argument);
	return option_text(field, option, argument);
}

static OPTION_SETTER(set_jobs)
{
	size_t jobs;
	TRY(option_count(&jobs, option, argument));
	*(unsigned *)field = MIN(jobs, UINT16_MAX);
	return NULL;
}

#define FIELD(name) offsetof(struct load_options, name)

const struct option_spec input_options[] = {
    {"files-from", 0, "LIST", "also read the inputs that LIST names, one on each line", set_list},
    {"from", 0, "FORMAT",
     "the format of the inputs, which is otherwise recognised by content: cprof, pprof, collapsed, "
     "perf-script, perf-data, speedscope, cpuprofile, gperftools or truffle",
     set_format, FIELD(read.codec)},
    {"value-type", 0, "NAME/UNIT",
     "what the numbers of collapsed stacks measure; default samples/count", set_value_type,
     FIELD(read.value_type)},
    {"skip-bad", 0, NULL, "name each input that cannot be read, take nothing from it, and go on",
     option_flag, FIELD(skip_bad)},
    {"debug-dir", 0, "DIR", "also look here for binaries and debug files; may be repeated",
     option_texts, FIELD(read.debug_dirs)},
    {"no-symbolize", 0, NULL, "open no binaries, and leave names just as the profile holds them",
     option_flag, FIELD(read.no_symbolize)},
    {"jobs", 'j', "N", "threads to use; default: the CPUs available", set_jobs, FIELD(read.jobs),
     1},
    {0},
};

static void warn(const char *message)
{
	console_warn(NULL, message);
}

static void progress(size_t inputs_done)
{
	console_progress(inputs_done);
	memory_review();
}

struct cprof_error *inputs_load(struct load_options *options, struct cprof_profile **ret)
{
	if (!options->inputs.len)
		return error_new(CPROF_ERR_USAGE,
		                 "no input; name a file or a folder, or - for standard input");
	/* A merge is often one of many on a machine. */
	memory_tune(options->always_merge);
	options->output = options->output ?: "-";
	options->warn = warn;
	options->progress = progress;
	console_progress_start();
	return load_profile(options, ret);
}

void inputs_deinit(struct load_options *options)
{
	vec_free(&options->inputs);
	vec_free(&options->read.debug_dirs);
	vec_free(&options->merge.drop_labels);
}
