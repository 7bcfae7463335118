#include "render/info.h"

enum {
	NAME,
	UNIT,
	VALUE,
	DEFAULT,
	PID,
	TID,
	COMM,
	SAMPLES,
	MISSED,
	TRUNCATED,
	INTERVAL,
	BIAS,
	DURATION,
	BUILD_ID,
	SYMBOLS,
	NOTE
};

static const struct cprof_profile *profile_of(const struct info *info)
{
	return info->report.subject->profile;
}

static void fill_value(const void *context, size_t type, struct grid_row *row)
{
	const struct info *info = context;
	const struct cprof_profile *profile = profile_of(info);
	struct value_type value = profile->types.items[type];
	row->cells[NAME] = report_string(&info->report, value.name);
	row->cells[UNIT] = cell_name(report_unit(profile, value));
	row->cells[VALUE] =
	    cell_quantity(info->values.items[type].total, &info->values.items[type].measure);
	row->cells[DEFAULT] = cell_flag(type == value_default(profile), "default");
}

static void fill_task(const struct info *info, const struct census_task *task, struct grid_row *row)
{
	const struct report *report = &info->report;
	row->cells[PID] = cell_if(task->pid != NO_TASK_ID, cell_integer(task->pid));
	row->cells[TID] = cell_if(task->tid != NO_TASK_ID, cell_integer(task->tid));
	row->cells[COMM] = report_string(report, task->comm);
	row->cells[NAME] = report_string(report, task->name);
	row->cells[VALUE] = report_value(report, task->tally.after);
	if (report->subject->count_type != NO_TYPE && !report->subject->count_stays)
		row->cells[SAMPLES] = cell_quantity(task->tally.count, &report->count_measure);
}

static void fill_thread(const void *context, size_t index, struct grid_row *row)
{
	const struct info *info = context;
	fill_task(info, &info->threads.items[index], row);
}

static struct cell cell_timing(const struct timing *timing)
{
	return cell_if(timing->count > 0, (struct cell){CELL_TIMING, .timing = timing});
}

/* A profile that has no record of its sampler still names processes in its labels. */
static void fill_process(const void *context, size_t index, struct grid_row *row)
{
	const struct info *info = context;
	if (!profile_of(info)->processes.len) {
		fill_task(info, &info->processes.items[index], row);
		return;
	}
	const struct process_health *process = &profile_of(info)->processes.items[index];
	row->cells[PID] = cell_if(process->pid, cell_integer(process->pid));
	row->cells[COMM] = report_string(&info->report, process->comm);
	row->cells[SAMPLES] = cell_integer(process->samples);
	row->cells[MISSED] = cell_integer(process->missed);
	row->cells[TRUNCATED] = cell_integer(process->truncated);
	row->cells[INTERVAL] = cell_if(process->interval_ns, cell_duration(process->interval_ns));
	row->cells[BIAS] = cell_timing(&process->bias);
	row->cells[DURATION] = cell_timing(&process->duration);
}

static const char *symbol_status(const struct census_module *module)
{
	if (!module->named)
		return "none";
	if (module->named < module->locations)
		return "partial";
	return module->with_lines ? "lines" : "functions";
}

static void fill_module(const void *context, size_t index, struct grid_row *row)
{
	const struct info *info = context;
	const struct census_module *module = &info->modules.items[index];
	const struct mapping *mapping = profile_mapping(profile_of(info), module->mapping);
	row->cells[NAME] = report_string(&info->report, mapping->file);
	row->cells[BUILD_ID] = cell_toned(report_string(&info->report, mapping->build_id), TONE_FAINT);
	row->cells[VALUE] = report_value(&info->report, module->self.after);
	row->cells[SYMBOLS] =
	    cell_toned(cell_word(symbol_status(module)), module->named ? TONE_PLAIN : TONE_WARM);
	row->cells[NOTE] = report_string(&info->report, mapping->note);
}

static const struct grid_column value_data[] = {
    {"name", NAME}, {"unit", UNIT}, {"total", VALUE}, {"default", DEFAULT}, {0}};
static const struct grid_column value_text[] = {
    {"total", VALUE}, {"name", NAME}, {"unit", UNIT}, {"", DEFAULT}, {0}};

static const struct grid_column process_data[] = {
    {"pid", PID},
    {"comm", COMM},
    {"samples", SAMPLES},
    {"missed", MISSED},
    {"truncated", TRUNCATED},
    {"interval_ns", INTERVAL},
    {"bias_ns", BIAS},
    {"duration_ns", DURATION},
    {0},
};
static const struct grid_column process_text[] = {{"pid", PID},
                                                  {"samples", SAMPLES},
                                                  {"missed", MISSED},
                                                  {"cut", TRUNCATED},
                                                  {"interval", INTERVAL},
                                                  {"command", COMM},
                                                  {0}};
static const struct grid_column timing_text[] = {
    {"pid", PID}, {"bias", BIAS}, {"stack walk", DURATION}, {"command", COMM, COLUMN_SPARE}, {0}};

static const struct grid_column thread_data[] = {
    {"pid", PID},     {"tid", TID}, {"comm", COMM}, {"name", NAME}, {"samples", SAMPLES},
    {"value", VALUE}, {0}};
static const struct grid_column thread_text[] = {{"pid", PID},
                                                 {"tid", TID},
                                                 {"samples", SAMPLES},
                                                 {"value", VALUE},
                                                 {"name", NAME},
                                                 {"command", COMM, COLUMN_SPARE},
                                                 {0}};

static const struct grid_column module_data[] = {{"file", NAME},  {"build_id", BUILD_ID},
                                                 {"self", VALUE}, {"symbols", SYMBOLS},
                                                 {"note", NOTE},  {0}};
static const struct grid_column module_text[] = {{"self", VALUE},
                                                 {"symbols", SYMBOLS},
                                                 {"file", NAME},
                                                 {"build id", BUILD_ID, COLUMN_SPARE},
                                                 {0}};

static bool has_timings(const struct cprof_profile *profile)
{
	vec_each (process, &profile->processes)
		if (process->bias.count > 0 || process->duration.count > 0)
			return true;
	return false;
}

void info_list_tables(const struct info *info, struct info_table ret[INFO_TABLES])
{
	const struct cprof_profile *profile = profile_of(info);
	const struct report *report = &info->report;
	size_t processes = report_limit(report, profile->processes.len ?: info->processes.len);
	size_t threads = report_limit(report, info->threads.len);
	size_t modules = report_limit(report, info->modules.len);
	size_t timings = has_timings(profile) ? processes : 0;
	const struct info_table tables[INFO_TABLES] = {
	    {"values", "Values", {value_data, value_text, fill_value, info, info->values.len}},
	    {"processes", "Processes", {process_data, process_text, fill_process, info, processes}},
	    {NULL, "Sampler (min / mean / max)", {NULL, timing_text, fill_process, info, timings}},
	    {"threads", "Threads", {thread_data, thread_text, fill_thread, info, threads}},
	    {"modules", "Modules", {module_data, module_text, fill_module, info, modules}},
	};
	memcpy(ret, tables, sizeof(tables));
}
