/* Finding binaries, and what the symbolizer makes of them. */
#include "binary/module_parts.h"
#include "binary/symbolize.h"
#include "support/check.h"
#include "support/shell.h"

#include <stdio.h>
#include <sys/resource.h>

static const char source[] = "int puts(const char *);\n"
                             "static inline __attribute__((always_inline)) int inner(int x)\n"
                             "{\n"
                             "	return puts(\"\") * x;\n"
                             "}\n"
                             "int NAME(int x)\n"
                             "{\n"
                             "	x = inner(x);\n"
                             "	return x + puts(\"\");\n"
                             "}\n";

static struct module_set *modules;
static struct cprof_profile *profile;
static struct symbolizer symbolizer;

static void build(const char *name, const char *flags)
{
	run_ok("gcc -O1 -g -shared -fPIC -DNAME=%s %s -fdebug-prefix-map=$PWD=/src/obj "
	       "./sub/../a.c -o %s.so",
	       name, flags, name);
}

static void set_up(void)
{
	run_ok("mkdir sub");
	write_file("a.c", span_of(source));
	symbolizer.modules = modules = module_set_create(NULL);
	profile = profile_create();
}

static void tear_down(void)
{
	symbolizer_deinit(&symbolizer);
	module_set_destroy(modules);
	profile_destroy(profile);
}

TestSuite(modules, .init = set_up, .fini = tear_down);

static struct module *open_module(struct module_query query)
{
	struct module *module;
	assert_ok(module_open(modules, &query, &module));
	return module;
}

/* A mapping of the whole file. */
static uint32_t add_mapping(const char *path, const char *id)
{
	struct mapping mapping = {.start = 1 << 30, .limit = 3 << 29};
	mapping.file = profile_add_text(profile, path);
	mapping.build_id = profile_add_text(profile, id);
	return profile_add_mapping(profile, mapping);
}

static void add_section(uint32_t mapping, const struct module *module, const char *name)
{
	const GElf_Shdr *header = &elf_file_section(module->files.binary, name)->header;
	for (uint64_t at = 0; at < header->sh_size; at++)
		profile_add_location(profile, (struct location){header->sh_offset + at, mapping}, NULL);
}

static uint32_t add_code(const char *path)
{
	const struct module *module = open_module((struct module_query){path});
	uint32_t mapping = add_mapping(path, module_id(module));
	add_section(mapping, module, ".text");
	return mapping;
}

/* Symbolizes, and gives a function of that name, or NULL. */
static const struct function *find_function(const char *name)
{
	assert_ok(symbolizer_run(&symbolizer, profile));
	for (size_t id = 1; id < table_len(&profile->functions); id++)
		if (!strcmp(profile_text(profile, profile_function(profile, id)->name), name))
			return profile_function(profile, id);
	return NULL;
}

static const char *note_of(uint32_t mapping)
{
	return profile_text(profile, profile_mapping(profile, mapping)->note);
}

Test(modules, functions_have_a_plain_path_and_their_range_of_lines)
{
	build("one", "");
	symbolizer.end_lines = true;
	uint32_t mapping = add_code("one.so");
	const struct function *outer = find_function("one"), *inner = find_function("inner");
	cr_assert(outer && inner);
	cr_expect_str_eq(profile_text(profile, outer->file), "/src/obj/a.c");
	cr_expect(outer->start_line == 6 && outer->end_line == 10);
	cr_expect(inner->start_line == 2 && inner->end_line == 4);
	cr_expect_eq(profile_mapping(profile, mapping)->flags, 15);
	cr_expect_str_eq(note_of(mapping), "DWARF in one.so");
}

Test(modules, a_later_run_names_the_new_locations_such_as_plt_stubs)
{
	static const char *const linkers[][2] = {{"", ".plt"},
	                                         {"-fcf-protection -Wl,-z,ibtplt", ".plt.sec"},
	                                         {"-fuse-ld=lld", ".plt"},
	                                         {"-fuse-ld=mold", ".plt"}};
	for (size_t i = 0; i < COUNT_OF(linkers); i++) {
		profile_destroy(profile);
		profile = profile_create();
		symbolizer_deinit(&symbolizer);
		symbolizer = (struct symbolizer){modules};
		build("one", linkers[i][0]);
		uint32_t mapping = add_code("one.so");
		cr_expect_null(find_function("puts@plt"));
		add_section(mapping, open_module((struct module_query){"one.so"}), linkers[i][1]);
		cr_expect_not_null(find_function("puts@plt"), "with \"%s\"", linkers[i][0]);
	}
}

Test(modules, a_stripped_library_names_only_what_it_exports)
{
	build("one", "-s");
	uint32_t mapping = add_code("one.so");
	cr_expect_not_null(find_function("one"));
	cr_expect_eq(table_len(&profile->functions), 2);
	cr_expect_eq(profile_location(profile, 1)->line_count, 0);
	cr_expect_eq(profile_mapping(profile, mapping)->flags, MAPPING_HAS_FUNCTIONS);
	expect_contains(note_of(mapping), "only the exported names of one.so");
}

Test(modules, another_build_a_fifo_and_a_missing_file_are_named_and_not_used)
{
	build("one", "");
	run_ok("mkfifo fifo");
	static const char *const cases[][3] = {{"one.so", "abcdef", "one.so (another build)"},
	                                       {"fifo", "", "fifo (not an ELF file)"},
	                                       {"/dev/zero", "", "/dev/zero (not an ELF file)"},
	                                       {"/no/such", "", "not found (looked for /no/such)"},
	                                       {"[vdso]", "", "no build id"}};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint32_t mapping = add_mapping(cases[i][0], cases[i][1]);
		profile_add_location(profile, (struct location){0x1100, mapping}, NULL);
		cr_expect_null(find_function("one"));
		cr_expect_eq(profile_mapping(profile, mapping)->flags, 0);
		expect_contains(note_of(mapping), cases[i][2]);
	}
}

Test(modules, a_build_id_may_be_padded_as_perf_does)
{
	build("one", "-Wl,--build-id=0x0123456789abcdef");
	const char *padded = "0123456789abcdef000000000000000000000000";
	cr_expect(module_is_readable(open_module((struct module_query){"one.so", padded})));
	cr_expect_not(module_is_readable(open_module((struct module_query){"one.so", "01234567"})));
}

Test(modules, a_file_that_replaced_the_mapped_one_is_never_taken_for_it)
{
	build("one", "-Wl,--build-id=none");
	struct stat status;
	cr_assert(!stat("one.so", &status));
	struct module_query query = {"one.so", .inode = status.st_ino + 1, .pid = getpid()};
	const struct module *module = open_module(query);
	cr_expect_not(module_is_readable(module));
	add_section(add_mapping("one.so", module_id(module)),
	            open_module((struct module_query){"one.so"}), ".text");
	cr_expect_null(find_function("one"));
}

Test(modules, a_mapped_file_that_is_cut_short_is_not_read_again)
{
	build("one", "");
	build("two", "");
	uint32_t first = add_code("one.so"), second = add_code("two.so");
	run_ok(": >one.so; mv two.so moved.so; : >moved.so");
	cr_expect(!find_function("one") && !find_function("two"));
	expect_contains(note_of(first), "overwritten while in use");
	expect_contains(note_of(second), "overwritten while in use");
}

Test(modules, more_binaries_than_open_files_stay_readable_once_deleted)
{
	enum { COUNT = 100 };
	build("one", "-Wl,--build-id=none");
	run_ok("for i in {1..%d}; do cp one.so $i.so; echo $i >>$i.so; done", COUNT);
	cr_assert(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){COUNT / 2, COUNT / 2}));
	for (int i = 1; i <= COUNT; i++) {
		char path[16];
		snprintf(path, sizeof(path), "%d.so", i);
		add_code(path);
		unlink(path);
	}
	cr_expect_not_null(find_function("inner"));
	cr_assert_eq(profile->mappings.len, COUNT + 1);
	for (int i = 1; i <= COUNT; i++)
		cr_expect(profile_mapping(profile, i)->flags & MAPPING_HAS_LINES);
}

Test(modules, damage_is_never_an_error)
{
	build("one", "-Wl,--build-id=none,-z,noseparate-code,-z,norelro");
	const struct module *whole = open_module((struct module_query){"one.so"});
	struct span original = read_file("one.so");
	AUTO_FREE char *bytes = malloc(original.size);
	uint64_t seed = 1;
	for (int round = 0; round < 500; round++) {
		memcpy(bytes, original.data, original.size);
		for (int i = 0; i < 8; i++)
			bytes[random_below(&seed, original.size)] ^= (char)(1 << random_below(&seed, 8));
		size_t size = round % 10 ? original.size : random_below(&seed, original.size);
		write_file("damaged.so", (struct span){bytes, size});
		profile_destroy(profile);
		profile = profile_create();
		add_section(add_mapping("damaged.so", ""), whole, ".text");
		CLEANUP(symbolizer_deinit) struct symbolizer own = {.jobs = 1};
		assert_ok(symbolizer_run(&own, profile));
		cr_assert(*note_of(1));
	}
}
