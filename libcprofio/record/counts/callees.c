#include "record/counts/callees.h"

#include "binary/stubs.h"

static bool is_among(struct span name, struct span list)
{
	for (struct span item; span_split(&list, ' ', &item);)
		if (span_equal(name, item))
			return true;
	return false;
}

static enum callee_kind kind_by_name(struct span name)
{
	const char *suffix = span_find(name, SPAN("@")); /* of a stub or a symbol version */
	name = suffix ? span_between(name.data, suffix) : name;
	if (span_is(name, "__sanitizer_cov_trace_pc"))
		return CALLEE_HOOK;
	if (is_among(name, SPAN("exit _exit _Exit quick_exit pthread_exit thrd_exit abort "
	                        "longjmp _longjmp siglongjmp __longjmp_chk __assert_fail "
	                        "__stack_chk_fail __cxa_throw __cxa_rethrow _Unwind_Resume "
	                        "cprof_collect_stop cprof_collect_close")) ||
	    (span_starts(name, SPAN("_ZSt")) && span_find(name, SPAN("__throw_"))))
		return CALLEE_NEVER_RETURNS;
	if (is_among(name, SPAN("fork vfork setjmp _setjmp __sigsetjmp raise kill execl execle execlp "
	                        "execv execve execvp")))
		return CALLEE_ODD;
	if (is_among(name, SPAN("cprof_collect_start cprof_counts_clear")))
		return CALLEE_RESTARTS;
	return CALLEE_ORDINARY;
}

static struct cprof_error *add_kinds(struct callees *callees, const symbol_vec *symbols)
{
	vec_each (symbol, symbols) {
		enum callee_kind kind = kind_by_name(symbol->name);
		if (kind == CALLEE_ORDINARY)
			continue;
		uint64_t *known = map_put(&callees->kinds, symbol->start);
		TRY_ALLOC(known);
		*known = kind;
	}
	return NULL;
}

struct cprof_error *callees_init(struct callees *callees, const struct module *module)
{
	callees->module = module;
	AUTO_VEC symbol_vec slots = {0};
	TRY(stubs_name_slots(module->files.binary, &module->symbols, &slots));
	TRY(add_kinds(callees, &slots));
	return add_kinds(callees, &module->symbols.symbols);
}

void callees_deinit(struct callees *callees)
{
	map_deinit(&callees->kinds);
}

enum callee_kind callees_classify(const struct callees *callees, const struct instruction *call)
{
	const uint64_t *kind = map_get(&callees->kinds, call->target ?: call->data);
	return kind ? (enum callee_kind) * kind : CALLEE_ORDINARY;
}
