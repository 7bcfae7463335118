/* Every cut and every flipped bit of a small file: it reads, or is refused with a place. */
#include "support/codecs.h"
#include "support/shell.h"

static bool reads(struct span bytes)
{
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	struct cprof_error *err = read_bytes(bytes, &profile);
	if (err)
		cr_assert(err->place || err->code != CPROF_ERR_CORRUPT, "no place in: %s", err->message);
	cprof_error_destroy(err);
	return !err;
}

/* A cut before `end`, where the format can tell that nothing is missing, must be refused. */
static void damage(const char *example, const char *end)
{
	run_ok("cp \"$CPROF_SOURCE\"/tests/fuzz/inputs/%s in", example);
	AUTO_BUFFER struct buffer file = {0};
	buffer_put(&file, read_file("in"));
	struct span bytes = buffer_span(&file);
	cr_assert(reads(bytes));
	size_t whole = end ? span_find(bytes, span_of(end)) - bytes.data : 0;
	for (size_t size = 0; size < file.len; size++)
		cr_assert(!reads(span_head(bytes, size)) || size >= whole, "%s cut at %zu", example, size);
	for (size_t bit = 0; bit < file.len * 8; bit++) {
		file.data[bit / 8] ^= (char)(1 << bit % 8);
		reads(bytes);
		file.data[bit / 8] ^= (char)(1 << bit % 8);
	}
}

Test(damaged_examples, gperftools)
{
	damage("gperftools/example-cpu", "00400000-");
	damage("gperftools/example-heap", NULL);
}

Test(damaged_examples, json)
{
	damage("speedscope/example", "]}}");
	damage("cpuprofile/example", "-200]}");
	damage("truffle/example", "cpusampler");
}

Test(damaged_examples, perf_script)
{
	damage("perf-script/example", NULL);
}
