#include "render/info.h"

#include "analysis/cpu_use.h"
#include "base/escape.h"

#include <time.h>

static void info_deinit(struct info *info)
{
	vec_free(&info->values);
	vec_free(&info->processes);
	vec_free(&info->threads);
	vec_free(&info->modules);
}

static struct cprof_error *gather(struct info *info)
{
	const struct subject *subject = info->report.subject;
	const struct cprof_profile *profile = subject->profile;
	for (size_t type = 0; type < profile->types.len; type++) {
		/* The subject's own value has the base's samples too. */
		struct info_value value = {
		    subject->input.kept,
		    measure_of(profile_string(profile, profile->types.items[type].unit))};
		if (type != subject->type)
			TRY(value_total(profile, type, &value.total));
		TRY_ALLOC(vec_push(&info->values, value));
	}
	info->period_measure = measure_of(profile_string(profile, profile->period_type.unit));
	TRY(census_processes(subject, &info->processes));
	TRY(census_threads(subject, &info->threads));
	return census_modules(subject, &info->modules);
}

static struct cell period_of(const struct info *info)
{
	int64_t period = info->report.subject->profile->period;
	return cell_if(period, cell_quantity(period, &info->period_measure));
}

static void put_title(const struct report *report, const char *title)
{
	buffer_putc(report->out, '\n');
	text_put_toned(report->out, span_of(title), TONE_COLD, report->options->terminal.colour);
	buffer_putc(report->out, '\n');
}

static void put_facts(const struct info *info)
{
	const struct report *report = &info->report;
	const struct cprof_profile *profile = report->subject->profile;
	char date[64] = "";
	time_t seconds = profile->time_ns / NS_PER_SECOND;
	struct tm parts;
	if (profile->time_ns && gmtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T UTC", &parts);
	cell_put_between(report->out, "started:  ", cell_if(*date, cell_word(date)), "\n");
	cell_put_between(report->out, "duration: ",
	                 cell_if(profile->duration_ns, cell_duration(profile->duration_ns)), "\n");
	cell_put_between(report->out, "period:   ", period_of(info), "\n");
	cell_put_between(report->out, "event:    ", report_string(report, profile->period_type.name),
	                 "\n");
	vec_each (comment, &profile->comments)
		cell_put_between(report->out, "comment:  ", report_string(report, *comment), "\n");
}

/* A note is a sentence that a column would cut, so notes follow the table of modules. */
static void put_notes(const struct info *info)
{
	const struct cprof_profile *profile = info->report.subject->profile;
	struct buffer *out = info->report.out;
	bool titled = false;
	for (size_t i = 0; i < report_limit(&info->report, info->modules.len); i++) {
		const struct mapping *mapping = profile_mapping(profile, info->modules.items[i].mapping);
		if (!mapping->note)
			continue;
		if (!titled)
			put_title(&info->report, "Symbols");
		titled = true;
		escape_put(out, span_basename(profile_string(profile, mapping->file)), ESCAPE_TERMINAL);
		buffer_puts(out, ": ");
		escape_put(out, profile_string(profile, mapping->note), ESCAPE_TERMINAL);
		buffer_putc(out, '\n');
	}
}

static void put_utilisation_text(const struct report *report, const struct cpu_use *use)
{
	put_title(report, "CPU utilisation");
	buffer_printf(report->out,
	              "CPUs:     %.4g\n"
	              "process:  %.1f%% (user %.1f%%, system %.1f%%); moving average %.1f%%\n"
	              "machine:  %.1f%%; moving average %.1f%%\n",
	              use->cpus, 100 * use->mean.process, 100 * use->user, 100 * use->system,
	              100 * use->recent.process, 100 * use->mean.machine, 100 * use->recent.machine);
	if (cpu_use_is_contended(use))
		buffer_printf(report->out,
		              "The machine was busy with other work, which took %.0f%% of these CPUs.\n",
		              100 * (use->mean.machine - use->mean.process));
}

static struct cprof_error *put_text(const struct info *info, const struct info_table *tables,
                                    const struct cpu_use *use)
{
	const struct report *report = &info->report;
	report_put_heading(report);
	put_facts(info);
	for (const struct info_table *table = tables; table < tables + INFO_TABLES; table++) {
		if (table->grid.rows)
			put_title(report, table->title);
		TRY(grid_put_text(&table->grid, report->options->terminal, report->out));
	}
	put_notes(info);
	if (use)
		put_utilisation_text(report, use);
	return NULL;
}

static void put_utilisation_data(struct document *document, const struct cpu_use *use)
{
	document_open_object(document, "utilisation");
	document_put(document, "cpus", cell_real(use->cpus));
	document_put(document, "process", cell_real(use->mean.process));
	document_put(document, "machine", cell_real(use->mean.machine));
	document_put(document, "user", cell_real(use->user));
	document_put(document, "system", cell_real(use->system));
	document_put(document, "process_recent", cell_real(use->recent.process));
	document_put(document, "machine_recent", cell_real(use->recent.machine));
	document_put(document, "contended", cell_flag(cpu_use_is_contended(use), ""));
	document_close(document);
}

static void put_data(const struct info *info, const struct info_table *tables,
                     const struct cpu_use *use)
{
	const struct report *report = &info->report;
	const struct cprof_profile *profile = report->subject->profile;
	struct document document;
	report_start_document(report, "info", &document);
	document_put(&document, "time_ns", cell_if(profile->time_ns, cell_integer(profile->time_ns)));
	document_put(&document, "duration_ns",
	             cell_if(profile->duration_ns, cell_duration(profile->duration_ns)));
	document_put(&document, "period", period_of(info));
	document_put(&document, "period_type", report_string(report, profile->period_type.name));
	document_put(
	    &document, "period_unit",
	    cell_if(profile->period_type.unit, cell_name(report_unit(profile, profile->period_type))));
	document_open_list(&document, "comments");
	vec_each (comment, &profile->comments)
		document_put(&document, NULL, cell_name(profile_string(profile, *comment)));
	document_close(&document);
	for (const struct info_table *table = tables; table < tables + INFO_TABLES; table++)
		if (table->key)
			grid_put_list(&table->grid, &document, table->key);
	if (use)
		put_utilisation_data(&document, use);
	else
		document_put(&document, "utilisation", (struct cell){0});
	document_close(&document);
}

struct cprof_error *view_info(const struct subject *subject, const struct view_options *options,
                              struct buffer *out)
{
	CLEANUP(info_deinit) struct info info = {report_start(subject, options, out)};
	TRY(gather(&info));
	struct info_table tables[INFO_TABLES];
	info_list_tables(&info, tables);

	const struct cprof_profile *profile = subject->profile;
	struct cpu_use utilisation;
	bool measured = cpu_use_of(profile->intervals.items, profile->intervals.len, &utilisation);
	if (options->format == FORMAT_TEXT)
		return put_text(&info, tables, measured ? &utilisation : NULL);
	put_data(&info, tables, measured ? &utilisation : NULL);
	return NULL;
}
