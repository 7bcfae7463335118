#include "codec/codec.h"
#include "codec/gperftools/gperftools.h"

static bool probe_gperftools(struct span head)
{
	return gperftools_is_cpu(head) || gperftools_is_heap(head);
}

/* Addresses mean nothing without the map at the end, so the file is read whole. */
static struct cprof_error *read_gperftools(struct input *in,
                                           const struct read_options *options UNUSED,
                                           struct cprof_profile *profile)
{
	struct span bytes;
	TRY(input_peek(in, INPUT_ALL, &bytes));
	if (!probe_gperftools(bytes))
		return error_at_byte(0, "expected the header of a CPU or heap profile of gperftools");
	TRY((gperftools_is_cpu(bytes) ? gperftools_read_cpu : gperftools_read_heap)(bytes, profile));
	input_skip(in, bytes.size);
	return profile_error(profile);
}

const struct codec codec_gperftools = {
    .name = "gperftools",
    .binary = true,
    .probe = probe_gperftools,
    .read = read_gperftools,
};
