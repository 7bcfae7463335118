/* Names for kernel addresses. A recording holds none, so they come from the running kernel, and
 * only if that is the one that was recorded. */
#include "base/file.h"
#include "trace/state.h"

static bool is_image(const struct cprof_profile *profile, const struct region *region)
{
	return span_starts(profile_string(profile, region->mapping.file), SPAN(KERNEL_IMAGE));
}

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

/* The image is mapped under the name of one symbol, with that symbol's address as its offset, which
 * tells how far the kernel has moved since. Returns why its symbols cannot be used, or NULL. */
static const char *load(struct tracker *tracker, const struct mapping *image)
{
	struct cprof_profile *profile = tracker->profile;
	struct kernel_names *names = &tracker->kernel_names;
	if (image->build_id ? !is_running_build(profile_string(profile, image->build_id))
	                    : tracker->options.other_kernel)
		return "no symbols: the recording was made on another kernel";
	profile_check(profile, !symbol_map_read_kallsyms(&names->symbols, "/proc/kallsyms"));

	struct span anchor = span_from(profile_string(profile, image->file), strlen(KERNEL_IMAGE));
	vec_each (symbol, &names->symbols.symbols)
		if (span_equal(symbol->name, anchor) && image->file_offset) {
			names->shift = symbol->start - image->file_offset;
			return NULL;
		}
	symbol_map_deinit(&names->symbols);
	names->symbols = (struct symbol_map){0};
	return "no symbols: /proc/kallsyms hides its addresses (see kernel.kptr_restrict)";
}

struct span kernel_name(struct tracker *tracker, const struct region *region, uint64_t address)
{
	struct cprof_profile *profile = tracker->profile;
	struct kernel_names *names = &tracker->kernel_names;
	if (!names->note && !tracker->options.no_symbolize) {
		const char *problem = "no symbols: the recording does not say where the kernel was";
		vec_each (other, &tracker->kernel.space.regions)
			if (is_image(profile, other)) {
				problem = load(tracker, &other->mapping);
				break;
			}
		names->note = profile_add_text(profile, problem ? problem : "symbols from /proc/kallsyms");
	}
	/* Modules do not move with the image. */
	if (!region->mapping_id || (names->shift && !is_image(profile, region)))
		return SPAN("");
	profile->mappings.items[region->mapping_id].note = names->note;
	const struct map_symbol *symbol = symbol_map_find(&names->symbols, address + names->shift);
	return symbol ? symbol->name : SPAN("");
}
