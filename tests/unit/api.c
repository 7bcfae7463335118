/* The public calls of <cprof/io.h>. */
#include <cprof/io.h>

#include "base/buffer.h"
#include "support/check.h"
#include "support/shell.h"

static struct cprof_profile *make(const char *unit, int64_t value)
{
	const struct cprof_frame frames[] = {
	    {"leaf", "a.c", 3, 0x1010}, {.address = 0x1020}, {"main", "main.c", 9}};
	const struct cprof_label labels[] = {{"user", "ann"}, {"size", NULL, 64, "bytes"}};
	struct cprof_profile *profile;
	assert_ok(cprof_create(&(struct cprof_value_type){"cpu", unit}, 1, &profile));
	assert_ok(cprof_add_module(profile, "/no/such/app", "ab12", 0x1000, 0x2000, 0));
	assert_ok(
	    cprof_add_sample(profile, &(struct cprof_sample){frames, 3, &value, labels, 2, true, 77}));
	return profile;
}

static bool put_sample(const struct cprof_sample *sample, void *out)
{
	for (const struct cprof_frame *frame = sample->frames;
	     frame < sample->frames + sample->frame_count; frame++)
		buffer_printf(out, "%s|%s|%d|%x|%s ", frame->function, frame->file, (int)frame->line,
		              (unsigned)frame->address, frame->module);
	for (const struct cprof_label *label = sample->labels;
	     label < sample->labels + sample->label_count; label++)
		buffer_printf(out, "%s=%s%d%s ", label->key, label->text ? label->text : "",
		              (int)label->number, label->unit);
	buffer_printf(out, "%d at %d", (int)sample->values[0], (int)sample->time_ns);
	return true;
}

static bool put_row(const struct cprof_row *row, void *out)
{
	buffer_printf(out, "%s %d %d;", row->name, (int)row->self, (int)row->total);
	return true;
}

Test(api, what_is_built_is_saved_loaded_and_walked)
{
	enter_scratch();
	struct cprof_profile *profile = make("ms", 5);
	assert_ok(cprof_save(profile, "x.pb.gz", NULL));
	cprof_destroy(profile);
	struct cprof_load_options options = {sizeof(options), "pprof", .keep_times = true};
	assert_ok(cprof_load((const char *[]){"x.pb.gz"}, 1, &options, &profile));
	AUTO_BUFFER struct buffer out = {0};
	assert_ok(cprof_walk(profile, put_sample, &out));
	cr_expect_str_eq(buffer_text(&out), "leaf|a.c|3|1010|/no/such/app ||0|1020|/no/such/app "
	                                    "main|main.c|9|0| size=64bytes user=ann0 5 at 77");
	cr_expect(cprof_value_count(profile) == 1 && cprof_find_value(profile, NULL) == 0 &&
	          cprof_find_value(profile, "wall") == SIZE_MAX);
	cprof_destroy(profile);
}

Test(api, merge_filter_and_aggregate)
{
	struct cprof_profile *a = make("ms", 5), *b = make("us", 7), *sum;
	expect_error(cprof_merge(NULL, 0, &sum), CPROF_ERR_USAGE, "no profiles");
	assert_ok(cprof_merge((const struct cprof_profile *[]){b, a, a}, 3, &sum));
	cr_expect_str_eq(cprof_value(sum, 0).unit, "us");
	expect_error(cprof_filter(sum, &(struct cprof_rule){"sektion", "a.c"}, 1), CPROF_ERR_USAGE,
	             "no filter named");
	assert_ok(
	    cprof_filter(sum, (struct cprof_rule[]){{"hide-section", "a.c"}, {"ignore", "mian"}}, 2));
	expect_contains(cprof_warning(sum, 0), "nearest: main");
	AUTO_BUFFER struct buffer out = {0};
	assert_ok(cprof_aggregate(sum, NULL, CPROF_BY_FUNCTION, put_row, &out));
	assert_ok(cprof_aggregate(a, "cpu", CPROF_BY_MODULE, put_row, &out));
	cr_expect_str_eq(buffer_text(&out),
	                 "[app] 10007 10007;main 0 10007;/no/such/app 5 5;<unknown> 0 5;");
	cprof_destroy(a);
	cprof_destroy(b);
	cprof_destroy(sum);
}

Test(api, errors_and_warnings_name_the_file)
{
	struct cprof_profile *profile;
	write_file("in.folded", SPAN("a;b 1\nno count\n"));
	expect_error(cprof_load((const char *[]){"missing"}, 1, NULL, &profile), CPROF_ERR_OS,
	             "missing: cannot open");
	assert_ok(cprof_load((const char *[]){"in.folded"}, 1, NULL, &profile));
	expect_contains(cprof_warning(profile, 0), "in.folded: skipped 1 line");
	cr_expect_null(cprof_warning(profile, 1));
	cprof_destroy(profile);
}
