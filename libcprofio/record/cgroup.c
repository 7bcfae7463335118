#include "record/cgroup.h"

#include "base/number.h"
#include "base/proc.h"

#include <math.h>

static bool lists_cpu(struct span names)
{
	for (struct span name; span_split(&names, ',', &name);)
		if (span_is(name, "cpu"))
			return true;
	return false;
}

/* Lines are ID:CONTROLLERS:PATH, and version 2 names no controllers. */
static bool find_group(struct span groups, bool version_2, struct span *ret)
{
	for (struct span line, id, controllers; span_split(&groups, '\n', &line);) {
		if (span_split(&line, ':', &id) && span_split(&line, ':', &controllers) && line.size &&
		    (version_2 ? !controllers.size : lists_cpu(controllers))) {
			*ret = line;
			return true;
		}
	}
	return false;
}

/* Leaves *ret alone if the file or the number is missing, as with "max" or -1. */
static struct cprof_error *read_number(struct span folder, const char *name, size_t column,
                                       uint64_t *ret)
{
	AUTO_BUFFER struct buffer text = {0};
	TRY(proc_read(&text, "%.*s/%s", SPAN_ARGS(folder), name));
	uint64_t number;
	if (number_parse_u64(proc_word(buffer_span(&text), column), 10, &number))
		*ret = number;
	return NULL;
}

static struct cprof_error *apply_quota(struct span folder, bool version_2, double *cpus)
{
	uint64_t quota = 0, period = 0;
	TRY(read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0, &quota));
	TRY(read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2, &period));
	if (quota && period)
		*cpus = MIN(*cpus, (double)quota / (double)period);
	return NULL;
}

/* A mount shows the groups below its root. One that does not hold the group's path is a
 * container's view of its own group. */
static struct cprof_error *apply_mount(struct span mount, struct span group, bool version_2,
                                       double *cpus)
{
	struct span root = proc_word(mount, 3), point = proc_word(mount, 4);
	if (!span_is(root, "/"))
		group = span_starts(group, root) ? span_from(group, root.size) : SPAN("");
	AUTO_BUFFER struct buffer folder = {0};
	buffer_put(&folder, point);
	for (struct span name; span_split(&group, '/', &name) && !span_is(name, "..");) {
		buffer_printf(&folder, "/%.*s", SPAN_ARGS(name));
		TRY(apply_quota(buffer_span(&folder), version_2, cpus));
	}
	return buffer_error(&folder);
}

struct cprof_error *cgroup_cpu_quota(struct span groups, struct span mounts, double *ret)
{
	*ret = INFINITY;
	for (struct span mount, group; span_split(&mounts, '\n', &mount);) {
		const char *dash = span_find(mount, SPAN(" - "));
		if (!dash)
			continue;
		struct span tail = span_between(dash, span_end(mount)), type = proc_word(tail, 1);
		bool version_2 = span_is(type, "cgroup2");
		if ((version_2 || (span_is(type, "cgroup") && lists_cpu(proc_word(tail, 3)))) &&
		    find_group(groups, version_2, &group))
			TRY(apply_mount(mount, group, version_2, ret));
	}
	return NULL;
}
