/* Call frame information: .eh_frame and .debug_frame. */
#pragma once

#include "binary/elf_file.h"
#include "binary/rule.h"

/* A binary's whole tables, each listed when it is first needed. A zeroed one is empty. */
struct cfi {
	struct frame_table *eh_frame, *debug_frame;
};

/* These two fill in a zeroed rule, and leave it RULE_UNKNOWN where the table has none. */
MUST_CHECK struct cprof_error *cfi_from_eh_frame(struct cfi *cfi, const struct elf_file *binary,
                                                 uint64_t address, struct rule *ret);
MUST_CHECK struct cprof_error *cfi_from_debug_frame(struct cfi *cfi, const struct elf_file *file,
                                                    uint64_t address, struct rule *ret);

/* If .eh_frame_hdr lists a function that starts at the address, where the next one starts. Else 0.
 */
uint64_t cfi_function_limit(const struct elf_file *binary, uint64_t address);

void cfi_deinit(struct cfi *cfi);
