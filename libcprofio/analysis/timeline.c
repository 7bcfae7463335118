#include "analysis/timeline.h"

#include "base/map.h"

enum { USUAL_STEPS = 40 };

static int64_t end_of(int64_t start, __int128 length)
{
	return (int64_t)MIN(start + MAX(length, 0), INT64_MAX);
}

static int64_t last_time(const struct cprof_profile *profile)
{
	int64_t last = NO_TIME;
	vec_each (sample, &profile->samples)
		last = MAX(last, sample->time);
	return last;
}

/* Samples can outlast the intervals: those of a longer base, or of a recorder that was killed. */
static struct cprof_error *cover_rest(slice_list *slices, int64_t last, size_t limit)
{
	struct slice *latest = &vec_last(slices);
	if (slices->len == limit ||
	    last <= end_of(latest->end_ns, (__int128)latest->end_ns - latest->start_ns)) {
		latest->end_ns = MAX(latest->end_ns, last);
		return NULL;
	}
	struct slice rest = {latest->end_ns, last};
	TRY_ALLOC(vec_push(slices, rest));
	return NULL;
}

static struct cprof_error *slice_intervals(slice_list *slices, const struct cprof_profile *profile,
                                           size_t limit)
{
	size_t count = profile->intervals.len, joined = limit ? (count - 1) / limit + 1 : 1;
	for (size_t i = 0; i < count; i += joined) {
		const struct cpu_interval *first = &profile->intervals.items[i];
		size_t taken = MIN(joined, count - i);
		struct slice slice = {first->start_ns,
		                      end_of(first[taken - 1].start_ns, first[taken - 1].length_ns)};
		slice.measured = cpu_use_of(first, taken, &slice.use);
		TRY_ALLOC(vec_push(slices, slice));
	}
	return cover_rest(slices, last_time(profile), limit);
}

/* The least of 1, 2 or 5 ms times a power of ten that covers the length in so many steps. */
static __int128 step_for(__int128 length, size_t steps)
{
	for (__int128 decade = NS_PER_SECOND / 1000;; decade *= 10)
		for (int factor = 1; factor <= 5; factor += 2 * factor - 1)
			if (length / (decade * factor) < steps)
				return decade * factor;
}

static struct cprof_error *slice_evenly(slice_list *slices, const struct cprof_profile *profile,
                                        size_t limit)
{
	int64_t first = INT64_MAX, last = last_time(profile);
	vec_each (sample, &profile->samples)
		if (sample->time != NO_TIME)
			first = MIN(first, sample->time);
	if (last == NO_TIME)
		return NULL;
	size_t steps = limit ? MIN(limit, MAX(profile->samples.len, USUAL_STEPS)) : USUAL_STEPS;
	__int128 step = step_for((__int128)last - first, steps);
	for (__int128 start = first; start <= last; start += step)
		TRY_ALLOC(vec_push(slices, (struct slice){(int64_t)start, end_of((int64_t)start, step)}));
	return NULL;
}

/* The index of the last slice to have started by a time, or else of the first. */
static size_t slice_at(const slice_list *slices, int64_t time)
{
	size_t started = LOWER_BOUND(slices->len, i, slices->items[i].start_ns <= time);
	return MAX(started, 1) - 1;
}

static void offer(struct slice *slice, const struct rows *rows, uint32_t row, struct tally tally)
{
	int order = tally_compare(tally, slice->hottest);
	if (!order && slice->hottest_row != TABLE_NONE)
		order = span_compare(rows_name(rows, row), rows_name(rows, slice->hottest_row));
	if (order < 0) {
		slice->hottest = tally;
		slice->hottest_row = row;
	}
}

static struct cprof_error *find_hottest(slice_list *slices, const struct subject *subject,
                                        struct rows *rows)
{
	CLEANUP(map_deinit) struct map places = {0}; /* from slice and row to an index plus one */
	AUTO_VEC VEC(struct tally) sums = {0};
	for (size_t i = 0; i < subject->profile->samples.len; i++) {
		const struct sample *sample = &subject->profile->samples.items[i];
		if (sample->time == NO_TIME)
			continue;
		size_t slice = slice_at(slices, sample->time);
		tally_add(&slices->items[slice].tally, tally_of_sample(subject, i));
		struct row_path path = rows_of_sample(rows, sample);
		if (!path.len)
			continue;
		uint64_t *place = map_put(&places, map_pair(slice, path.rows[0]));
		TRY_ALLOC(place && vec_resize(&sums, places.entries.len));
		*place = *place ?: sums.len;
		tally_add(&sums.items[*place - 1], tally_of_sample(subject, i));
	}
	vec_each (slice, slices)
		slice->hottest_row = TABLE_NONE;
	for (size_t i = 0; i < sums.len; i++) {
		uint64_t key = places.entries.items[i].key;
		offer(&slices->items[key >> 32], rows, (uint32_t)key, sums.items[i]);
	}
	return NULL;
}

/* Samples without times would make a timeline look idle. */
static struct cprof_error *check_times(const struct subject *subject, size_t from, size_t to,
                                       const char *which)
{
	for (size_t i = from; i < to; i++)
		if (subject->profile->samples.items[i].time != NO_TIME)
			return NULL;
	return from == to ? NULL
	                  : error_new(CPROF_ERR_INCOMPATIBLE,
	                              "the %s has no sample times; --timeline needs a recording as it "
	                              "was made, since merging drops them",
	                              which);
}

/* Those of several recordings overlap, and say nothing about any one moment. */
static bool has_one_run_of_intervals(const struct cprof_profile *profile)
{
	const struct cpu_interval *intervals = profile->intervals.items;
	for (size_t i = 1; i < profile->intervals.len; i++)
		if (intervals[i].start_ns < end_of(intervals[i - 1].start_ns, intervals[i - 1].length_ns))
			return false;
	return profile->intervals.len;
}

struct cprof_error *timeline_build(slice_list *slices, const struct subject *subject,
                                   struct rows *rows, size_t limit)
{
	const struct cprof_profile *profile = subject->profile;
	TRY(check_times(subject, 0, subject->first_base, "profile"));
	TRY(check_times(subject, subject->first_base, profile->samples.len, "base"));
	TRY((has_one_run_of_intervals(profile) ? slice_intervals : slice_evenly)(slices, profile,
	                                                                         limit));
	return find_hottest(slices, subject, rows);
}
