#include "trace/kernel.h"

#include "base/file.h"
#include "base/number.h"
#include "io/input.h"
#include "trace/state.h"

/* An address further than this from a symbol is in none. */
enum { LARGEST_FUNCTION = 1 << 20 };

struct symbol {
	uint64_t start;
	struct span name;
	bool is_code;
};

/* Whether the build id is among the notes of the running kernel. */
static bool is_running_build(struct span build_id)
{
	AUTO_BUFFER struct buffer notes = {0}, hex = {0};
	if (file_read("/sys/kernel/notes", &notes))
		return false;
	for (size_t i = 0; i < notes.len; i++)
		buffer_printf(&hex, "%02x", (uint8_t)notes.data[i]);
	return span_find(buffer_span(&hex), build_id);
}

struct cprof_error *kernel_names_set_image(struct kernel_names *names,
                                           const struct cprof_profile *profile,
                                           const struct mapping *image, bool other_kernel)
{
	names->other_kernel = image->build_id
	                          ? !is_running_build(profile_string(profile, image->build_id))
	                          : other_kernel;
	names->anchor_address = image->file_offset;
	names->anchor.len = 0;
	buffer_put(&names->anchor,
	           span_from(profile_string(profile, image->file), strlen(KERNEL_IMAGE)));
	return buffer_error(&names->anchor);
}

/* Reads "ADDRESS TYPE NAME", which a tab and a module may follow. */
static bool parse_symbol(struct span line, struct symbol *ret)
{
	struct span address, type;
	if (!span_split(&line, ' ', &address) || !number_parse_u64(address, 16, &ret->start) ||
	    !span_split(&line, ' ', &type) || !span_split(&line, '\t', &ret->name))
		return false;
	ret->is_code = type.size == 1 && span_find(SPAN("tTwW"), type);
	return true;
}

/* False if the symbol is past every address. */
static bool offer(struct kernel_names *names, const struct symbol *symbol)
{
	uint64_t start = symbol->start - names->shift;
	struct kernel_address *all = names->addresses.items;
	size_t next = LOWER_BOUND(names->addresses.len, i, all[i].address < start);
	if (next == names->addresses.len)
		return false;
	if (start > all[next].symbol_start || (start == all[next].symbol_start && symbol->is_code)) {
		all[next].symbol_start = start;
		all[next].symbol_name.len = 0;
		buffer_put(&all[next].symbol_name, symbol->is_code ? symbol->name : SPAN(""));
	}
	return true;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct kernel_address *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

static struct cprof_error *scan(struct kernel_names *names, const char *path)
{
	bool only_image = true;
	vec_each (entry, &names->addresses)
		only_image &= entry->in_image;
	AUTO_INPUT struct input *in = NULL;
	TRY(input_open(path, &in));
	struct line_reader lines = {in};
	struct symbol symbol;
	/* The image comes first, in order of address. A user who may not see addresses gets zeros. */
	for (struct span line = {0}; lines_next(&lines, &line) && parse_symbol(line, &symbol);) {
		if (!names->has_anchor && span_equal(symbol.name, buffer_span(&names->anchor))) {
			if (!(names->has_anchor = symbol.start))
				break;
			names->shift = symbol.start - names->anchor_address;
		}
		if (names->has_anchor && !offer(names, &symbol) && only_image)
			break;
	}
	return lines.err;
}

struct cprof_error *kernel_names_look_up(struct kernel_names *names, const char *path)
{
	if (!names->addresses.len || names->other_kernel || !names->anchor_address)
		return NULL;
	vec_sort(&names->addresses, compare_addresses);
	names->has_anchor = false;
	struct cprof_error *err = scan(names, path);
	if (err == &error_no_memory)
		return err;
	/* The notes tell of symbols that could not be read. */
	cprof_error_destroy(err);
	return NULL;
}

/* Why the address can have no name, or NULL. */
static const char *obstacle(const struct kernel_names *names, const struct kernel_address *entry)
{
	if (names->other_kernel)
		return "no symbols: the recording was made on another kernel";
	if (!names->anchor_address)
		return "no symbols: the recording does not say where the kernel was";
	if (!names->has_anchor)
		return "no symbols: /proc/kallsyms shows no addresses (see kernel.kptr_restrict)";
	if (names->shift && !entry->in_image)
		return "no symbols: the modules have moved since the recording was made";
	return NULL;
}

static void forget_addresses(struct kernel_names *names)
{
	vec_each (entry, &names->addresses)
		buffer_deinit(&entry->symbol_name);
	vec_free(&names->addresses);
}

void kernel_names_apply(struct kernel_names *names, struct cprof_profile *profile)
{
	const struct kernel_address *nearest = NULL;
	vec_each (entry, &names->addresses) {
		const char *note = obstacle(names, entry);
		uint32_t mapping = profile_location(profile, entry->location)->mapping;
		if (!profile_mapping(profile, mapping)->note)
			profile->mappings.items[mapping].note =
			    profile_add_text(profile, note ? note : "symbols from /proc/kallsyms");
		profile_check(profile, !entry->symbol_name.failure);
		if (entry->symbol_start)
			nearest = entry;
		if (!note && nearest && nearest->symbol_name.len &&
		    entry->address - nearest->symbol_start < LARGEST_FUNCTION)
			code_name_later(profile, entry->location, buffer_span(&nearest->symbol_name));
	}
	forget_addresses(names);
}

void kernel_names_deinit(struct kernel_names *names)
{
	forget_addresses(names);
	buffer_deinit(&names->anchor);
}
