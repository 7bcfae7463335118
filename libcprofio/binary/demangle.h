/* Readable names for C++ and Rust functions, by pprof's rules. */
#pragma once

#include "model/profile.h"

enum demangle_mode {
	/* As DEMANGLE_SIMPLE, but only for functions whose name is empty or equals system_name. The
	 * other modes also redo every function whose system_name is mangled. */
	DEMANGLE_DEFAULT,
	DEMANGLE_SIMPLE,    /* no parameters, template arguments, return type or clone suffix */
	DEMANGLE_TEMPLATES, /* with template arguments */
	DEMANGLE_FULL,      /* with parameters too */
	DEMANGLE_NONE,
};

/* Whether a name starts as the mangled ones of C++ and Rust do. */
static inline bool demangle_is_mangled(struct span name)
{
	return span_starts(name, SPAN("_Z")) || span_starts(name, SPAN("_R"));
}

/* Sets the functions' names in place. One without a system_name stays as it is. */
MUST_CHECK struct cprof_error *demangle_profile(struct cprof_profile *profile,
                                                enum demangle_mode mode);
