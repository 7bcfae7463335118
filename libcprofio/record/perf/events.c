#include "record/perf/events.h"

#include "base/number.h"
#include "base/proc.h"
#include "trace/perf_names.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

enum {
	STACK_COPY = 65528, /* the most that the kernel allows */
	CHAIN_SIZE = 2048,
	RING_MILLISECONDS = 64,
	ATTACH_PASSES = 4,
};

int64_t perf_setting(const char *name, int64_t fallback)
{
	AUTO_BUFFER struct buffer text = {0};
	cprof_error_destroy(proc_read(&text, "/proc/sys/kernel/%s", name));
	int64_t value;
	return number_parse_i64(span_trim(buffer_span(&text)), &value) ? value : fallback;
}

static struct cprof_error *describe(const struct record_options *options,
                                    struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
	    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
	                   PERF_SAMPLE_CALLCHAIN,
	    .read_format = PERF_NEW_FORMAT_LOST,
	    .disabled = 1,
	    .enable_on_exec = options->command != NULL,
	    .inherit = 1,
	    .exclude_hv = 1,
	    .exclude_callchain_kernel = 1,
	    .mmap = 1,
	    .mmap2 = 1,
	    .build_id = 1,
	    .comm = 1,
	    .comm_exec = 1,
	    .task = 1,
	    .sample_id_all = 1,
	};
	TRY(perf_event_parse(options->event ? options->event : "cpu-clock", attr));
	if (perf_event_is_clock(attr->type, attr->config)) {
		attr->sample_period = NS_PER_SECOND / options->frequency;
		attr->context_switch = !options->event;
	} else {
		attr->freq = 1;
		attr->sample_freq = options->frequency;
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
	if (options->unwind == RECORD_UNWIND_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = perf_unwind_registers();
		attr->sample_stack_user = STACK_COPY;
	}
	return NULL;
}

static bool happens_only_in_kernel(const struct perf_event_attr *attr)
{
	return attr->exclude_user ||
	       (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	                                             attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

/* Gives up something that this user or this kernel may lack. False if nothing would help. */
static bool ask_for_less(struct perf_event_attr *attr, int failure)
{
	if ((failure == EACCES || failure == EPERM) && !attr->exclude_kernel &&
	    !happens_only_in_kernel(attr))
		attr->exclude_kernel = 1;
	else if (failure == EINVAL && attr->read_format) /* Linux 6.0 */
		attr->read_format = 0;
	else if (failure == EINVAL && attr->build_id) /* Linux 5.12 */
		attr->build_id = 0;
	else
		return false;
	return true;
}

static struct cprof_error *explain_refusal(const struct events *events, int failure)
{
	int64_t level = perf_setting("perf_event_paranoid", 2);
	int needed = happens_only_in_kernel(&events->attr) ? 1 : 2;
	if (failure == EACCES && level > needed)
		return error_new(CPROF_ERR_OS,
		                 "perf events are refused: kernel.perf_event_paranoid is %" PRId64
		                 "; `sysctl kernel.perf_event_paranoid=%d` or CAP_PERFMON allows them",
		                 level, needed);
	return error_new(CPROF_ERR_OS,
	                 "perf events are refused (%s): they need kernel.perf_event_paranoid at %d or "
	                 "less, a process of your own, and no seccomp filter against perf_event_open "
	                 "(in a container: --cap-add PERFMON)",
	                 strerror(failure), needed);
}

static struct cprof_error *explain(const struct events *events, const struct target *target,
                                   int failure)
{
	const char *name = target->options->event;
	if (failure == EACCES || failure == EPERM || failure == ENOSYS)
		return explain_refusal(events, failure);
	if (failure == ENOMEM)
		return error_new(CPROF_ERR_OS, "perf events need more locked memory: raise `ulimit -l` or "
		                               "kernel.perf_event_mlock_kb");
	if (name && (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV))
		return error_new(CPROF_ERR_OS,
		                 "this machine cannot sample %s; a virtual machine often has no hardware "
		                 "counters, but software events such as page-faults always work",
		                 name);
	return error_os(failure, "cannot open perf events on process %d", target->pid);
}

/* Returns 0 or an errno value. */
static int open_on_thread(struct events *events, pid_t tid)
{
	if (!vec_reserve(&events->fds, events->fds.len + events->rings.rings.len))
		return ENOMEM;
	vec_each (ring, &events->rings.rings) {
		int fd;
		while ((fd = perf_open(events->attr, tid, ring->cpu)) < 0)
			if (events->fds.len || !ask_for_less(&events->attr, errno))
				return errno;
		events->fds.items[events->fds.len++] = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ||
		    (!events->attr.enable_on_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)))
			return errno;
	}
	return 0;
}

/* Sets *found if there was a thread that had no events of its own. */
static struct cprof_error *open_on_new_threads(struct events *events, const struct target *target,
                                               bool *found)
{
	AUTO_VEC u32_vec tids = {0};
	TRY(proc_list_threads(target->pid, &tids));
	*found = false;
	vec_each (tid, &tids) {
		if (map_get(&events->threads, *tid))
			continue;
		*found = true;
		int failure = open_on_thread(events, (pid_t)*tid);
		if (failure && failure != ESRCH)
			return explain(events, target, failure);
		uint64_t *attached = map_put(&events->threads, *tid);
		TRY_ALLOC(attached);
		*attached = !failure;
	}
	return NULL;
}

struct cprof_error *events_open(struct events *events, const struct target *target)
{
	struct perf_event_attr *attr = &events->attr;
	TRY(describe(target->options, attr));
	int64_t highest = perf_setting("perf_event_max_sample_rate", INT64_MAX);
	if ((int64_t)target->options->frequency > highest)
		return error_new(CPROF_ERR_OS,
		                 "perf events are limited to %" PRId64
		                 " samples a second: lower -F, or raise kernel.perf_event_max_sample_rate",
		                 highest);
	events->layout = (struct perf_layout){
	    .sample_type = attr->sample_type,
	    .user_registers = attr->sample_regs_user,
	    .period = attr->sample_period,
	    .sample_id_all = true,
	};
	size_t sample_size = attr->sample_stack_user ? STACK_COPY : CHAIN_SIZE;
	int failure = rings_open(&events->rings, &events->layout,
	                         sample_size * target->options->frequency * RING_MILLISECONDS / 1000);
	if (failure)
		return explain(events, target, failure);

	/* A thread that has no events yet can start another, so look again until none is new. */
	bool found = true;
	for (int pass = 0; found && pass < ATTACH_PASSES; pass++) {
		TRY(open_on_new_threads(events, target, &found));
		events->may_repeat |= pass && found;
	}
	return events->fds.len ? NULL : explain(events, target, ESRCH);
}

struct event_totals events_stop(struct events *events)
{
	struct event_totals totals = {0};
	vec_each (fd, &events->fds) {
		struct event_totals own = {0};
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
		if (read(*fd, &own, sizeof(own)) > 0) {
			totals.count += own.count;
			totals.lost += own.lost;
		}
		close(*fd);
	}
	vec_free(&events->fds);
	return totals;
}

void events_close(struct events *events)
{
	events_stop(events);
	rings_close(&events->rings);
	map_deinit(&events->threads);
}
