#include "base/escape.h"
#include "base/map.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/table.h"
#include "base/unit.h"
#include "support/check.h"

Test(base, decimals_are_exact_and_round_half_away_from_zero)
{
	static const struct {
		const char *text;
		int decimals;
		enum number_status status;
		int64_t value;
	} rows[] = {
	    {"1.001", 6, NUMBER_OK, 1001000},
	    {"-2.5", 0, NUMBER_OK, -3},
	    {".49", 0, NUMBER_OK, 0},
	    {"1.5e3", 0, NUMBER_OK, 1500},
	    {"5e-7", 6, NUMBER_OK, 1},
	    {"-9223372036854775808", 0, NUMBER_OK, INT64_MIN},
	    {"9223372036854775808", 0, NUMBER_TOO_LARGE},
	    {"1e999999", 0, NUMBER_TOO_LARGE},
	    {".", 0, NUMBER_INVALID},
	    {"1x", 0, NUMBER_INVALID},
	};
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		int64_t value = 0;
		cr_expect_eq(number_parse_scaled(span_of(rows[i].text), rows[i].decimals, &value),
		             rows[i].status, "%s", rows[i].text);
		cr_expect(rows[i].status || value == rows[i].value, "%s", rows[i].text);
	}
	int64_t value;
	cr_expect(number_parse_times(SPAN("1.5"), 1024, &value) && value == 1536);
	cr_expect(number_parse_times(SPAN("-3."), 10, &value) && value == -30);
	cr_expect(!number_parse_times(SPAN(""), 1, &value) &&
	          !number_parse_times(SPAN("."), 1, &value));
	cr_expect(number_scale(INT64_MAX, 3, 3, &value) && value == INT64_MAX &&
	          !number_scale(INT64_MAX, 4, 3, &value));
}

Test(base, decimals_print_without_trailing_zeros)
{
	AUTO_BUFFER struct buffer out = {0};
	const int64_t values[] = {0, 1, -1500000, 2000000, INT64_MIN};
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		buffer_put_decimal(&out, values[i], 6);
		buffer_putc(&out, ' ');
	}
	cr_expect_str_eq(buffer_text(&out), "0 0.000001 -1.5 2 -9223372036854.775808 ");
}

Test(base, names_stay_text)
{
	static const char *const expected[] = {
	    [ESCAPE_TERMINAL] = "<\"\\\\x09\\x1b\xc3\xa9\\xff\\xc2\\x9b",
	    [ESCAPE_TSV] = "<\"\\\\\\t\\x1b\xc3\xa9\\xff\\xc2\\x9b",
	    [ESCAPE_JSON] = "<\\\"\\\\\\u0009\\u001b\xc3\xa9\\ufffd\\u009b",
	    [ESCAPE_XML] = "&lt;&quot;\\\\x09\\x1b\xc3\xa9\\xff\\xc2\\x9b",
	};
	for (size_t escape = 0; escape < COUNT_OF(expected); escape++) {
		AUTO_BUFFER struct buffer out = {0};
		escape_put(&out, SPAN("<\"\\\t\x1b\xc3\xa9\xff\xc2\x9b"), escape);
		cr_expect_str_eq(buffer_text(&out), expected[escape]);
	}
}

Test(base, units_meet_at_the_finer)
{
	int64_t a, b;
	cr_expect(unit_reconcile(SPAN("Milliseconds"), SPAN("us"), &a, &b) && a == 1000 && b == 1);
	cr_expect(unit_reconcile(SPAN("bytes"), SPAN("MB"), &a, &b) && a == 1 && b == 1 << 20);
	cr_expect(unit_reconcile(SPAN("widgets"), SPAN("widgets"), &a, &b) && a == 1 && b == 1);
	cr_expect(!unit_reconcile(SPAN("ms"), SPAN("count"), &a, &b) &&
	          !unit_reconcile(SPAN("widgets"), SPAN("gadgets"), &a, &b));
}

Test(base, a_table_agrees_with_a_map)
{
	CLEANUP(table_deinit) struct table table = {0};
	CLEANUP(map_deinit) struct map ids = {0};
	for (uint64_t i = 0, random = 7; i < 20000; i++) {
		uint64_t key = random_below(&random, 5000), *id = map_put(&ids, key);
		if (!*id) {
			*id = table_len(&table) + 1;
			if (key % 3 == 0)
				memcpy(table_append(&table, sizeof(key)), &key, sizeof(key));
		}
		if (table_intern(&table, &key, sizeof(key)) != *id - 1)
			cr_assert_fail("key %d", (int)key);
	}
	cr_expect_eq(table_len(&table), ids.entries.len);
	cr_assert(table_replace(&table, 9, "new", 3));
	cr_expect_eq(table_intern(&table, "new", 3), 9);
}

Test(base, a_map_forgets_only_the_key_that_is_removed)
{
	enum { KEYS = 600 };
	uint64_t expected[KEYS] = {0};
	CLEANUP(map_deinit) struct map map = {0};
	for (uint64_t i = 1, random = 5; i < 20000; i++) {
		uint64_t key = random_below(&random, KEYS), *value = map_get(&map, key);
		if ((value ? *value : 0) != expected[key])
			cr_assert_fail("key %d", (int)key);
		if (value)
			map_remove(&map, key);
		else
			*map_put(&map, key) = i;
		expected[key] = value ? 0 : i;
	}
	cr_expect_eq(map.index.len, map.entries.len);
}

Test(base, keys_sort_bytewise)
{
	enum { COUNT = 5000, LONGEST = 30 };
	static char keys[COUNT][LONGEST];
	static struct sort_item items[COUNT];
	uint64_t random = 3;
	int64_t sum = 0;
	for (size_t i = 0; i < COUNT; i++) {
		for (size_t n = 0; n < LONGEST; n++)
			keys[i][n] = "\0\0\0\0\0\0;\xff"[random_below(&random, 8)];
		items[i] = (struct sort_item){{keys[i], random_below(&random, LONGEST)}, (int64_t)i};
	}
	cr_assert(sort_by_key(items, COUNT));
	for (size_t i = 0; i < COUNT; i++) {
		sum += items[i].value;
		if (i && span_compare(items[i - 1].key, items[i].key) > 0)
			cr_assert_fail("item %zu", i);
	}
	cr_expect_eq(sum, COUNT * (COUNT - 1) / 2);
}

static struct cprof_error *fail_from_500(UNUSED void *context, size_t item, UNUSED unsigned worker)
{
	return item < 500 ? NULL : error_new(CPROF_ERR_CORRUPT, "item %zu.", item);
}

Test(base, the_first_failure_wins_on_any_number_of_threads)
{
	for (unsigned jobs = 1; jobs <= 8; jobs++)
		expect_error(parallel_for(jobs, 1000, fail_from_500, NULL), CPROF_ERR_CORRUPT, "item 500.");
}
