#include "analysis/census.h"

#include "base/buffer.h"
#include "base/map.h"
#include "model/process_names.h"

/* What tells tasks apart: the start of a struct census_task. */
#define TASK_KEY_SIZE offsetof(struct census_task, tally)

static struct label label_named(const struct cprof_profile *profile, uint32_t labels,
                                const char *key)
{
	const struct label *label =
	    labels_find(profile_labels(profile, labels), profile_find_text(profile, key));
	return label ? *label : (struct label){.number = NO_TASK_ID};
}

static int64_t id_named(const struct cprof_profile *profile, uint32_t labels, const char *key)
{
	struct label label = label_named(profile, labels, key);
	return label.text ? NO_TASK_ID : label.number;
}

/* False if the labels name no such task. */
static bool task_of(const struct cprof_profile *profile, uint32_t labels, const struct label *comm,
                    bool is_thread, struct census_task *ret)
{
	*ret = (struct census_task){.pid = id_named(profile, labels, LABEL_PID),
	                            .tid = NO_TASK_ID,
	                            .comm = comm ? comm->text : 0};
	if (!is_thread)
		return ret->pid != NO_TASK_ID || ret->comm;
	ret->tid = id_named(profile, labels, LABEL_TID);
	ret->name = label_named(profile, labels, LABEL_THREAD).text;
	return ret->tid != NO_TASK_ID || ret->name;
}

static struct cprof_error *list_tasks(const struct subject *subject, bool threads,
                                      census_tasks *tasks)
{
	const struct cprof_profile *profile = subject->profile;
	size_t label_sets = table_len(&profile->label_sets);
	AUTO_FREE struct tally *by_labels = calloc(label_sets, sizeof(*by_labels));
	TRY_ALLOC(by_labels);
	for (size_t i = 0; i < subject->first_base; i++)
		tally_add(&by_labels[profile->samples.items[i].labels], tally_of_sample(subject, i));

	AUTO_VEC process_names names = {0};
	TRY(process_names_find(profile, &names));
	CLEANUP(table_deinit) struct table known = {0};
	for (size_t labels = 0; labels < label_sets; labels++) {
		struct census_task task;
		if (tally_is_empty(by_labels[labels]) ||
		    !task_of(profile, labels, names.items[labels], threads, &task))
			continue;
		uint32_t id = table_intern(&known, &task, TASK_KEY_SIZE);
		TRY_ALLOC(id != TABLE_NONE && (id < tasks->len || vec_push(tasks, task)));
		tally_add(&tasks->items[id].tally, by_labels[labels]);
	}
	return NULL;
}

static int compare_threads(const void *first, const void *second)
{
	const struct census_task *a = first, *b = second;
	int order = tally_compare(a->tally, b->tally);
	if (!order)
		order = COMPARE(a->tid, b->tid);
	return order ? order : memcmp(a, b, TASK_KEY_SIZE);
}

struct cprof_error *census_threads(const struct subject *subject, census_tasks *ret)
{
	TRY(list_tasks(subject, true, ret));
	vec_sort(ret, compare_threads);
	return NULL;
}

struct cprof_error *census_processes(const struct subject *subject, census_tasks *ret)
{
	return list_tasks(subject, false, ret);
}

static void count_location(const struct cprof_profile *profile, const struct location *location,
                           struct census_module *module)
{
	const struct line *line = location->line_count ? location->lines : NULL;
	module->locations++;
	module->named += line && profile_function(profile, line->function)->name;
	module->with_lines += line && line->line;
}

static int compare_modules(const void *first, const void *second)
{
	const struct census_module *a = first, *b = second;
	int order = tally_compare(a->self, b->self);
	return order ? order : COMPARE(a->mapping, b->mapping);
}

/* A binary may be mapped in several pieces. Its first in use gets the figures of all. */
static struct cprof_error *join_modules(const struct cprof_profile *profile,
                                        const struct census_module *modules,
                                        census_module_list *ret)
{
	CLEANUP(map_deinit) struct map known = {0};
	for (size_t id = 1; id < profile->mappings.len; id++) {
		if (!modules[id].locations)
			continue;
		const struct mapping *mapping = profile_mapping(profile, id);
		uint64_t *number = map_put(&known, map_pair(mapping->file, mapping->build_id));
		TRY_ALLOC(number && (*number || vec_push(ret, (struct census_module){id})));
		*number = *number ? *number : ret->len;
		struct census_module *sum = &ret->items[*number - 1];
		tally_add(&sum->self, modules[id].self);
		sum->locations += modules[id].locations;
		sum->named += modules[id].named;
		sum->with_lines += modules[id].with_lines;
	}
	return NULL;
}

struct cprof_error *census_modules(const struct subject *subject, census_module_list *ret)
{
	const struct cprof_profile *profile = subject->profile;
	AUTO_FREE bool *seen = calloc(table_len(&profile->locations), sizeof(*seen));
	AUTO_FREE struct census_module *modules = calloc(profile->mappings.len, sizeof(*modules));
	TRY_ALLOC(seen && modules);
	for (size_t i = 0; i < subject->first_base; i++) {
		struct stack stack = profile_stack(profile, profile->samples.items[i].stack);
		for (size_t n = 0; n < stack.depth; n++) {
			if (n && seen[stack.locations[n]])
				continue;
			const struct location *location = profile_location(profile, stack.locations[n]);
			struct census_module *module = &modules[location->mapping];
			if (!n)
				tally_add(&module->self, tally_of_sample(subject, i));
			if (!seen[stack.locations[n]])
				count_location(profile, location, module);
			seen[stack.locations[n]] = true;
		}
	}
	TRY(join_modules(profile, modules, ret));
	vec_sort(ret, compare_modules);
	return NULL;
}

void census_warn_of_losses(struct cprof_profile *profile)
{
	double taken = 0, missed = 0, cut = 0;
	vec_each (process, &profile->processes) {
		taken += (double)process->samples;
		missed += (double)process->missed;
		cut += (double)process->truncated;
	}
	if (missed > 0 && 100 * missed > taken + missed)
		profile_warn(profile,
		             "%.1f%% of the samples were missed (lost, throttled or late), so shares may "
		             "be skewed; --info has the details, and a lower -F misses fewer",
		             100 * missed / (taken + missed));
	if (taken > 0 && 100 * cut > taken)
		profile_warn(profile,
		             "%.1f%% of the stacks were cut short, so the totals of outer callers are too "
		             "low; those stacks start at [truncated]",
		             100 * cut / taken);
}

void census_warn_of_missing_label(struct cprof_profile *profile, const char *key)
{
	CLEANUP(map_deinit) struct map seen = {0};
	AUTO_BUFFER struct buffer keys = {0};
	for (size_t id = 1; key && id < table_len(&profile->label_sets); id++) {
		struct labels labels = profile_labels(profile, id);
		for (const struct label *label = labels.items; label < labels.items + labels.count;
		     label++) {
			uint64_t *uses = map_put(&seen, label->key);
			if (!profile_check(profile, uses) || span_is(profile_string(profile, label->key), key))
				return;
			if (!(*uses)++)
				buffer_printf(&keys, "%s%s", keys.len ? ", " : "",
				              profile_text(profile, label->key));
		}
	}
	if (key)
		profile_warn(profile, "no label is named '%s'; the profile has %s", key,
		             keys.len ? buffer_text(&keys) : "none");
}
