/* The frames that open and close a .cprof file, which formats/cprof.md specifies. */
#pragma once

#include "base/buffer.h"

void container_put_opening(struct buffer *out, bool live);

/* `offset` is the number of bytes before it. */
void container_put_closing(struct buffer *out, uint64_t offset);
