/* Only in the shared library. Its hooks have a symbol version of their own, so that a library
 * linked with it gets them even where glibc, which has empty ones, is searched first. An
 * instrumented library that was not linked with it asks for glibc's version, which is this one. */
#include <cprof/runtime.h>

__attribute__((visibility("default"))) void enter_as_glibc(void *function, void *call_site)
{
	cprof_count_entry_(function, call_site, __builtin_return_address(0));
}
#ifdef __aarch64__
__asm__(".symver enter_as_glibc, __cyg_profile_func_enter@GLIBC_2.17");
#else
__asm__(".symver enter_as_glibc, __cyg_profile_func_enter@GLIBC_2.2.5");
#endif
