/* The rule for each address of a module: from its tables, or else from what the code looks like. */
#pragma once

#include "binary/module_parts.h"

/* Works the rule out and caches it under `key`. NULL if memory runs out. */
const struct rule *rules_add(struct module *module, uint64_t key);

/* The rule for the code at a file offset. Unless it was `interrupted` there, the offset is inside
 * a call. NULL if memory runs out. */
static inline const struct rule *rules_find(struct module *module, uint64_t offset,
                                            bool interrupted)
{
	uint64_t key = offset << 1 | interrupted;
	const uint64_t *cached = map_get(&module->rule_at, key);
	return likely(cached) ? (const struct rule *)(uintptr_t)*cached : rules_add(module, key);
}

/* If the instruction that ends at a file offset is a direct call, gives the distance from there to
 * its target. */
bool rules_call_distance(const struct module *module, uint64_t offset, int64_t *ret);
