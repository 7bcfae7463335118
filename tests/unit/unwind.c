/* Unwinds this very process from every instruction of a call into a library. */
#include "binary/unwind.h"
#include "binary/expression.h"
#include "support/check.h"
#include "support/shell.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <link.h>
#include <signal.h>

#ifdef __x86_64__

enum { TRAP_FLAG = 0x100, STACK_SIZE = 1 << 16 };

static const char library_source[] = "#include <stdlib.h>\n"
                                     "#define KEEP __attribute__((noipa))\n"
                                     "KEEP static int leaf(int x) { return x * 3; }\n"
                                     "KEEP static int variable(int n) { volatile char room[n]; "
                                     "room[0] = 1; return leaf(*room) + 1; }\n"
                                     "KEEP static int aligned(int n) {\n"
                                     "	_Alignas(64) volatile char room[64], more[n];\n"
                                     "	*room = *more = 9;\n"
                                     "	return variable(*room) + *more;\n"
                                     "}\n"
                                     "int entry(int n) { return INNER(n) + ffs(n); }\n";

static struct {
	struct module_set *modules;
	VEC(struct unwind_mapping) mappings;
	u64_vec addresses;
	bool frame_pointers;
	uint64_t outer; /* a return address that every stack has */
	unsigned steps, wrong;
	uint64_t first_wrong;
} world;

static int add_mappings(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *context)
{
	struct module_query query = {.path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe"};
	for (const Elf64_Phdr *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		uint64_t start = object->dlpi_addr + segment->p_vaddr;
		struct unwind_mapping mapping = {start, start + segment->p_memsz, segment->p_offset};
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		assert_ok(module_open(world.modules, &query, &mapping.module));
		cr_assert(vec_push(&world.mappings, mapping));
	}
	return 0;
}

static bool find_mapping(UNUSED void *context, uint64_t address, struct unwind_mapping *ret)
{
	vec_each (mapping, &world.mappings) {
		if (address >= mapping->start && address < mapping->limit) {
			*ret = *mapping;
			return true;
		}
	}
	return false;
}

static bool fetch_word(UNUSED void *context, uint64_t address, struct unwind_memory *memory)
{
	*memory = (struct unwind_memory){address, {(const char *)address, MACHINE_WORD}};
	return address - (uintptr_t)__builtin_frame_address(0) < STACK_SIZE;
}

/* The stepped code takes no lock, so this may allocate. */
static void on_step(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
	static const uint8_t words[] = MACHINE_CONTEXT_WORDS;
	struct unwind_input input = {.registers.known = MACHINE_ALL_REGISTERS,
	                             .find_mapping = find_mapping,
	                             .frame_pointers = world.frame_pointers,
	                             .fetch_memory = fetch_word};
	for (size_t i = 0; i < MACHINE_REGISTERS; i++)
		input.registers.values[i] = ((const uint64_t *)context)[words[i]];
	bool whole, has_outer = false;
	world.addresses.len = 0;
	if (unwind_stack(&input, &world.addresses, &whole))
		abort();
	vec_each (address, &world.addresses)
		has_outer |= *address == world.outer - 1;
	world.steps++;
	if (!(whole && has_outer) && !world.wrong++)
		world.first_wrong = input.registers.values[MACHINE_PC];
}

static void on_start(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= TRAP_FLAG;
}

__attribute__((noinline)) static int step_through(int (*entry)(int))
{
	/* Asking for the frame gives this function a frame pointer. */
	world.outer = ((const uint64_t *)__builtin_frame_address(0))[1];
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_start, .sa_flags = SA_SIGINFO}, NULL);
	raise(SIGUSR1);
	int result = entry(5);
	raise(SIGUSR1);
	return result;
}

static void expect_whole_at_every_step(const char *flags)
{
	write_file("library.c", span_of(library_source));
	run_ok("gcc -O2 -fno-builtin -include strings.h -shared -fPIC -Wl,-z,now %s library.c -o "
	       "library.so",
	       flags);
	void *library = dlopen("./library.so", RTLD_LAZY);
	cr_assert_not_null(library);
	world.modules = module_set_create(NULL);
	dl_iterate_phdr(add_mappings, NULL);

	cr_expect_gt(step_through((int (*)(int))dlsym(library, "entry")), 0);
	Dl_info place = {0};
	dladdr((void *)world.first_wrong, &place);
	cr_expect_gt(world.steps, 30);
	cr_expect_eq(world.wrong, 0, "%u of %u, first at %s+%#tx", world.wrong, world.steps,
	             place.dli_fname, (char *)world.first_wrong - (char *)place.dli_fbase);
	module_set_destroy(world.modules);
}

Test(unwind, through_realigned_frames_the_plt_and_lazy_binding)
{
	expect_whole_at_every_step("-DINNER=aligned -Wl,-z,lazy");
}

Test(unwind, through_a_plt_that_has_no_table)
{
	expect_whole_at_every_step("-DINNER=variable -fuse-ld=lld");
}

Test(unwind, by_debug_frame)
{
	expect_whole_at_every_step("-DINNER=variable -g -fno-asynchronous-unwind-tables");
}

Test(unwind, by_frame_pointers)
{
	expect_whole_at_every_step(
	    "-DINNER=variable -fno-asynchronous-unwind-tables -fno-omit-frame-pointer");
}

Test(unwind, trusted_frame_pointers_still_reach_the_first_frame)
{
	world.frame_pointers = true;
	expect_whole_at_every_step("-DINNER=variable -fno-omit-frame-pointer");
}

#endif

static bool is_all_code(UNUSED void *context, uint64_t address, struct unwind_mapping *ret)
{
	*ret = (struct unwind_mapping){.start = 0x1000, .limit = 0x2000};
	return address >= ret->start && address < ret->limit;
}

static size_t walk_frames(const uint64_t *words, size_t count, bool *whole)
{
	struct unwind_input input = {.registers.known = MACHINE_ALL_REGISTERS,
	                             .stack = {0x10000, {(const char *)words, count * MACHINE_WORD}},
	                             .find_mapping = is_all_code};
	input.registers.values[MACHINE_PC] = 0x1000;
	input.registers.values[MACHINE_SP] = input.registers.values[MACHINE_FP] = 0x10000;
	AUTO_VEC u64_vec addresses = {0};
	assert_ok(unwind_stack(&input, &addresses, whole));
	for (size_t i = 1; i < addresses.len; i++)
		cr_assert_eq(addresses.items[i], 0x1233);
	return addresses.len;
}

Test(unwind, a_deep_chain_of_frame_pointers_is_followed_to_the_end_of_the_copy)
{
	enum { DEPTH = 100000 };
	static uint64_t words[2 * DEPTH];
	for (size_t i = 0; i < DEPTH; i++) {
		words[2 * i] = 0x10000 + 16 * (i + 1);
		words[2 * i + 1] = 0x1234;
	}
	bool whole;
	cr_expect_eq(walk_frames(words, COUNT_OF(words), &whole), DEPTH + 1);
	cr_expect_not(whole);
}

Test(unwind, a_loop_or_a_word_that_is_no_return_address_cuts_the_stack)
{
	bool whole;
	cr_expect_lt(walk_frames((uint64_t[]){0x10000, 0x1234}, 2, &whole), 100);
	cr_expect_not(whole);
	cr_expect_eq(walk_frames((uint64_t[]){0x10010, 0x1234, 0, 0x9999}, 4, &whole), 2);
	cr_expect_not(whole);
}

static bool read_double(UNUSED void *context, uint64_t address, uint64_t *ret)
{
	*ret = 2 * address;
	return address;
}

/* INT64_MIN stands for a failure. Of the registers, only number 7 is known, as 100. */
static int64_t evaluate(const uint8_t *code, size_t size)
{
	struct registers registers = {.values[7] = 100, .known = MACHINE_BIT(7)};
	struct expression_input input = {&registers, read_double};
	uint64_t value;
	bool known = expression_evaluate((struct span){(const char *)code, size}, &input, &value);
	return known ? (int64_t)value : INT64_MIN;
}

#define expect_value(expected, ...) \
	cr_expect_eq(evaluate((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})), expected)

Test(unwind, expressions)
{
	expect_value(184, DW_OP_breg7, 0x78, DW_OP_deref);
	expect_value(103, DW_OP_bregx, 7, 1, DW_OP_plus_uconst, 2, DW_OP_nop);
	expect_value(-2, DW_OP_const2s, 0xfe, 0xff);
	expect_value(0xfffe, DW_OP_const2u, 0xfe, 0xff);
	expect_value(-129, DW_OP_consts, 0xff, 0x7e);
	expect_value(-9, DW_OP_lit3, DW_OP_dup, DW_OP_mul, DW_OP_neg);
	expect_value(2, DW_OP_lit3, DW_OP_constu, 5, DW_OP_over, DW_OP_minus);
	expect_value(~3, DW_OP_lit3, DW_OP_lit4, DW_OP_drop, DW_OP_not);
	static const uint8_t of_6_and_2[][2] = {{DW_OP_plus, 8}, {DW_OP_and, 2},  {DW_OP_or, 6},
	                                        {DW_OP_xor, 4},  {DW_OP_shl, 24}, {DW_OP_shr, 1},
	                                        {DW_OP_eq, 0},   {DW_OP_ne, 1},   {DW_OP_lt, 0},
	                                        {DW_OP_le, 0},   {DW_OP_gt, 1},   {DW_OP_ge, 1}};
	for (size_t i = 0; i < COUNT_OF(of_6_and_2); i++)
		expect_value(of_6_and_2[i][1], DW_OP_lit6, DW_OP_lit2, of_6_and_2[i][0]);

	expect_value(INT64_MIN, DW_OP_breg6, 0);
	expect_value(INT64_MIN, DW_OP_lit0, DW_OP_deref);
	expect_value(INT64_MIN, DW_OP_lit1, DW_OP_plus);
	expect_value(INT64_MIN, DW_OP_const4u, 1);
	expect_value(INT64_MIN, DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa);
}
