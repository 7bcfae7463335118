#pragma once

#include "base/error.h"

/* Replaces a gzip file of several members by one of a single member, in little memory. Some viewers
 * stop after the first without a word. On failure the file stays as it was. */
MUST_CHECK struct cprof_error *gzip_join_members(const char *path);
