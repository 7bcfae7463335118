#include "common/job.h"

#include "common/console.h"
#include "model/value.h"
#include "transform/drop_frames.h"
#include "transform/resolve.h"

static OPTION_SETTER(set_format)
{
	return codec_by_name(argument, true, field);
}

const struct option_spec output_options[] = {
    {"output", 'o', "FILE",
     "write here instead of to standard output; the file is replaced only once the new one is "
     "whole",
     option_text, offsetof(struct job, load.output)},
    {"to", 0, "FORMAT",
     "the format to write, which otherwise follows the extension: cprof, pprof, collapsed, "
     "speedscope or callgrind",
     set_format, offsetof(struct job, format)},
    {"value", 0, "NAME",
     "the value to make the default, to keep when inputs differ, and to write where a format holds "
     "only one",
     option_text, offsetof(struct job, load.merge.value)},
    {0},
};

/* Settled before any input is read. A name with no extension, like a stream, gets cprof. */
static struct cprof_error *choose_format(struct job *job)
{
	const char *path = job->load.output;
	bool is_standard = !path || !strcmp(path, "-");
	if (!job->format && !is_standard && !(job->format = codec_by_extension(path)) &&
	    strchr(span_basename(span_of(path)).data, '.'))
		return error_new(CPROF_ERR_USAGE,
		                 "%s: no format has this extension; use one such as .cprof, .pb.gz or "
		                 ".folded, or --to FORMAT",
		                 path);
	if (!job->format)
		job->format = &codec_cprof;
	return is_standard ? codec_check_terminal(job->format, &(struct output){.fd = STDOUT_FILENO})
	                   : NULL;
}

static struct cprof_error *save(const struct job *job, struct cprof_profile *profile)
{
	const char *value = job->load.merge.value;
	if (value) {
		size_t type;
		TRY(value_choose(profile, value, &type));
		profile->default_type = profile->types.items[type].name;
	}
	/* A format that holds only names gets those that a report would show. */
	if (job->format->holds != HOLDS_EVERYTHING) {
		TRY(resolve_names(profile, &job->load.read, DEMANGLE_DEFAULT));
		TRY(drop_frames_apply(profile));
	}
	console_progress_end();
	console_warnings(profile);
	struct write_options options = {job->load.output, .rows.root = ROW_COMM,
	                                .jobs = job->load.read.jobs};
	TRY(codec_save(job->format, profile, &options));

	AUTO_BUFFER struct buffer losses = {0};
	codec_list_losses(job->format, profile, &losses);
	if (losses.len)
		console_say("note: %s cannot hold: %s", job->format->name, buffer_text(&losses));
	return NULL;
}

static struct cprof_error *
run(struct job *job, struct cprof_error *(*change)(struct cprof_profile *profile, void *context),
    void *context)
{
	TRY(choose_format(job));
	job->load.keep_times_if_single = !job->load.always_merge && job->format->holds & HOLDS_TIMES;
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	TRY(inputs_load(&job->load, &profile));
	if (change)
		TRY(change(profile, context));
	return save(job, profile);
}

int job_run(struct job *job,
            struct cprof_error *(*change)(struct cprof_profile *profile, void *context),
            void *context)
{
	int status = console_finish(run(job, change, context));
	inputs_deinit(&job->load);
	return status;
}
