/* Loads profiles, keeps one section of the source, and walks what is left. It is also valid C++.
 *
 *     cc hot_spots.c $(pkg-config --cflags --libs cprofio) && ./a.out src/ run.cprof */
#include <cprof/io.h>

#include <inttypes.h>
#include <stdio.h>

struct summary {
	size_t value, deepest;
	int64_t total;
};

static bool add_to_summary(const struct cprof_sample *sample, void *context)
{
	struct summary *summary = (struct summary *)context;
	summary->total += sample->values[summary->value];
	if (sample->frame_count > summary->deepest)
		summary->deepest = sample->frame_count;
	return true;
}

static bool print_row(const struct cprof_row *row, void *context)
{
	int *rows_left = (int *)context;
	printf("%" PRId64 "\t%s\n", row->self, row->name);
	return --*rows_left > 0;
}

static struct cprof_error *show(struct cprof_profile *profile, const char *section)
{
	const struct cprof_rule rule = {"section", section};
	struct summary summary = {cprof_find_value(profile, NULL), 0, 0};
	int rows_left = 10;
	struct cprof_error *err;
	if ((err = cprof_filter(profile, &rule, 1)) ||
	    (err = cprof_aggregate(profile, NULL, CPROF_BY_LINE, print_row, &rows_left)) ||
	    (err = cprof_walk(profile, add_to_summary, &summary)))
		return err;
	printf("%" PRId64 " %s in all, at most %zu frames deep\n", summary.total,
	       cprof_value(profile, summary.value).unit, summary.deepest);
	for (size_t i = 0; cprof_warning(profile, i); i++)
		fprintf(stderr, "hot_spots: %s\n", cprof_warning(profile, i));
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fputs("usage: hot_spots SECTION PROFILE...\n", stderr);
		return 2;
	}
	struct cprof_profile *profile = NULL;
	struct cprof_error *err = cprof_load((const char *const *)argv + 2, argc - 2, NULL, &profile);
	if (!err)
		err = show(profile, argv[1]);
	cprof_destroy(profile);
	if (!err)
		return 0;
	fprintf(stderr, "hot_spots: %s\n", cprof_error_message(err));
	cprof_error_destroy(err);
	return 1;
}
