#include "transform/merge.h"

#include "base/map.h"
#include "base/unit.h"
#include "transform/drop_frames.h"
#include "transform/merge_values.h"
#include "transform/resolve.h"

struct merger {
	const struct merge_options *options;
	struct cprof_profile *sum;
	struct copier copier;
	struct merge_values values;
	struct map comments;
	struct table processes; /* pid and command, in the order of the sum's list */
	bool started;
	bool cuts_each;   /* drop_frames differed, so each input has its own applied */
	bool has_repeats; /* the sum was changed in place */
};

struct cprof_error *merger_create(const struct merge_options *options, bool keep_times,
                                  struct merger **ret)
{
	CLEANUP(merger_cleanup) struct merger *merger = calloc(1, sizeof(*merger));
	TRY_ALLOC(merger && (merger->sum = profile_create()));
	merger->options = options;
	merger->sum->keep_times = keep_times;
	merger->copier.aggregate = options->aggregate;
	merger->copier.drop_labels = &options->drop_labels;
	merger->values.chosen = options->value;
	*ret = TAKE(merger);
	return NULL;
}

void merger_destroy(struct merger *merger)
{
	if (!merger)
		return;
	profile_destroy(merger->sum);
	copier_deinit(&merger->copier);
	merge_values_deinit(&merger->values);
	map_deinit(&merger->comments);
	table_deinit(&merger->processes);
	free(merger);
}

static bool same_text(const struct cprof_profile *a, uint32_t in_a, const struct cprof_profile *b,
                      uint32_t in_b)
{
	return span_equal(profile_string(a, in_a), profile_string(b, in_b));
}

static struct cprof_error *cut_frames(const struct merger *merger, struct cprof_profile *profile)
{
	if (profile->drop_frames && merger->options->names)
		TRY(resolve_names(profile, merger->options->names, DEMANGLE_DEFAULT));
	return drop_frames_apply(profile);
}

/* Patterns that all inputs share stay patterns, and nothing is cut before a report. */
static struct cprof_error *merge_drop_frames(struct merger *merger, struct cprof_profile *input)
{
	struct cprof_profile *sum = merger->sum;
	if (!merger->started) {
		sum->drop_frames = profile_add_string(sum, profile_string(input, input->drop_frames));
		sum->keep_frames = profile_add_string(sum, profile_string(input, input->keep_frames));
	} else if (!merger->cuts_each &&
	           !(same_text(sum, sum->drop_frames, input, input->drop_frames) &&
	             same_text(sum, sum->keep_frames, input, input->keep_frames))) {
		merger->cuts_each = true;
		merger->has_repeats = sum->drop_frames;
		TRY(cut_frames(merger, sum));
	}
	return merger->cuts_each ? cut_frames(merger, input) : NULL;
}

/* The longest period of the first kind that was named. */
static void merge_period(struct copier *copier)
{
	struct cprof_profile *sum = copier->to;
	const struct cprof_profile *input = copier->from;
	if (!sum->period_type.name && !sum->period) {
		sum->period_type.name = copy_string(copier, input->period_type.name);
		sum->period_type.unit = copy_string(copier, input->period_type.unit);
	}
	int64_t for_sum, for_input, own, other;
	if (!same_text(sum, sum->period_type.name, input, input->period_type.name) ||
	    !unit_reconcile(profile_string(sum, sum->period_type.unit),
	                    profile_string(input, input->period_type.unit), &for_sum, &for_input) ||
	    __builtin_mul_overflow(sum->period, for_sum, &own) ||
	    __builtin_mul_overflow(input->period, for_input, &other))
		return;
	sum->period = MAX(own, other);
	if (for_sum > 1)
		sum->period_type.unit = copy_string(copier, input->period_type.unit);
}

static struct cprof_error *check_sum(bool fits, const char *what)
{
	return fits ? NULL
	            : error_new(CPROF_ERR_LIMIT, "overflow: the sum of %s does not fit in 64 bits",
	                        what);
}

static bool add_to(int64_t *sum, int64_t more)
{
	return !__builtin_add_overflow(*sum, more, sum);
}

static struct cprof_error *merge_header(struct merger *merger)
{
	struct copier *copier = &merger->copier;
	struct cprof_profile *sum = copier->to;
	const struct cprof_profile *input = copier->from;
	merge_period(copier);
	if (input->time_ns && (!sum->time_ns || input->time_ns < sum->time_ns))
		sum->time_ns = input->time_ns;
	if (!sum->doc_url)
		sum->doc_url = copy_string(copier, input->doc_url);
	vec_each (comment, &input->comments) {
		uint32_t id = copy_string(copier, *comment);
		uint64_t *seen = map_put(&merger->comments, id);
		TRY_ALLOC(seen && ((*seen)++ || vec_push(&sum->comments, id)));
	}
	return check_sum(add_to(&sum->duration_ns, input->duration_ns), "durations");
}

static struct cprof_error *merge_process(struct merger *merger, const struct process_health *more)
{
	struct cprof_profile *sum = merger->sum;
	int64_t pid = copier_drops_label(&merger->copier, SPAN(LABEL_PID)) ? 0 : more->pid;
	uint32_t comm = copy_string(&merger->copier, more->comm);
	const int64_t key[] = {pid, comm};
	uint32_t id = table_intern(&merger->processes, key, sizeof(key));
	TRY_ALLOC(id < sum->processes.len ||
	          (id != TABLE_NONE && vec_push(&sum->processes, (struct process_health){pid, comm})));
	struct process_health *process = &sum->processes.items[id];
	process->interval_ns = MAX(process->interval_ns, more->interval_ns);
	return check_sum(add_to(&process->samples, more->samples) &&
	                     add_to(&process->missed, more->missed) &&
	                     add_to(&process->truncated, more->truncated) &&
	                     timing_merge(&process->bias, more->bias) &&
	                     timing_merge(&process->duration, more->duration),
	                 "sampler health");
}

/* Without sample times there is no timeline, and one interval holds the totals. */
static struct cprof_error *merge_interval(struct cprof_profile *sum,
                                          const struct cpu_interval *more)
{
	if (sum->keep_times) {
		TRY_ALLOC(vec_push(&sum->intervals, *more));
		return NULL;
	}
	TRY_ALLOC(vec_resize(&sum->intervals, 1));
	struct cpu_interval *all = sum->intervals.items;
	return check_sum(
	    add_to(&all->length_ns, more->length_ns) && add_to(&all->capacity_ns, more->capacity_ns) &&
	        add_to(&all->user_ns, more->user_ns) && add_to(&all->system_ns, more->system_ns) &&
	        add_to(&all->machine_ns, more->machine_ns),
	    "CPU times");
}

static struct cprof_error *merge_aligned(struct merger *merger, struct cprof_profile *input)
{
	struct cprof_profile *sum = merger->sum;
	TRY(merge_drop_frames(merger, input));
	merger->started = true;
	TRY(copier_start(&merger->copier, sum, input));
	TRY(merge_header(merger));
	vec_each (process, &input->processes)
		TRY(merge_process(merger, process));
	vec_each (interval, &input->intervals)
		TRY(merge_interval(sum, interval));
	for (size_t i = 0; i < input->samples.len; i++)
		if (!profile_sample_is_zero(input, i))
			TRY(profile_add_sample(sum, copy_sample(&merger->copier, input->samples.items[i]),
			                       profile_values(input, i)));
	return profile_error(sum);
}

struct cprof_error *merger_add(struct merger *merger, struct cprof_profile *profile,
                               const char *name)
{
	TRY(merge_values_align(&merger->values, merger->sum, profile, name));
	return error_add_path(merge_aligned(merger, profile), name);
}

void merger_rest(struct merger *merger)
{
	copier_deinit(&merger->copier);
	profile_drop_indexes(merger->sum);
}

struct cprof_error *merger_join(struct merger *merger, struct merger *other)
{
	TRY(merge_values_join(&merger->values, merger->sum, &other->values, other->sum));
	return error_wrap(merge_aligned(merger, other->sum), "the inputs from %s on",
	                  other->values.first_input ? other->values.first_input : "the first");
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct cpu_interval *)a)->start_ns,
	               ((const struct cpu_interval *)b)->start_ns);
}

struct cprof_error *profile_clone(const struct cprof_profile *profile, struct cprof_profile **ret)
{
	static const struct merge_options plain;
	CLEANUP(merger_cleanup) struct merger *merger = NULL;
	TRY(merger_create(&plain, profile->keep_times, &merger));
	/* A first input has nothing to be reconciled with, so it is not changed. */
	TRY(merger_add(merger, (struct cprof_profile *)profile, "the profile"));
	*ret = TAKE(merger->sum);
	return NULL;
}

static struct cprof_error *rebuild(struct cprof_profile *profile)
{
	AUTO_PROFILE struct cprof_profile *copy = NULL;
	TRY(profile_clone(profile, &copy));
	vec_each (warning, &profile->warnings)
		profile_warn(copy, "%s", profile_text(profile, *warning));
	copy->lost_times = profile->lost_times;
	struct cprof_profile old = *profile;
	*profile = *copy;
	*copy = old;
	return profile_error(profile);
}

static bool has_zero_sample(const struct cprof_profile *profile)
{
	for (size_t i = 0; i < profile->samples.len; i++)
		if (profile_sample_is_zero(profile, i))
			return true;
	return false;
}

struct cprof_error *profile_compact(struct cprof_profile *profile)
{
	TRY(rebuild(profile));
	/* Samples of opposite signs may have cancelled. */
	return has_zero_sample(profile) ? rebuild(profile) : NULL;
}

struct cprof_error *merger_finish(struct merger *merger, struct cprof_profile **ret)
{
	if (merger->has_repeats || has_zero_sample(merger->sum))
		TRY(profile_compact(merger->sum));
	vec_sort(&merger->sum->intervals, compare_starts);
	merger_rest(merger);
	*ret = TAKE(merger->sum);
	return NULL;
}
