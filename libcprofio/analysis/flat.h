/* The flat table: the self and total value of each row. */
#pragma once

#include "analysis/subject.h"
#include "model/rows.h"

struct flat_row {
	struct tally self, total;
	uint32_t row;
	uint32_t seen; /* the last sample that was added to the total, plus one */
};

typedef VEC(struct flat_row) flat_table;

/* Fills an empty table with the rows whose self or total is not zero, ordered by the size of self,
 * then of total, then by name. Unless `limit` is 0, only that many are put in order, and the
 * others follow them. */
MUST_CHECK struct cprof_error *flat_build(flat_table *table, const struct subject *subject,
                                          struct rows *rows, size_t limit);

/* Fills an empty table with every row, each at its id. */
MUST_CHECK struct cprof_error *flat_sum(flat_table *table, const struct subject *subject,
                                        struct rows *rows);

/* Puts a table in the order of flat_build. */
void flat_sort(flat_table *table, const struct rows *rows, size_t limit);

/* The steps of flat_sum, for paths of other ids. A sample counts once in a total, however often the
 * id is in its path. */
MUST_CHECK bool flat_start(flat_table *table, size_t rows);
void flat_add(flat_table *table, const struct subject *subject, size_t sample,
              struct row_path path);
