/* Seeded properties of the codecs and of merging, with protobuf-c as the oracle. */
#include "base/number.h"
#include "support/codecs.h"
#include "support/random_profile.h"
#include "transform/merge.h"

enum { SEEDS = 100, INPUTS = 6 };

static struct cprof_profile *read_seed(uint64_t seed)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct cprof_profile *profile;
	random_profile(seed, &bytes);
	assert_ok(read_bytes(buffer_span(&bytes), &profile));
	return profile;
}

static char *dump(const struct cprof_profile *profile, enum dump_detail detail)
{
	AUTO_BUFFER struct buffer bytes = {0};
	return dump_profile(write_bytes(profile, "x.pb", &bytes), detail);
}

Test(properties, nothing_is_lost_through_any_binary_format)
{
	static const char *const paths[] = {"x.cprof", "x.pb.gz", "x.pb"};
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO_BUFFER struct buffer bytes = {0};
		random_profile(seed, &bytes);
		AUTO_FREE char *before = dump_profile(buffer_span(&bytes), DUMP_EVERYTHING);
		for (size_t i = 0; i < COUNT_OF(paths); i++) {
			AUTO_PROFILE struct cprof_profile *profile = NULL;
			assert_ok(read_bytes(buffer_span(&bytes), &profile));
			write_bytes(profile, paths[i], &bytes);
		}
		AUTO_FREE char *after = dump_profile(buffer_span(&bytes), DUMP_EVERYTHING);
		cr_assert(!strcmp(before, after), "seed %d", (int)seed);
	}
}

Test(properties, collapsed_text_reads_back_as_itself)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO_PROFILE struct cprof_profile *profile = read_seed(seed);
		AUTO_PROFILE struct cprof_profile *again = NULL;
		AUTO_BUFFER struct buffer first = {0};
		AUTO_BUFFER struct buffer second = {0};
		if (!write_bytes(profile, "x.folded", &first).size)
			continue;
		assert_ok(read_bytes(buffer_span(&first), &again));
		cr_assert(span_equal(buffer_span(&first), write_bytes(again, "x.folded", &second)),
		          "seed %d", (int)seed);
	}
}

/* The sums of the second value by sample, made from dumps alone. */
struct sums {
	struct table keys;
	i64_vec values;
};

static void add_dump(struct sums *sums, const struct cprof_profile *profile, int sign)
{
	AUTO_FREE char *text = dump(profile, DUMP_SAMPLES);
	for (struct span line, rest = span_of(text); span_split(&rest, '\n', &line) && line.size;) {
		struct span key, count;
		int64_t value;
		span_split(&line, '\t', &key);
		span_split(&line, '\t', &count);
		cr_assert(number_parse_i64(line, &value));
		uint32_t id = table_intern(&sums->keys, key.data, key.size);
		cr_assert(vec_resize(&sums->values, table_len(&sums->keys)));
		sums->values.items[id] += sign * value;
	}
}

/* Destroys the two. */
static struct cprof_profile *merge_two(struct cprof_profile *a, struct cprof_profile *b)
{
	static const struct merge_options options;
	CLEANUP(merger_cleanup) struct merger *merger = NULL;
	struct cprof_profile *sum;
	assert_ok(merger_create(&options, false, &merger));
	assert_ok(merger_add(merger, a, "a"));
	assert_ok(merger_add(merger, b, "b"));
	assert_ok(merger_finish(merger, &sum));
	profile_destroy(a);
	profile_destroy(b);
	return sum;
}

static void expect_no_repeats(const struct cprof_profile *profile)
{
	struct sums sums = {0};
	add_dump(&sums, profile, 1);
	cr_expect_eq(sums.values.len, profile->samples.len);
	table_deinit(&sums.keys);
	vec_free(&sums.values);
}

Test(properties, merging_in_any_order_and_grouping_gives_the_sums)
{
	for (uint64_t seed = 0, random = 1; seed < SEEDS / 2; seed++) {
		struct sums sums = {0};
		struct cprof_profile *parts[INPUTS];
		for (size_t i = 0; i < INPUTS; i++)
			add_dump(&sums, parts[i] = read_seed(seed + i), 1);
		for (size_t left = INPUTS; left > 1; left--) {
			size_t first = random_below(&random, left);
			struct cprof_profile *taken = parts[first];
			parts[first] = parts[left - 1];
			size_t second = random_below(&random, left - 1);
			parts[second] = merge_two(taken, parts[second]);
		}
		add_dump(&sums, parts[0], -1);
		vec_each (difference, &sums.values)
			cr_assert_eq(*difference, 0, "seed %d", (int)seed);
		expect_no_repeats(parts[0]);
		profile_destroy(parts[0]);
		table_deinit(&sums.keys);
		vec_free(&sums.values);
	}
}
