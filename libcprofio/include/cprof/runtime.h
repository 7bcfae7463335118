/* libcprofrt: exact execution counts and scope timers, from inside the profiled program.
 *
 *   cc -g -finstrument-functions prog.c -lcprofrt        cprof-record --count -- ./a.out
 *   cc -g -fsanitize-coverage=trace-pc prog.c -lcprofrt  cprof-record --count -- ./a.out
 *   cc -g prog.c -lcprofrt, with CPROF_SCOPE("name")     cprof-record --scopes -- ./a.out
 *
 * Every call may be made from any thread, keeps errno, and neither prints nor exits. All but
 * cprof_counts_visit may be made from a signal handler. With -DCPROF_DISABLE the calls do nothing
 * and the library is not needed. */
#ifndef CPROF_RUNTIME_H
#define CPROF_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum cprof_status {
	CPROF_OK,
	CPROF_COLLECTING,   /* the kinds cannot change while collecting */
	CPROF_CLOSED,       /* cprof_collect_close has been called */
	CPROF_BAD_ARGUMENT, /* no kind, an unknown kind, or no visitor */
	CPROF_NO_MEMORY,    /* there is no memory to collect in, or to visit with */
	CPROF_INCOMPLETE,   /* the visit was made, but memory had filled and some counts are missing */
	CPROF_UNMATCHED_END /* cprof_scope_end found no scope to end */
};

enum cprof_kind {
	CPROF_FUNCTIONS = 1, /* entries of each function; needs -finstrument-functions */
	CPROF_CALLS = 2,     /* calls from each call site; likewise */
	CPROF_LINES = 4      /* executions of each basic block; needs -fsanitize-coverage=trace-pc */
};

struct cprof_count {
	enum cprof_kind kind;
	const void *function; /* the function entered or called; NULL for CPROF_LINES */
	const void *address;  /* just after the call, or within the block; NULL for CPROF_FUNCTIONS */
	uint64_t count;
};

typedef void cprof_count_visitor(const struct cprof_count *count, void *context);

#define CPROF_INLINE_ \
	static __inline__ __attribute__((always_inline, no_instrument_function, unused))

#ifndef CPROF_DISABLE
#pragma GCC visibility push(default)

/* ---- Control. It applies to all threads of the process, and a forked child inherits it. ----
 *
 * Under cprof-record a program starts out collecting, unless --paused is given. On its own it does
 * not, but it may start, and then counts in private memory for cprof_counts_visit. */

/* Switches counts and scope timers on, or off. Doing either twice is no error. Scopes that are
 * open gain no time while collection is off. */
enum cprof_status cprof_collect_start(void);
enum cprof_status cprof_collect_stop(void);
bool cprof_collecting(void);

/* Stops for good: each later call of this section gives CPROF_CLOSED. The recorder keeps what has
 * been collected. */
enum cprof_status cprof_collect_close(void);

/* Chooses what is counted, as a union of cprof_kind; only while not collecting. The default is
 * CPROF_FUNCTIONS. Until a program chooses, cprof-record --count takes the other kinds as well,
 * which the program does not see. */
enum cprof_status cprof_counts_choose(unsigned kinds);

/* Calls the visitor once for each nonzero count of the chosen kinds, summed over the threads of
 * this process, in order of kind, function and address. The counts are taken before the first call,
 * so the visitor may itself be instrumented and may use this library. */
enum cprof_status cprof_counts_visit(cprof_count_visitor *visitor, void *context);

/* Sets the counts of this process to zero, for the recorder too. Scope timers are not affected. */
enum cprof_status cprof_counts_clear(void);

/* ---- Scopes. Each thread has its own. ---- */

/* Times the rest of the enclosing block, however that is left. The name must be a constant. */
#define CPROF_SCOPE(name) CPROF_SCOPE_NUMBERED_(name, __COUNTER__)

/* Opens a scope whose name is made at run time. The name is copied. The end of an enclosing
 * CPROF_SCOPE block ends this scope too. */
#define cprof_scope_begin(name)                                              \
	__extension__({                                                          \
		static struct cprof_site_ cprof_here_ = {"", __FILE__, __LINE__, 0}; \
		cprof_scope_begin_(&cprof_here_, name);                              \
	})

/* Ends the innermost scope if cprof_scope_begin opened it. Otherwise nothing changes, the result
 * is CPROF_UNMATCHED_END, and the recorder warns. */
CPROF_INLINE_ enum cprof_status cprof_scope_end(void);

/* The number of scopes open on this thread, whether or not they are being timed. */
unsigned cprof_scope_depth(void);

/* ---- The rest serves the macros above and the compiler's hooks. Do not use it directly. ---- */

struct cprof_site_ {
	const char *name, *file;
	uint32_t line;
	uint32_t id; /* set by the library on first use */
};

struct cprof_thread_ {
	/* The depth in the low half. In the high half, how many of the innermost scopes were opened
	 * by cprof_scope_begin. */
	uint64_t nesting;
	void *timed; /* the innermost scope that is being timed, if any */
};

extern __thread struct cprof_thread_ cprof_thread_ __attribute__((tls_model("initial-exec")));
extern int cprof_timing_;

void cprof_scope_enter_(struct cprof_site_ *site);
void cprof_scope_enter_named_(struct cprof_site_ *site, const char *name);
enum cprof_status cprof_scope_unmatched_(void);
void cprof_scope_leave_(uint32_t depth);
void cprof_count_entry_(void *function, void *call_site, void *hook_site);

#pragma GCC visibility pop

CPROF_INLINE_ uint64_t cprof_block_open_(struct cprof_site_ *site)
{
	uint64_t outer = cprof_thread_.nesting;
	cprof_thread_.nesting = (outer + 1) & 0xffffffffU;
	if (__builtin_expect(__atomic_load_n(&cprof_timing_, __ATOMIC_RELAXED), 0))
		cprof_scope_enter_(site);
	return outer;
}

/* Restoring the outer state, not counting down, also ends scopes that a longjmp left open. */
CPROF_INLINE_ void cprof_block_close_(const uint64_t *outer)
{
	if (__builtin_expect(!!cprof_thread_.timed, 0))
		cprof_scope_leave_(*outer & 0xffffffffU);
	cprof_thread_.nesting = *outer;
}

#define CPROF_ONE_BEGUN_ (UINT64_C(1) << 32 | 1)

CPROF_INLINE_ void cprof_scope_begin_(struct cprof_site_ *site, const char *name)
{
	cprof_thread_.nesting += CPROF_ONE_BEGUN_;
	if (__builtin_expect(__atomic_load_n(&cprof_timing_, __ATOMIC_RELAXED), 0))
		cprof_scope_enter_named_(site, name);
}

CPROF_INLINE_ enum cprof_status cprof_scope_end(void)
{
	const uint64_t outer = cprof_thread_.nesting - CPROF_ONE_BEGUN_;
	if (__builtin_expect(cprof_thread_.nesting < CPROF_ONE_BEGUN_, 0))
		return cprof_scope_unmatched_();
	cprof_block_close_(&outer);
	return CPROF_OK;
}

/* C++ would accept any name as a static's initializer, and keep the first for ever. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define CPROF_REQUIRE_CONSTANT_(name) \
	static_assert((name)[0] || true, "use cprof_scope_begin for a name made at run time");
#else
#define CPROF_REQUIRE_CONSTANT_(name)
#endif

#define CPROF_SCOPE_NUMBERED_(name, number) CPROF_SCOPE_DECLARE_(name, number)
#define CPROF_SCOPE_DECLARE_(name, number)                                                     \
	CPROF_REQUIRE_CONSTANT_(name)                                                              \
	static struct cprof_site_ cprof_site_##number = {name, __FILE__, __LINE__, 0};             \
	const uint64_t cprof_scope_##number __attribute__((cleanup(cprof_block_close_), unused)) = \
	    cprof_block_open_(&cprof_site_##number)

#else /* CPROF_DISABLE */

CPROF_INLINE_ enum cprof_status cprof_ok_(void)
{
	return CPROF_OK;
}

#define cprof_collect_start() cprof_ok_()
#define cprof_collect_stop() cprof_ok_()
#define cprof_collecting() false
#define cprof_collect_close() cprof_ok_()
#define cprof_counts_choose(kinds) ((void)(kinds), cprof_ok_())
#define cprof_counts_visit(visitor, context) ((void)(visitor), (void)(context), cprof_ok_())
#define cprof_counts_clear() cprof_ok_()
#define CPROF_SCOPE(name) ((void)0)
#define cprof_scope_begin(name) ((void)sizeof(*(name)))
#define cprof_scope_end() cprof_ok_()
#define cprof_scope_depth() 0U

#endif

/* What a status means, as a constant string. */
CPROF_INLINE_ const char *cprof_status_message(enum cprof_status status)
{
	switch (status) {
	case CPROF_OK:
		return "success";
	case CPROF_COLLECTING:
		return "the kinds counted cannot change while collecting; stop first";
	case CPROF_CLOSED:
		return "collection has been closed";
	case CPROF_BAD_ARGUMENT:
		return "an argument is not valid";
	case CPROF_NO_MEMORY:
		return "out of memory";
	case CPROF_INCOMPLETE:
		return "the memory for counts is full, so some are missing";
	case CPROF_UNMATCHED_END:
		return "cprof_scope_end has no matching cprof_scope_begin";
	}
	return "unknown status";
}

#ifdef __cplusplus
}
#endif

#endif
