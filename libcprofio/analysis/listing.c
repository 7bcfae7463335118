#include "analysis/listing.h"

#include "base/map.h"

/* Makes a routine for each function and file, and gives each site's. */
static struct cprof_error *group_sites(struct listing *listing, u32_vec *routine_of)
{
	const struct sites *sites = &listing->sites;
	CLEANUP(map_deinit) struct map known = {0}; /* holds an index plus one */
	for (size_t id = 0; id < table_len(&sites->table); id++) {
		const struct site *site = sites_get(sites, id);
		uint64_t *place = map_put(&known, map_pair(site->row, site->file));
		TRY_ALLOC(place);
		if (!*place) {
			const struct function *function =
			    profile_function(sites->rows.profile, sites->functions.items[id]);
			struct routine routine = {site->row, site->file, function->start_line,
			                          function->end_line};
			TRY_ALLOC(vec_push(&listing->routines, routine));
			*place = listing->routines.len;
		}
		TRY_ALLOC(vec_push(routine_of, *place - 1));
	}
	return NULL;
}

static struct cprof_error *sum_samples(struct listing *listing, const struct subject *subject,
                                       const u32_vec *routine_of)
{
	AUTO_VEC flat_table sums = {0};
	AUTO_FREE uint32_t *routines = calloc(listing->sites.path.cap, sizeof(*routines));
	TRY_ALLOC(flat_start(&listing->lines, routine_of->len) &&
	          flat_start(&sums, listing->routines.len) && routines);
	for (size_t i = 0; i < subject->profile->samples.len; i++) {
		struct row_path path =
		    sites_of_sample(&listing->sites, &subject->profile->samples.items[i]);
		flat_add(&listing->lines, subject, i, path);
		for (size_t n = 0; n < path.len; n++)
			routines[n] = routine_of->items[path.rows[n]];
		flat_add(&sums, subject, i, (struct row_path){routines, path.len});
	}
	vec_each (sum, &sums) {
		listing->routines.items[sum->row].self = sum->self;
		listing->routines.items[sum->row].total = sum->total;
	}
	return NULL;
}

static int compare_lines(const void *first, const void *second, void *sites)
{
	const struct site *a = sites_get(sites, ((const struct flat_row *)first)->row);
	const struct site *b = sites_get(sites, ((const struct flat_row *)second)->row);
	return COMPARE(map_pair(a->row, a->file), map_pair(b->row, b->file))
	           ?: COMPARE(a->line, b->line);
}

/* Keeps the lines that have a value in a routine that matches, and hands each routine its own. */
static struct cprof_error *select_lines(struct listing *listing, const u32_vec *routine_of,
                                        struct pattern *pattern)
{
	const struct rows *rows = &listing->sites.rows;
	AUTO_VEC VEC(bool) matches = {0};
	vec_each (routine, &listing->routines) {
		bool match = pattern_matches(pattern, rows_name(rows, routine->row)) ||
		             (routine->file &&
		              pattern_matches(pattern, profile_string(rows->profile, routine->file)));
		TRY_ALLOC(vec_push(&matches, match));
	}
	size_t kept = 0;
	vec_each (line, &listing->lines)
		if (matches.items[routine_of->items[line->row]] &&
		    (line->total.after || line->total.before))
			listing->lines.items[kept++] = *line;
	listing->lines.len = kept;
	vec_sort_with(&listing->lines, compare_lines, &listing->sites);
	for (size_t i = kept; i--;) {
		struct routine *routine =
		    &listing->routines.items[routine_of->items[listing->lines.items[i].row]];
		routine->first = i;
		routine->count++;
	}
	return pattern_error(pattern);
}

static int compare_routines(const void *first, const void *second, void *context)
{
	const struct routine *a = first, *b = second;
	const struct rows *rows = context;
	return tally_compare(a->total, b->total)
	           ?: span_compare(rows_name(rows, a->row), rows_name(rows, b->row))
	           ?: span_compare(profile_string(rows->profile, a->file),
	                           profile_string(rows->profile, b->file));
}

struct cprof_error *listing_build(struct listing *listing, const struct subject *subject,
                                  const struct rows_options *options, struct pattern *pattern)
{
	AUTO_VEC u32_vec routine_of = {0};
	TRY(sites_init(&listing->sites, subject->profile, *options));
	TRY(group_sites(listing, &routine_of));
	if (!routine_of.len)
		return NULL;
	TRY(sum_samples(listing, subject, &routine_of));
	TRY(select_lines(listing, &routine_of, pattern));
	size_t kept = 0;
	vec_each (routine, &listing->routines)
		if (routine->count)
			listing->routines.items[kept++] = *routine;
	listing->routines.len = kept;
	vec_sort_with(&listing->routines, compare_routines, &listing->sites.rows);
	return NULL;
}

void listing_deinit(struct listing *listing)
{
	sites_deinit(&listing->sites);
	vec_free(&listing->routines);
	vec_free(&listing->lines);
}
