#include "transform/resolve.h"

#include "binary/symbolize.h"

struct cprof_error *resolve_names(struct cprof_profile *profile, const struct read_options *options,
                                  enum demangle_mode mode)
{
	if (options->no_symbolize)
		return mode == DEMANGLE_DEFAULT ? NULL : demangle_profile(profile, mode);
	CLEANUP(module_set_cleanup)
	struct module_set *modules = module_set_create(&options->debug_dirs);
	TRY_ALLOC(modules);
	CLEANUP(symbolizer_deinit) struct symbolizer symbolizer = {modules, options->jobs};
	TRY(symbolizer_run(&symbolizer, profile));
	return demangle_profile(profile, mode);
}
