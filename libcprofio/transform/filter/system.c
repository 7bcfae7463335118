/* What --hide-system removes. docs/filtering.md lists it for users. */
#include "base/pattern.h"
#include "model/names.h"
#include "transform/filter/rule.h"

static const char system_modules[] =
    "^(/usr)?/lib(32|64|x32)?/.*\\.so\\b|\\.ko\\b|vmlinux"
    "|(^|/"
    ")(ld-(linux|musl)|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+(abi)?|gomp|jvm|java|node|"
    "python[\\d.]+\\w*|cprofrt)[-.])[^/]*$";

static const char system_files[] = "^/usr/(include|lib/(gcc|llvm[^/]*|clang))/|/include/c\\+\\+/|^/"
                                   "rustc/|/rustlib/src/|^node:|(^|/)(sysdeps|csu|nptl)/";

static const char system_names[] =
    /* the kernel, and V8's own work */
    "^\\[kernel\\]$|_\\[k\\]$|^\\((program|idle|garbage collector)\\)$"
    /* C start-up and libc's inner functions, which a static program holds itself */
    "|^(_start|start_thread|clone3?|_dl_\\w+|_IO_\\w+|_int_(malloc|free|realloc)|__(libc|GI|clone|"
    "pthread|cxa|mem|str)\\w*)$"
    /* the linker's stubs for calls into libraries */
    "|@plt$"
    /* the standard libraries of C++ and Rust, and the runtimes of Go, Java and Node.js */
    "|^<?(std|core|alloc|__gnu_cxx|v8|node)::|^(runtime|syscall)[./]|^internal/"
    "|^L?(java|jdk|sun)[./]|^Builtins_";

/* Go's standard library lies beside its runtime: the answer is ".../src/", or empty. */
static struct span find_go_sources(const struct cprof_profile *profile)
{
	for (size_t id = 1; id < table_len(&profile->functions); id++) {
		const struct function *function = profile_function(profile, id);
		struct span file = profile_string(profile, function->file);
		const char *runtime = span_starts(profile_string(profile, function->name), SPAN("runtime."))
		                          ? span_find(file, SPAN("/src/runtime/"))
		                          : NULL;
		if (runtime)
			return span_between(file.data, runtime + strlen("/src/"));
	}
	return (struct span){0};
}

/* Go's own commands are programs like any other. */
static bool is_go_library(struct span file, struct span go_sources)
{
	return go_sources.size && span_starts(file, go_sources) &&
	       !span_starts(span_from(file, go_sources.size), SPAN("cmd/"));
}

struct cprof_error *system_classify(const struct cprof_profile *profile, u8_vec *mappings,
                                    u8_vec *functions)
{
	CLEANUP(pattern_cleanup) struct pattern *modules = NULL;
	CLEANUP(pattern_cleanup) struct pattern *files = NULL;
	CLEANUP(pattern_cleanup) struct pattern *names = NULL;
	TRY(pattern_create(span_of(system_modules), false, &modules));
	TRY(pattern_create(span_of(system_files), false, &files));
	TRY(pattern_create(span_of(system_names), false, &names));
	TRY_ALLOC(vec_resize(mappings, profile->mappings.len) &&
	          vec_resize(functions, table_len(&profile->functions)));
	for (size_t id = 1; id < mappings->len; id++) {
		struct span file = profile_string(profile, profile_mapping(profile, id)->file);
		mappings->items[id] = (module_is_kernel(file) && !span_find(file, SPAN("JIT"))) ||
		                      pattern_matches(modules, file);
	}
	struct span go_sources = find_go_sources(profile);
	for (size_t id = 1; id < functions->len; id++) {
		const struct function *function = profile_function(profile, id);
		struct span file = profile_string(profile, function->file);
		functions->items[id] = pattern_matches(files, file) || is_go_library(file, go_sources) ||
		                       pattern_matches(names, profile_string(profile, function->name));
	}
	return error_first(pattern_error(modules),
	                   error_first(pattern_error(files), pattern_error(names)));
}
