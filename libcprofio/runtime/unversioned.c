/* Only in the shared library. Its hooks have a symbol version, so that a library linked with it
 * gets them even where glibc, which has empty ones, is searched first. An instrumented library that
 * was not linked with it asks for glibc's version, which a symbol with no version satisfies. */
#include <cprof/runtime.h>

__attribute__((visibility("default"))) void unversioned_enter(void *function, void *call_site)
{
	cprof_count_entry_(function, call_site, __builtin_return_address(0));
}
__asm__(".symver unversioned_enter, __cyg_profile_func_enter@");
