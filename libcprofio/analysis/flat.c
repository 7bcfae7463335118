#include "analysis/flat.h"

bool flat_start(flat_table *table, size_t rows)
{
	if (!vec_resize(table, rows))
		return false;
	for (size_t row = 0; row < rows; row++)
		table->items[row].row = row;
	return true;
}

void flat_add(flat_table *table, const struct subject *subject, size_t sample, struct row_path path)
{
	if (!path.len)
		return;
	struct tally tally = tally_of_sample(subject, sample);
	uint32_t stamp = sample + 1;
	struct flat_row *leaf = &table->items[path.rows[0]];
	tally_add(&leaf->self, tally);
	tally_add(&leaf->total, tally);
	leaf->seen = stamp;

	tally = tally_for_callers(subject, tally);
	for (size_t i = 1; i < path.len; i++) {
		struct flat_row *caller = &table->items[path.rows[i]];
		/* A mask, because recursion makes a branch here unpredictable. */
		int64_t first = -(int64_t)(caller->seen != stamp);
		tally_add(&caller->total,
		          (struct tally){tally.after & first, tally.before & first, tally.count & first});
		caller->seen = stamp;
	}
}

struct cprof_error *flat_sum(flat_table *table, const struct subject *subject, struct rows *rows)
{
	TRY_ALLOC(flat_start(table, rows->rows.len));
	const struct cprof_profile *profile = subject->profile;
	for (size_t i = 0; i < profile->samples.len; i++)
		flat_add(table, subject, i, rows_of_sample(rows, &profile->samples.items[i]));
	return NULL;
}

static int compare_rows(const void *first, const void *second, void *rows)
{
	const struct flat_row *a = first, *b = second;
	int order = tally_compare(a->self, b->self);
	if (!order)
		order = tally_compare(a->total, b->total);
	return order ? order : span_compare(rows_name(rows, a->row), rows_name(rows, b->row));
}

/* Gathers candidates at the front, and halves them whenever there are twice as many as wanted. */
void flat_sort(flat_table *table, const struct rows *rows, size_t limit)
{
	flat_table best = {table->items};
	const struct flat_row *last = NULL; /* of the best so far */
	vec_each (row, table) {
		if (last && compare_rows(row, last, (void *)rows) > 0)
			continue;
		struct flat_row candidate = *row;
		*row = best.items[best.len];
		best.items[best.len++] = candidate;
		if (limit && best.len / 2 == limit) {
			vec_sort_with(&best, compare_rows, (void *)rows);
			best.len = limit;
			last = &best.items[limit - 1];
		}
	}
	vec_sort_with(&best, compare_rows, (void *)rows);
}

struct cprof_error *flat_build(flat_table *table, const struct subject *subject, struct rows *rows,
                               size_t limit)
{
	TRY(flat_sum(table, subject, rows));
	size_t kept = 0;
	vec_each (row, table)
		if (tally_change(row->self) || tally_change(row->total))
			table->items[kept++] = *row;
	table->len = kept;
	flat_sort(table, rows, limit);
	return NULL;
}
