#include "cprof-report/gates.h"

#include "analysis/flat.h"
#include "common/console.h"
#include "render/report.h"

struct gate {
	const char *option;
	const char *verb, *whole; /* for the message */
	int64_t percent, total;
	int64_t (*amount)(const struct subject *subject, struct tally self);
};

static int64_t size_of(UNUSED const struct subject *subject, struct tally self)
{
	return self.after;
}

static int64_t growth_of(const struct subject *subject, struct tally self)
{
	return tally_is_noise(subject, self) ? 0 : tally_change(self);
}

static void name_row(const struct report *report, const struct gate *gate, struct span name,
                     int64_t amount)
{
	AUTO_BUFFER struct buffer text = {0};
	buffer_printf(&text, "%s ", gate->option);
	buffer_put_decimal(&text, gate->percent, PERCENT_DECIMALS);
	cell_put_between(&text, ": ", cell_name(name), gate->verb);
	cell_put_between(&text, "", report_value(report, amount), "");
	cell_put_between(&text, ", ", cell_percent(amount, gate->total), gate->whole);
	console_say("%s", buffer_text(&text));
}

struct cprof_error *gates_check(struct gates gates, const struct subject *subject,
                                const struct view_options *options, bool *ret)
{
	const struct gate table[] = {
	    {"--fail-over", " has ", " of the total", gates.over, side_total(subject, &subject->input),
	     size_of},
	    {"--fail-growth", " grew by ", " of the base's total", gates.growth,
	     side_total(subject, &subject->base), growth_of},
	};
	struct report report = report_start(subject, options, NULL);
	CLEANUP(rows_deinit) struct rows rows = {0};
	AUTO_VEC flat_table flat = {0};
	TRY(rows_init(&rows, subject->profile, &options->rows));
	TRY(flat_sum(&flat, subject, &rows));
	flat_sort(&flat, &rows, 0);
	*ret = false;
	for (const struct gate *gate = table; gate < table + COUNT_OF(table); gate++) {
		vec_each (row, &flat) {
			int64_t amount = gate->amount(subject, row->self);
			if (gate->percent == NOT_GIVEN ||
			    percent_compare(amount, gate->total, gate->percent) <= 0)
				continue;
			name_row(&report, gate, rows_name(&rows, row->row), amount);
			*ret = true;
		}
	}
	return NULL;
}
