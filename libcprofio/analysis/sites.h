/* Frames as places in the source. Where rows tell frames apart by name, a site also tells them
 * apart by file and line. */
#pragma once

#include "model/rows.h"

struct site {
	uint32_t row; /* of its function */
	uint32_t file;
	int64_t line; /* 0 if unknown */
};

struct sites {
	struct rows rows; /* by function, with no root */
	struct table table;
	u32_vec functions; /* by site: that of its first frame */
	u32_vec ids;       /* for each item of rows.ids */
	u32_vec path;
};

/* Of the options, only those that change the names of functions count. Release `sites` also on
 * failure. */
MUST_CHECK struct cprof_error *sites_init(struct sites *sites, const struct cprof_profile *profile,
                                          struct rows_options options);
void sites_deinit(struct sites *sites);

static inline const struct site *sites_get(const struct sites *sites, uint32_t id)
{
	return (const struct site *)table_get(&sites->table, id).data;
}

/* A sample's sites, one for each of its rows, valid until the next call. */
struct row_path sites_of_sample(struct sites *sites, const struct sample *sample);
