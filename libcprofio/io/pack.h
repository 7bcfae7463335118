/* Compressing a buffer as one gzip member or one checksummed zstd frame. */
#pragma once

#include "base/buffer.h"

enum packing { PACK_NONE, PACK_GZIP, PACK_ZSTD };

/* Keeps a compressor between calls. A zeroed one is ready. */
struct packer {
	struct libdeflate_compressor *gzip;
	struct ZSTD_CCtx_s *zstd;
};

/* Appends the packed bytes. A failure is remembered in `out`. */
void pack(struct packer *packer, enum packing packing, struct span bytes, struct buffer *out);
void packer_deinit(struct packer *packer);
