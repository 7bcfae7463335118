#include "model/process_names.h"

#include "base/map.h"

struct keys {
	uint32_t comm, thread, pid, tid;
};

struct identity {
	const struct label *comm, *thread, *pid, *tid;
};

static struct identity identify(const struct cprof_profile *profile, struct keys keys, uint32_t id)
{
	struct labels labels = profile_labels(profile, id);
	return (struct identity){labels_find(labels, keys.comm), labels_find(labels, keys.thread),
	                         labels_find(labels, keys.pid), labels_find(labels, keys.tid)};
}

static bool is_numbered(struct identity task)
{
	return task.comm && task.pid && !task.pid->text && task.tid && !task.tid->text;
}

/* 0 for the main thread. Later ones get rising ids, which may wrap around. */
static uint64_t age_rank(struct identity task)
{
	return (uint64_t)task.tid->number - (uint64_t)task.pid->number;
}

struct cprof_error *process_names_find(const struct cprof_profile *profile, process_names *ret)
{
	struct keys keys = {
	    profile_find_text(profile, LABEL_COMM), profile_find_text(profile, LABEL_THREAD),
	    profile_find_text(profile, LABEL_PID), profile_find_text(profile, LABEL_TID)};
	CLEANUP(map_deinit) struct map first_threads = {0}; /* from a pid to a label set */
	/* The pairs of a pid and a name that are surely a process's. With exec, one pid has several. */
	CLEANUP(map_deinit) struct map known = {0};
	vec_each (process, &profile->processes)
		TRY_ALLOC(map_put(&known, map_pair(process->pid, process->comm)));
	TRY_ALLOC(vec_resize(ret, table_len(&profile->label_sets)));
	for (size_t id = 0; id < ret->len; id++) {
		struct identity task = identify(profile, keys, id);
		if (!is_numbered(task))
			continue;
		uint64_t *first = map_put(&first_threads, task.pid->number);
		TRY_ALLOC(first &&
		          (age_rank(task) || map_put(&known, map_pair(task.pid->number, task.comm->text))));
		struct identity rival = identify(profile, keys, *first);
		if (!is_numbered(rival) || age_rank(task) <= age_rank(rival))
			*first = id;
	}
	for (size_t id = 0; id < ret->len; id++) {
		struct identity task = identify(profile, keys, id);
		if (is_numbered(task) && task.thread && task.thread->text == task.comm->text &&
		    !map_get(&known, map_pair(task.pid->number, task.comm->text)))
			task = identify(profile, keys, *map_get(&first_threads, task.pid->number));
		ret->items[id] = task.comm;
	}
	return NULL;
}
