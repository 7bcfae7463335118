#include "binary/demangle.h"

#include "base/buffer.h"
#include "binary/shorten.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/* libiberty keeps about 80 bytes on the stack for each byte of a C++ name. */
	MAX_MANGLED_BYTES = 8192,
	/* Back references let a short name stand for one of any size. */
	MAX_DEMANGLED_BYTES = 1 << 20,
};

struct demangler {
	enum demangle_mode mode;
	struct buffer mangled, name;
	jmp_buf too_long;
};

static void release_demangler(struct demangler *demangler)
{
	buffer_deinit(&demangler->mangled);
	buffer_deinit(&demangler->name);
}

static void collect(const char *text, size_t size, void *context)
{
	struct demangler *demangler = context;
	if (demangler->name.len + size > MAX_DEMANGLED_BYTES || demangler->name.failure)
		longjmp(demangler->too_long, 1); /* libiberty has no other way to stop */
	buffer_put(&demangler->name, (struct span){text, size});
}

static bool call_library(struct demangler *demangler,
                         int (*demangle)(const char *, int, demangle_callbackref, void *),
                         int options)
{
	demangler->name.len = 0;
	if (setjmp(demangler->too_long))
		return false;
	return demangle(buffer_text(&demangler->mangled), options, collect, demangler) &&
	       demangler->name.len;
}

static bool demangle_rust(struct demangler *demangler)
{
	struct buffer *name = &demangler->name;
	if (!call_library(demangler, rust_demangle_callback, 0))
		return false;
	if (demangler->mode == DEMANGLE_SIMPLE && demangler->mangled.data[1] == 'R')
		name->len = shorten_generics(name->data, name->len);
	return true;
}

static bool demangle_cxx(struct demangler *demangler)
{
	struct buffer *name = &demangler->name, *mangled = &demangler->mangled;
	bool is_full = demangler->mode == DEMANGLE_FULL;
	mangled->len = strcspn(buffer_text(mangled), "."); /* without a suffix such as ".cold" */
	int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (is_full ? DMGL_PARAMS : 0);
	if (!call_library(demangler, cplus_demangle_v3_callback, options))
		return false;
	if (!is_full)
		name->len = shorten_enclosing_parameters(name->data, name->len);
	if (demangler->mode == DEMANGLE_SIMPLE)
		name->len = shorten_templates(name->data, name->len);
	return true;
}

/* macOS puts one more underscore in front. */
static struct span without_extra_underscore(struct span name)
{
	return span_starts(name, SPAN("__")) ? span_from(name, 1) : name;
}

static bool is_mangled(struct span name)
{
	return demangle_is_mangled(without_extra_underscore(name));
}

/* Leaves the result in demangler->name. A suffix such as "@plt" stays. */
static bool demangle_symbol(struct demangler *demangler, struct span symbol)
{
	if (!is_mangled(symbol) || symbol.size > MAX_MANGLED_BYTES)
		return false;
	symbol = without_extra_underscore(symbol);
	const char *suffix = strchrnul(symbol.data, '@');
	demangler->mangled.len = 0;
	buffer_put(&demangler->mangled, span_between(symbol.data, suffix));
	if (!demangle_rust(demangler) && !demangle_cxx(demangler))
		return false;
	buffer_puts(&demangler->name, suffix);
	return true;
}

/* Java's "Class.<init>" and Go's "(*T[...]).Method" only look like it. */
static bool looks_like_cxx(struct span name)
{
	return (strpbrk(name.data, "<>[]") || strstr(name.data, "::")) && !strstr(name.data, ".<") &&
	       !strstr(name.data, "]).");
}

/* DWARF has no more than "operator()<int>" for a generic lambda. Its first brackets are its name.
 */
static bool is_bare_operator(struct span name)
{
	return (span_starts(name, SPAN("operator()<")) || span_starts(name, SPAN("operator<"))) &&
	       span_ends(name, SPAN(">"));
}

/* Valid until the next call. */
static struct span readable_name(struct demangler *demangler, struct span symbol)
{
	struct buffer *name = &demangler->name;
	if (demangler->mode == DEMANGLE_NONE)
		return symbol;
	if (demangle_symbol(demangler, symbol))
		return buffer_span(name);
	if (demangler->mode == DEMANGLE_FULL || !looks_like_cxx(symbol))
		return symbol;
	name->len = 0;
	buffer_put(name, symbol);
	bool is_bare = is_bare_operator(symbol);
	if (!is_bare)
		name->len = shorten_groups(name->data, name->len, '(', ')');
	if (demangler->mode == DEMANGLE_SIMPLE && is_bare)
		name->len = shorten_templates(name->data, name->len);
	else if (demangler->mode == DEMANGLE_SIMPLE)
		name->len = shorten_groups(name->data, name->len, '<', '>');
	return name->len ? buffer_span(name) : symbol;
}

struct cprof_error *demangle_profile(struct cprof_profile *profile, enum demangle_mode mode)
{
	CLEANUP(release_demangler)
	struct demangler demangler = {.mode = mode == DEMANGLE_DEFAULT ? DEMANGLE_SIMPLE : mode};
	for (size_t id = 1; id < table_len(&profile->functions); id++) {
		struct function function = *profile_function(profile, id);
		struct span symbol = profile_string(profile, function.system_name);
		bool is_raw = !function.name || function.name == function.system_name;
		if (!symbol.size || !(is_raw || (mode != DEMANGLE_DEFAULT && is_mangled(symbol))))
			continue;
		struct span readable = readable_name(&demangler, symbol);
		uint32_t name = readable.data == symbol.data ? function.system_name
		                                             : profile_add_string(profile, readable);
		if (name != function.name) {
			function.name = name;
			profile_set_function(profile, id, function);
		}
	}
	TRY(buffer_error(&demangler.mangled));
	TRY(buffer_error(&demangler.name));
	return profile_error(profile);
}
