/* The command line of cprof-report. */
#pragma once

#include "binary/demangle.h"
#include "common/inputs.h"
#include "render/views.h"

enum view {
	VIEW_UNSET,
	VIEW_TOP,
	VIEW_HISTOGRAM,
	VIEW_COLLAPSED,
	VIEW_TREE,
	VIEW_CALLERS,
	VIEW_CALL_SITES,
	VIEW_SOURCE,
	VIEW_FLAMEGRAPH,
	VIEW_TIMELINE,
	VIEW_INFO,
};

/* For a number that the user has not given. */
#define NOT_GIVEN (-1)

/* Percentages, or NOT_GIVEN. */
struct gates {
	int64_t over, growth;
};

struct arguments {
	enum view view;
	struct view_options options;
	struct load_options load;
	struct load_options base; /* only its inputs are set */
	struct filter *filter;
	enum demangle_mode demangle;
	bool normalize, relative;
	struct gates gates;
};

/* Exits after --help, --version and a bad option. The error is for options that clash. Defaults
 * that do not depend on the profile are filled in. */
MUST_CHECK struct cprof_error *arguments_parse(struct arguments *arguments, int argc, char **argv);
void arguments_deinit(struct arguments *arguments);
