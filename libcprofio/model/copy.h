/* Copies what one profile's samples use into another, so that the target gains nothing unused. */
#pragma once

#include "model/profile.h"

enum aggregate { AGGREGATE_ADDRESSES, AGGREGATE_LINES, AGGREGATE_FUNCTIONS };

struct copied {
	u32_vec ids;    /* for each id of the source, the target's; 0 if it was not copied */
	u32_vec listed; /* the source's ids that are in use */
};

struct copier {
	struct cprof_profile *to;
	const struct cprof_profile *from;

	/* What to leave out; set before copier_start. */
	enum aggregate aggregate;
	const text_vec *drop_labels; /* lists of keys, with commas between them; may be NULL */

	struct copied strings, functions, mappings, locations, stacks, label_sets;
	struct arena keys;
};

/* Copies the stacks and labels of each sample whose values are not all zero. The copier is zeroed
 * or has been used before. `from` must not grow afterwards. */
MUST_CHECK struct cprof_error *copier_start(struct copier *copier, struct cprof_profile *to,
                                            const struct cprof_profile *from);
void copier_deinit(struct copier *copier);

/* Such a sample in the target's ids. */
static inline struct sample copy_sample(const struct copier *copier, struct sample sample)
{
	return (struct sample){copier->stacks.ids.items[sample.stack],
	                       copier->label_sets.ids.items[sample.labels], sample.time};
}

/* Copies any string. A failure is remembered in the target. */
uint32_t copy_string(struct copier *copier, uint32_t id);

bool copier_drops_label(const struct copier *copier, struct span key);
