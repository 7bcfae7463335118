/* Takes parameters and template arguments out of demangled names, in place. Each returns the new
 * size. */
#pragma once

#include "base/span.h"

/* For libiberty's C++ names. These empty the parameter lists of enclosing functions, and remove
 * template arguments. */
size_t shorten_enclosing_parameters(char *name, size_t size);
size_t shorten_templates(char *name, size_t size);

/* For Rust's v0 names: leaves "<>" of each list of generic arguments. */
size_t shorten_generics(char *name, size_t size);

/* For names of unknown origin: removes each outermost group, up to a bracket that has no match. */
size_t shorten_groups(char *name, size_t size, char open, char close);
