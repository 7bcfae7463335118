/* The text of a row: see rows.h. */
#pragma once

#include "model/rows.h"

/* Appends the name of one frame. `line` is NULL for a location that has none. */
void name_frame(struct buffer *out, const struct cprof_profile *profile,
                const struct rows_options *options, const struct location *location,
                const struct line *line);

/* Appends the name that a sample's labels give it. ROW_COMM gives nothing without such a label. */
void name_labels(struct buffer *out, const struct cprof_profile *profile,
                 const struct rows_options *options, enum row_kind kind, const char *key,
                 struct labels labels, const struct label *process_name);

/* Whether a mapping's file is the kernel or one of its modules, or the symbol map of a JIT. */
bool module_is_kernel(struct span file);
bool module_is_jit(struct span file);
