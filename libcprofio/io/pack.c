#include "io/pack.h"

#include <errno.h>
#include <libdeflate.h>
#include <zstd.h>

/* On profiles, higher levels take several times as long to save about a tenth. */
enum { GZIP_LEVEL = 1, ZSTD_LEVEL = 1 };

/* These two give the packed size, or 0 on failure. */
static size_t pack_gzip(struct packer *packer, struct span bytes, struct buffer *out)
{
	if (!packer->gzip && !(packer->gzip = libdeflate_alloc_compressor(GZIP_LEVEL)))
		return 0;
	size_t bound = libdeflate_gzip_compress_bound(packer->gzip, bytes.size);
	char *room = buffer_room(out, bound);
	return room ? libdeflate_gzip_compress(packer->gzip, bytes.data, bytes.size, room, bound) : 0;
}

static size_t pack_zstd(struct packer *packer, struct span bytes, struct buffer *out)
{
	if (!packer->zstd && !(packer->zstd = ZSTD_createCCtx()))
		return 0;
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
	size_t bound = ZSTD_compressBound(bytes.size);
	char *room = buffer_room(out, bound);
	size_t size = room ? ZSTD_compress2(packer->zstd, room, bound, bytes.data, bytes.size) : 0;
	return ZSTD_isError(size) ? 0 : size;
}

void pack(struct packer *packer, enum packing packing, struct span bytes, struct buffer *out)
{
	if (packing == PACK_NONE) {
		buffer_put(out, bytes);
		return;
	}
	size_t size = (packing == PACK_GZIP ? pack_gzip : pack_zstd)(packer, bytes, out);
	out->len += size;
	if (!size && !out->failure)
		out->failure = ENOMEM;
}

void packer_deinit(struct packer *packer)
{
	libdeflate_free_compressor(packer->gzip);
	ZSTD_freeCCtx(packer->zstd);
	*packer = (struct packer){0};
}
