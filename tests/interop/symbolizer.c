/* The frames at every address of a program's code, against llvm-symbolizer's. */
#include "binary/module_parts.h"
#include "binary/symbolize.h"
#include "support/binaries.h"
#include "support/check.h"

#include <inttypes.h>

#define CXX "g++ -O2 -g " FRAMES ".cc -o program "
#define CLANG(flags) \
	"clang++ -O2 -gdwarf-5 -c " flags " " FRAMES ".cc && clang++ frames.o -o program"

enum { MOST_ADDRESSES = 4000 };

/* Writes the file "addresses", and gives a line of "NAME FILE:LINE:COLUMN " for each. */
static void symbolize(const char *path, unsigned jobs, struct buffer *frames)
{
	CLEANUP(module_set_cleanup) struct module_set *modules = module_set_create(NULL);
	struct module *module;
	assert_ok(module_open(modules, &(struct module_query){path}, &module));
	const GElf_Shdr *text = &elf_file_section(module->files.binary, ".text")->header;

	AUTO_PROFILE struct cprof_profile *profile = profile_create();
	struct mapping mapping = {text->sh_addr, text->sh_addr + text->sh_size, text->sh_offset,
	                          profile_add_text(profile, path)};
	struct location head = {.mapping = profile_add_mapping(profile, mapping)};
	for (; head.offset < text->sh_size; head.offset += text->sh_size / MOST_ADDRESSES + 1)
		profile_add_location(profile, head, NULL);
	CLEANUP(symbolizer_deinit) struct symbolizer symbolizer = {modules, jobs};
	assert_ok(symbolizer_run(&symbolizer, profile));

	AUTO_BUFFER struct buffer addresses = {0};
	for (size_t id = 1; id < table_len(&profile->locations); id++) {
		const struct location *location = profile_location(profile, id);
		buffer_printf(&addresses, "%#" PRIx64 "\n", profile_address(profile, location));
		for (size_t i = 0; i < location->line_count; i++) {
			const struct line *line = &location->lines[i];
			const struct function *function = profile_function(profile, line->function);
			buffer_printf(frames, "%s %s:%" PRId64 ":%d ", profile_text(profile, function->name),
			              span_basename(profile_string(profile, function->file)).data, line->line,
			              line->column);
		}
		buffer_putc(frames, '\n');
	}
	write_file("addresses", buffer_span(&addresses));
}

/* llvm-symbolizer reads `twin`, which has the same code. It names a function by its symbol, which
 * may have a suffix or be another variant of a destructor, and it gives padding a line. */
static void expect_same_frames(const char *path, const char *twin)
{
	AUTO_BUFFER struct buffer ours = {0}, alone = {0};
	symbolize(path, 3, &ours);
	symbolize(path, 1, &alone);
	cr_expect(span_equal(buffer_span(&ours), buffer_span(&alone)));
	write_file("ours", buffer_span(&ours));
	run_ok("tidy() { sed -E 's/[^ ]*\\///g; s/\\.(cold|isra|part|constprop|lto_priv)[^ ]*//g; "
	       "s/([CD])[124]E/\\1E/g; s/ $//'; }\n"
	       "llvm-symbolizer --no-demangle -e %s <addresses | awk -v RS= '{ $1 = $1; print }' | "
	       "tidy >theirs\n"
	       "tidy <ours | paste - theirs | grep -Ev '\t[^ ]* [^ ]*:0:0$|\t\\?\\? ' >pairs",
	       twin);
	expect_output("awk -F'\t' '$1 != $2' pairs | sed -n 1,5p", "");
	run_ok("test $(grep -Ec ':[0-9]+ [^\t]*\t' pairs) -gt 30");
}

static void expect_same_after(const char *build)
{
	run_ok("%s", build);
	expect_same_frames("program", "program");
}

Test(symbolizer, dwarf_5_whole_and_compressed)
{
	expect_same_after(CXX);
	static const char *const kinds[] = {"zlib", "zlib-gnu", "zstd"};
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		run_ok("objcopy --compress-debug-sections=%s program compressed", kinds[i]);
		expect_same_frames("compressed", "program");
	}
	run_ok("cp program a; cp program b; dwz -m shared a b");
	expect_same_frames("a", "program");
}

Test(symbolizer, dwarf_4_with_discarded_functions)
{
	expect_same_after(CXX
	                  "-gdwarf-4 -ffunction-sections -fkeep-inline-functions -Wl,--gc-sections");
}

Test(symbolizer, split_dwarf_4_and_its_package)
{
	expect_same_after(CXX "-gdwarf-4 -gsplit-dwarf");
	expect_same_after("llvm-dwp -e program -o program.dwp && rm ./*.dwo");
}

Test(symbolizer, split_dwarf_5)
{
	expect_same_after(CXX "-gdwarf-5 -gsplit-dwarf");
}

Test(symbolizer, link_time_optimisation)
{
	expect_same_after("gcc -O2 -g -flto " FRAMES ".c -o program");
}

Test(symbolizer, clang_whole_split_and_packaged)
{
	require_command("clang++");
	expect_same_after(CLANG("") " && cp program whole");
	/* LLVM 14 misreads the ranges in its own split units. */
	run_ok(CLANG("-gsplit-dwarf"));
	expect_same_frames("program", "whole");
	run_ok("llvm-dwp -e program -o program.dwp && rm ./*.dwo");
	expect_same_frames("program", "whole");
}

Test(symbolizer, a_large_program)
{
	require_command("python3.11d");
	expect_same_after("ln -s $(command -v python3.11d) program");
}
