/* The views of cprof-report. docs/reports.md describes what each one writes. */
#pragma once

#include "analysis/subject.h"
#include "base/pattern.h"
#include "model/rows.h"
#include "render/grid.h"

struct view_options {
	enum format format;
	struct terminal terminal;
	struct rows_options rows;
	size_t limit;            /* 0 for all */
	const char *title;       /* may be NULL */
	struct pattern *pattern; /* for callers and source */
	text_vec source_dirs;
	bool inverted;
	int64_t threshold;                   /* of a tree or a flame graph */
	size_t name_width, bar_width, scale; /* of a histogram; 0 for the default */
};

/* The caller checks `out` for failure. What a view has to say beside its output becomes a warning
 * of the subject's profile. */
typedef struct cprof_error *view_writer(const struct subject *subject,
                                        const struct view_options *options, struct buffer *out);

view_writer view_top, view_histogram, view_collapsed, view_info;
view_writer view_tree, view_flamegraph, view_callers, view_call_sites, view_source, view_timeline;
