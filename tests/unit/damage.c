/* Every cut and every flipped bit: a refusal or, where there is a checksum, the same profile. */
#include "codec/stream.h"
#include "support/codecs.h"
#include "support/random_profile.h"
#include "support/shell.h"

static void make_file(const char *path, struct buffer *out)
{
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	random_profile(3, out);
	assert_ok(read_bytes(buffer_span(out), &profile));
	profile->samples.len = MIN(profile->samples.len, 8);
	profile_samples_changed(profile);
	write_bytes(profile, path, out);
}

/* False if the bytes are refused. Otherwise `out` gets the profile, encoded again. */
static bool reread(struct span bytes, struct buffer *out)
{
	AUTO_PROFILE struct cprof_profile *profile = NULL;
	struct cprof_error *err = read_bytes(bytes, &profile);
	if (err)
		cr_assert(err->place || err->code != CPROF_ERR_CORRUPT, "no place in: %s", err->message);
	else
		write_bytes(profile, "x.pb", out);
	cprof_error_destroy(err);
	return !err;
}

static void damage(const char *path, bool has_checksum)
{
	AUTO_BUFFER struct buffer file = {0};
	AUTO_BUFFER struct buffer sound = {0};
	AUTO_BUFFER struct buffer got = {0};
	make_file(path, &file);
	cr_assert(reread(buffer_span(&file), &sound));
	for (size_t size = 0; size < file.len; size++)
		cr_assert(!reread(span_head(buffer_span(&file), size), &got) || !has_checksum, "cut at %zu",
		          size);
	for (size_t bit = 0; bit < file.len * 8; bit++) {
		file.data[bit / 8] ^= (char)(1 << bit % 8);
		if (reread(buffer_span(&file), &got) && has_checksum)
			cr_assert(span_equal(buffer_span(&sound), buffer_span(&got)), "bit %zu", bit);
		file.data[bit / 8] ^= (char)(1 << bit % 8);
	}
}

Test(damage, cprof)
{
	damage("x.cprof", true);
}

Test(damage, pprof_in_gzip)
{
	damage("x.pb.gz", true);
}

Test(damage, plain_pprof)
{
	damage("x.pb", false);
}

Test(damage, a_live_recording_reads_up_to_its_last_whole_frame)
{
	enum { FLUSHES = 4 };
	enter_scratch();
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	struct stream *stream;
	size_t ends[FLUSHES];
	assert_ok(profile_add_type(profile, SPAN("samples"), SPAN("count")));
	assert_ok(stream_open("live.cprof", profile, &stream));
	for (int i = 0; i < FLUSHES; i++) {
		uint32_t frame =
		    profile_add_frame(profile, (struct function){profile_add_text(profile, "f")}, i);
		assert_ok(profile_add_sample(
		    profile, (struct sample){profile_add_stack(profile, &frame, 1), 0, NO_TIME},
		    &(int64_t){1}));
		assert_ok(stream_flush(stream));
		ends[i] = read_file("live.cprof").size;
	}
	stream_destroy(stream);

	struct span file = read_file("live.cprof");
	for (size_t size = ends[0], whole = 0; size <= file.size; size++) {
		AUTO_PROFILE struct cprof_profile *got = NULL;
		whole += whole < FLUSHES && size == ends[whole];
		assert_ok(read_bytes(span_head(file, size), &got));
		cr_assert_eq(got->samples.len, whole);
		cr_assert_eq(got->warnings.len, 1);
	}
}
