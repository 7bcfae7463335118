#include "record/cpu_meter.h"

#include "base/number.h"
#include "base/proc.h"
#include "record/cgroup.h"

/* What has changed since the last reading. */
struct reading {
	struct cpu_times own, children, departed;
	struct affinity affinity; /* of any process */
	int64_t busy;
};

static int64_t ticks_to_ns(uint64_t ticks)
{
	return (int64_t)ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

static int64_t timeval_to_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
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
	struct cpu_times own = {ticks_to_ns(stat->user), ticks_to_ns(stat->system)};
	struct cpu_times children = {ticks_to_ns(stat->children_user),
	                             ticks_to_ns(stat->children_system)};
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
		TRY(proc_read(&meter->text, "/proc/%d/stat", process->pid));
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
static int64_t busy_ns(struct span columns)
{
	enum { IDLE = 3, IOWAIT = 4, COLUMNS = 8 };
	int64_t busy = 0, ticks;
	for (int i = 0; i < COLUMNS && number_parse_i64(span_take_word(&columns), &ticks); i++)
		busy += i == IDLE || i == IOWAIT ? 0 : ticks;
	return ticks_to_ns(busy);
}

static struct cprof_error *read_machine(struct cpu_meter *meter, struct reading *reading)
{
	TRY(proc_read(&meter->text, "/proc/stat"));
	if (!meter->text.len)
		meter->busy.len = 0;
	for (struct span rest = buffer_span(&meter->text), line; span_split(&rest, '\n', &line);) {
		struct span name = span_take_word(&line);
		uint64_t cpu;
		if (!span_starts(name, SPAN("cpu")) || !number_parse_u64(span_from(name, 3), 10, &cpu))
			continue;
		TRY_ALLOC(cpu < meter->busy.len || vec_resize(&meter->busy, cpu + 1));
		int64_t busy = busy_ns(line);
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

struct cprof_error *cpu_meter_read(struct cpu_meter *meter, int64_t now,
                                   const struct rusage *reaped, struct cpu_interval *ret)
{
	*ret = (struct cpu_interval){.start_ns = meter->last_ns};
	meter->last_ns = now;
	bool had_reading = meter->busy.len;
	struct reading reading = {0};
	if (reaped) {
		reading.children =
		    (struct cpu_times){timeval_to_ns(reaped->ru_utime), timeval_to_ns(reaped->ru_stime)};
		reading.affinity = meter->affinity;
	}
	TRY(read_processes(meter, &reading));
	meter->affinity = reading.affinity;
	TRY(read_machine(meter, &reading));
	struct cpu_times program = program_times(meter, &reading);
	double allowed = CPU_COUNT_S(sizeof(reading.affinity), reading.affinity.sets);
	if (!had_reading || !meter->busy.len || allowed == 0)
		return NULL;

	double cpus = MIN(allowed, meter->quota);
	ret->length_ns = now - ret->start_ns;
	ret->capacity_ns = (int64_t)((double)ret->length_ns * cpus);
	ret->user_ns = program.user;
	ret->system_ns = program.system;
	ret->machine_ns = (int64_t)((double)reading.busy * cpus / allowed);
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

/* Children from before the recording would otherwise bring all their past time when they end. */
static struct cprof_error *watch_family(struct cpu_meter *meter, pid_t pid)
{
	TRY(cpu_meter_watch(meter, pid));
	for (size_t i = 0; i < meter->processes.len; i++) {
		pid_t parent = meter->processes.items[i].pid;
		TRY(proc_read(&meter->text, "/proc/%d/task/%d/children", parent, parent));
		struct span rest = buffer_span(&meter->text);
		for (uint64_t child; number_parse_u64(span_take_word(&rest), 10, &child);)
			TRY(cpu_meter_watch(meter, (pid_t)child));
	}
	return NULL;
}

struct cprof_error *cpu_meter_init(struct cpu_meter *meter, pid_t pid, int64_t now)
{
	AUTO_BUFFER struct buffer groups = {0};
	TRY(proc_read(&groups, "/proc/%d/cgroup", pid));
	TRY(proc_read(&meter->text, "/proc/self/mountinfo"));
	TRY(cgroup_cpu_quota(buffer_span(&groups), buffer_span(&meter->text), &meter->quota));
	TRY(watch_family(meter, pid));
	struct cpu_interval none;
	return cpu_meter_read(meter, now, NULL, &none);
}

void cpu_meter_deinit(struct cpu_meter *meter)
{
	vec_free(&meter->processes);
	vec_free(&meter->busy);
	buffer_deinit(&meter->text);
}
