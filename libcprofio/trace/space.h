/* The executable memory of one process. A zeroed space is empty. */
#pragma once

#include "binary/module.h"
#include "model/profile.h"

enum code_kind {
	CODE_FILE,
	CODE_ANONYMOUS, /* a JIT's */
	CODE_KERNEL,
};

/* What is left of a mapping after later ones have replaced parts of it. */
struct region {
	uint64_t start, limit;
	struct mapping mapping; /* as it was made */
	uint64_t inode;
	uint32_t generation;
	enum code_kind kind;

	/* Each is 0 until it is needed. */
	struct module *module;
	uint32_t mapping_id;
};

struct space {
	VEC(struct region) regions; /* by address; they do not overlap */
};

/* The region that holds the address, or NULL. Valid until the next insertion. */
struct region *space_find(const struct space *space, uint64_t address);

/* Replaces whatever the region, which must not be empty, overlaps. */
MUST_CHECK bool space_insert(struct space *space, const struct region *region);

MUST_CHECK bool space_copy(struct space *to, const struct space *from);
