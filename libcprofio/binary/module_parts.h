/* The inside of a module, for the unwinder and the symbolizer. */
#pragma once

#include "base/map.h"
#include "base/table.h"
#include "binary/cfi.h"
#include "binary/debug_files.h"
#include "binary/module.h"
#include "binary/symbol_table.h"

struct module {
	const char *id;
	struct buffer trail;      /* where an unreadable module was looked for */
	struct debug_files files; /* has no binary if the module is unreadable */
	struct symbol_table symbols;

	struct cfi cfi;
	struct map rule_at; /* see rules_find */
	struct table rules;
};

/* False for the names of anonymous memory, the kernel and the like. */
bool module_path_is_file(const char *path);

bool module_set_has_debug_dirs(const struct module_set *set);

/* Finds the debug files and reads the symbol table, once. The module must be intact. */
MUST_CHECK struct cprof_error *module_read_symbols(struct module *module);
