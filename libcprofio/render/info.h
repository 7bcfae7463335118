/* The tables of the info view, which info.c puts together. */
#pragma once

#include "analysis/census.h"
#include "render/report.h"

struct info_value {
	int64_t total;
	struct measure measure;
};

struct info {
	struct report report;
	VEC(struct info_value) values; /* by type */
	struct measure period_measure;
	census_tasks processes, threads;
	census_module_list modules;
};

struct info_table {
	const char *key; /* NULL for a table that only people see */
	const char *title;
	struct grid grid;
};

enum { INFO_TABLES = 5 };

void info_list_tables(const struct info *info, struct info_table ret[INFO_TABLES]);
