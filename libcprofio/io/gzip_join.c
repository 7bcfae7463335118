#include "io/gzip_join.h"

#include "io/input.h"
#include "io/output.h"

#define ZLIB_CONST
#include <zlib.h>

enum { STEP = 64 << 10, LEVEL = 3, GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };

static struct cprof_error *deflate_all(z_stream *zlib, struct input *in, struct buffer *out)
{
	for (int status = Z_OK; status != Z_STREAM_END;) {
		struct span bytes;
		TRY(input_peek(in, 1, &bytes));
		bytes = span_head(bytes, STEP);
		if (!(zlib->next_out = (Bytef *)buffer_room(out, STEP)))
			break;
		zlib->avail_out = STEP;
		zlib->next_in = (const Bytef *)bytes.data;
		zlib->avail_in = bytes.size;
		status = deflate(zlib, bytes.size ? Z_NO_FLUSH : Z_FINISH);
		out->len += STEP - zlib->avail_out;
		input_skip(in, bytes.size - zlib->avail_in);
	}
	return NULL;
}

struct cprof_error *gzip_join_members(const char *path)
{
	AUTO_INPUT struct input *in = NULL;
	AUTO_OUTPUT struct output out = {0};
	TRY(output_open(&out, path));
	z_stream zlib = {0};
	TRY_ALLOC(deflateInit2(&zlib, LEVEL, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
	                       Z_DEFAULT_STRATEGY) == Z_OK);
	struct cprof_error *err = input_open(path, &in);
	if (!err)
		err = deflate_all(&zlib, in, &out.buffer);
	deflateEnd(&zlib);
	return err ? error_add_path(err, path) : output_commit(&out);
}
