/* Names for kernel addresses. A recording holds none, so they come from the running kernel, and
 * only if that is the one that was recorded. The kernel is slow to list its symbols, so they are
 * read once, for all addresses together, and none is kept that names no address. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct kernel_address {
	uint64_t address; /* as recorded */
	uint32_t location;
	bool in_image; /* and not in a module */

	/* The last symbol after the previous address, up to this one. Its name is empty for data. */
	uint64_t symbol_start;
	struct buffer symbol_name;
};

/* A zeroed one is empty. */
struct kernel_names {
	VEC(struct kernel_address) addresses;

	/* The image is mapped under the name of one symbol, with that symbol's address as its offset,
	 * which tells how far the kernel has moved since. */
	struct buffer anchor;
	uint64_t anchor_address;
	bool other_kernel;
	bool has_anchor; /* it was among the symbols */
	uint64_t shift;
};

/* Takes the mapping of the kernel's image. `other_kernel` is the best guess without a build id. */
MUST_CHECK struct cprof_error *kernel_names_set_image(struct kernel_names *names,
                                                      const struct cprof_profile *profile,
                                                      const struct mapping *image,
                                                      bool other_kernel);

/* Finds the addresses in a file like /proc/kallsyms. It touches no profile, so it can run beside
 * other work. */
MUST_CHECK struct cprof_error *kernel_names_look_up(struct kernel_names *names, const char *path);

/* Gives the locations their names and the mappings their notes, and forgets the addresses. */
void kernel_names_apply(struct kernel_names *names, struct cprof_profile *profile);

void kernel_names_deinit(struct kernel_names *names);
