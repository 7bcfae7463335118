/* Which binary an address belongs to. This is noted when the address is first counted, because by
 * the time the recorder looks, the binary may have been unloaded or its process killed. */
#pragma once

#include "runtime/state.h"

/* Gives the number of the mapping cell for an address, or 0 if it is in no binary, and sets
 * *unloadable if another binary may take its place. False if memory is full. Needs the lock. */
bool binaries_note(uint64_t address, uint32_t *mapping, bool *unloadable);

/* Whether the address is still in the binary that it was noted in. Needs no lock. */
bool binaries_unchanged(uint64_t address, uint32_t mapping);
