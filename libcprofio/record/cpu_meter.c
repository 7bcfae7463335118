#include "record/cpu_meter.h"

#include "base/file.h"
#include "base/number.h"
#include "record/cgroup.h"
#include "record/proc.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>

/* Room for as many CPUs as Linux supports. */
struct affinity {
	cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* What has changed since the last reading. */
struct reading {
	struct cpu_times own, children, departed;
	struct affinity affinity; /* of any process */
	int64_t busy;
};

/* The text is empty if the file cannot be read. */
static struct cprof_error *read_text(const char *path, struct buffer *text)
{
	int failure = file_read(path, text);
	if (failure)
		text->len = 0;
	return failure == ENOMEM ? &error_no_memory : NULL;
}

static struct cprof_error *read_process_file(pid_t pid, const char *name, struct buffer *text)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return read_text(path, text);
}

static void add_times(struct cpu_times *sum, struct cpu_times more)
{
	sum->user += more.user;
	sum->system += more.system;
}

/* How far a is above b. */
static struct cpu_times excess(struct cpu_times a, struct cpu_times b)
{
	return (struct cpu_times){MAX(a.user - b.user, 0), MAX(a.system - b.system, 0)};
}

static void read_process(struct metered_process *process, const struct proc_stat *stat,
                         struct reading *reading)
{
	struct cpu_times own = {(int64_t)stat->user, (int64_t)stat->system};
	struct cpu_times children = {(int64_t)stat->children_user, (int64_t)stat->children_system};
	add_times(&reading->own, excess(own, process->own));
	add_times(&reading->children, excess(children, process->children));
	process->own = own;
	process->children = children;

	struct affinity mask;
	if (!sched_getaffinity(process->pid, sizeof(mask), mask.sets))
		CPU_OR_S(sizeof(mask), reading->affinity.sets, reading->affinity.sets, mask.sets);
}

static struct cprof_error *read_processes(struct cpu_meter *meter, struct reading *reading)
{
	for (size_t i = meter->processes.len; i-- > 0;) {
		struct metered_process *process = &meter->processes.items[i];
		struct proc_stat stat;
		TRY(read_process_file(process->pid, "stat", &meter->text));
		if (proc_parse_stat(buffer_span(&meter->text), &stat)) {
			read_process(process, &stat, reading);
			continue;
		}
		add_times(&reading->departed, process->own);
		add_times(&reading->departed, process->children);
		*process = meter->processes.items[--meter->processes.len];
	}
	return NULL;
}

/* The columns are user, nice, system, idle, iowait, irq, softirq and steal. The time of guests,
 * which follows, is part of the first two. */
static int64_t busy_ticks(struct span columns)
{
	enum { IDLE = 3, IOWAIT = 4, COLUMNS = 8 };
	int64_t busy = 0, ticks;
	for (int i = 0; i < COLUMNS && number_parse_i64(proc_next_word(&columns), &ticks); i++)
		busy += i == IDLE || i == IOWAIT ? 0 : ticks;
	return busy;
}

static struct cprof_error *read_machine(struct cpu_meter *meter, struct reading *reading)
{
	TRY(read_text("/proc/stat", &meter->text));
	if (!meter->text.len)
		meter->busy.len = 0;
	for (struct span rest = buffer_span(&meter->text), line; span_split(&rest, '\n', &line);) {
		struct span name = proc_next_word(&line);
		uint64_t cpu;
		if (!span_starts(name, SPAN("cpu")) || !number_parse_u64(span_from(name, 3), 10, &cpu))
			continue;
		TRY_ALLOC(cpu < meter->busy.len || vec_resize(&meter->busy, cpu + 1));
		int64_t busy = busy_ticks(line);
		if (CPU_ISSET_S(cpu, sizeof(reading->affinity), reading->affinity.sets))
			reading->busy += busy - meter->busy.items[cpu];
		meter->busy.items[cpu] = busy;
	}
	return NULL;
}

/* A parent reports all the time of a child that it has waited for, some of which was counted while
 * the child ran. If the parent was read just before it waited, it does so one reading later. */
static struct cpu_times program_times(struct cpu_meter *meter, const struct reading *reading)
{
	struct cpu_times reported = excess(reading->children, meter->departed);
	struct cpu_times times = excess(reported, reading->departed);
	meter->departed = excess(reading->departed, reported);
	add_times(&times, reading->own);
	return times;
}

void cpu_interval_reconcile(struct cpu_interval *interval)
{
	int64_t program = interval->user_ns + interval->system_ns;
	if (program > interval->capacity_ns) {
		int64_t mean = (program + interval->capacity_ns) / 2;
		double user_share = (double)interval->user_ns / (double)program;
		interval->user_ns = (int64_t)((double)mean * user_share);
		interval->system_ns = mean - interval->user_ns;
		interval->capacity_ns = program = mean;
	}
	interval->machine_ns = MIN(MAX(interval->machine_ns, program), interval->capacity_ns);
}

struct cprof_error *cpu_meter_read(struct cpu_meter *meter, int64_t now, struct cpu_interval *ret)
{
	*ret = (struct cpu_interval){.start_ns = meter->last_ns};
	meter->last_ns = now;
	bool had_reading = meter->busy.len;
	struct reading reading = {0};
	TRY(read_processes(meter, &reading));
	TRY(read_machine(meter, &reading));
	struct cpu_times program = program_times(meter, &reading);
	double allowed = CPU_COUNT_S(sizeof(reading.affinity), reading.affinity.sets);
	if (!had_reading || !meter->busy.len || allowed == 0)
		return NULL;

	double cpus = MIN(allowed, meter->quota);
	int64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	ret->length_ns = now - ret->start_ns;
	ret->capacity_ns = (int64_t)((double)ret->length_ns * cpus);
	ret->user_ns = program.user * tick_ns;
	ret->system_ns = program.system * tick_ns;
	ret->machine_ns = (int64_t)((double)(reading.busy * tick_ns) * cpus / allowed);
	cpu_interval_reconcile(ret);
	return NULL;
}

struct cprof_error *cpu_meter_watch(struct cpu_meter *meter, pid_t pid)
{
	vec_each (process, &meter->processes)
		if (process->pid == pid)
			return NULL;
	TRY_ALLOC(vec_push(&meter->processes, (struct metered_process){.pid = pid}));
	return NULL;
}

struct cprof_error *cpu_meter_init(struct cpu_meter *meter, pid_t pid, int64_t now)
{
	AUTO_BUFFER struct buffer groups = {0};
	TRY(read_process_file(pid, "cgroup", &groups));
	TRY(read_text("/proc/self/mountinfo", &meter->text));
	TRY(cgroup_cpu_quota(buffer_span(&groups), buffer_span(&meter->text), &meter->quota));
	TRY(cpu_meter_watch(meter, pid));
	struct cpu_interval none;
	return cpu_meter_read(meter, now, &none);
}

void cpu_meter_deinit(struct cpu_meter *meter)
{
	vec_free(&meter->processes);
	vec_free(&meter->busy);
	buffer_deinit(&meter->text);
}
