/* Copies entries from one profile into another when they are first asked for, so the target gains
 * only what is used. Each call takes an id of the source and returns the target's. Failures are
 * remembered in the target. */
#pragma once

#include "model/profile.h"

enum aggregate { AGGREGATE_ADDRESSES, AGGREGATE_LINES, AGGREGATE_FUNCTIONS };

struct copier {
	struct cprof_profile *to;
	const struct cprof_profile *from;

	/* What to leave out; set before copier_start. */
	enum aggregate aggregate;
	const text_vec *drop_labels; /* lists of keys, with commas between them; may be NULL */

	u32_vec strings, functions, mappings, locations, stacks, label_sets; /* 0: not copied yet */
	u32_vec frames;
	VEC(struct line) lines;
	VEC(struct label) labels;
};

/* Starts a zeroed copier, or starts a used one again. `from` must not grow afterwards. */
MUST_CHECK struct cprof_error *copier_start(struct copier *copier, struct cprof_profile *to,
                                            const struct cprof_profile *from);
void copier_deinit(struct copier *copier);

uint32_t copy_string(struct copier *copier, uint32_t id);
uint32_t copy_mapping(struct copier *copier, uint32_t id);
uint32_t copy_stack(struct copier *copier, uint32_t id);
uint32_t copy_labels(struct copier *copier, uint32_t id);

static inline struct sample copy_sample(struct copier *copier, struct sample sample)
{
	uint32_t stack = copy_stack(copier, sample.stack);
	return (struct sample){stack, copy_labels(copier, sample.labels), sample.time};
}

bool copier_drops_label(const struct copier *copier, struct span key);
