/* The addresses of an entry's code. The lists are read here because libdwarf 20210528 misreads
 * those of split units, and 2.1 prints to standard output on those of a package. */
#pragma once

#include "binary/die.h"

struct range {
	uint64_t start, end;
};

typedef VEC(struct range) range_vec;

/* Replaces the vector's content. Code that the linker discarded is left out. */
MUST_CHECK struct cprof_error *ranges_of(const struct unit *unit, struct die die, range_vec *ret);
