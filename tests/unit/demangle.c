#include "binary/demangle.h"
#include "support/check.h"

#include <stdio.h>

static void expect_name(const char *name, const char *system_name, enum demangle_mode mode,
                        const char *expected)
{
	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	struct function function = {profile_add_text(profile, name),
	                            profile_add_text(profile, system_name)};
	uint32_t id = profile_add_function(profile, function);
	assert_ok(demangle_profile(profile, mode));
	cr_expect_str_eq(profile_text(profile, profile_function(profile, id)->name), expected,
	                 "%s in mode %d: %s", system_name, mode,
	                 profile_text(profile, profile_function(profile, id)->name));
	cr_expect_eq(profile_function(profile, id)->system_name, function.system_name);
}

Test(demangle, each_mode_gives_what_pprof_does)
{
	/* A symbol, then its simple name, that with templates, and the full one. */
	static const char *const cases[][4] = {
	    {"_Z3bari.cold", "bar", "bar", "bar(int)"},
	    {"__Z3bari", "bar", "bar", "bar(int)"},
	    {"_Z3bari@plt", "bar@plt", "bar@plt", "bar(int)@plt"},
	    {"_ZN1a1fIiEEvT_", "a::f", "a::f<int>", "void a::f<int>(int)"},
	    {"_ZN12_GLOBAL__N_11AIcEclEv", "(anonymous namespace)::A::operator()",
	     "(anonymous namespace)::A<char>::operator()",
	     "(anonymous namespace)::A<char>::operator()()"},
	    {"_ZlsIiEvT_", "operator<<", "operator<< <int>", "void operator<< <int>(int)"},
	    {"_ZN1AIiEptEv", "A::operator->", "A<int>::operator->", "A<int>::operator->()"},
	    {"_ZZNK1A1fEiENKUlcE_clEc", "A::f() const::{lambda(char)#1}::operator()",
	     "A::f() const::{lambda(char)#1}::operator()",
	     "A::f(int) const::{lambda(char)#1}::operator()(char) const"},
	    {"_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42", "core::ptr::drop_in_place",
	     "core::ptr::drop_in_place", "core::ptr::drop_in_place"},
	    {"_RINvCs1234_4demo3mapmEB2_", "demo::map::<>", "demo::map::<u32>", "demo::map::<u32>"},
	    {"ns::f<a<b>>(int) const", "ns::f const", "ns::f<a<b>> const", "ns::f<a<b>>(int) const"},
	    {"a<b>::operator>", "a::operator>", "a<b>::operator>", "a<b>::operator>"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *symbol = cases[i][0];
		expect_name("", symbol, DEMANGLE_DEFAULT, cases[i][1]);
		expect_name(symbol, symbol, DEMANGLE_SIMPLE, cases[i][1]);
		expect_name(symbol, symbol, DEMANGLE_TEMPLATES, cases[i][2]);
		expect_name(symbol, symbol, DEMANGLE_FULL, cases[i][3]);
		expect_name(symbol, symbol, DEMANGLE_NONE, symbol);
	}
}

Test(demangle, a_bare_operator_keeps_its_brackets)
{
	expect_name("", "operator()<int (*)(int)>", DEMANGLE_SIMPLE, "operator()");
	expect_name("", "operator()<int>", DEMANGLE_TEMPLATES, "operator()<int>");
	expect_name("", "operator<< <int>", DEMANGLE_SIMPLE, "operator<<");
}

Test(demangle, other_names_stay)
{
	static const char *const names[] = {
	    "foo(int)", "java.Foo.<init>", "main.(*T[...]).Get", "_Znonsense", "_Run", "<unknown>"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		expect_name(names[i], names[i], DEMANGLE_DEFAULT, names[i]);
	expect_name("_Z3bari", "", DEMANGLE_FULL, "_Z3bari");
}

Test(demangle, only_an_explicit_mode_redoes_a_name)
{
	expect_name("chosen", "_Z3bari", DEMANGLE_DEFAULT, "chosen");
	expect_name("chosen", "_Z3bari", DEMANGLE_FULL, "bar(int)");
	expect_name("chosen", "_Z3bari", DEMANGLE_NONE, "_Z3bari");
	expect_name("chosen", "plain", DEMANGLE_FULL, "chosen");
}

Test(demangle, a_name_that_doubles_without_end_stays_mangled)
{
	char name[1024] = "_Z1f1AIiE";
	for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		snprintf(name + strlen(name), sizeof(name) - strlen(name), "S_IS%c_S%c_E", *last, *last);
	expect_name(name, name, DEMANGLE_FULL, name);
}
