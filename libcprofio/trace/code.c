/* From mappings and addresses to the profile's locations. */
#include "trace/state.h"

/* What the kernel calls memory that has no file behind it. */
static bool is_anonymous(struct span path)
{
	static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
	                                       "[heap]", "[stack",    "[anon"};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (span_starts(path, span_of(prefixes[i])))
			return true;
	return !path.size;
}

struct module *code_module(struct tracker *tracker, const struct process *process,
                           struct region *region)
{
	if (likely(region->module) || region->kind != CODE_FILE)
		return region->module;
	struct cprof_profile *profile = tracker->profile;
	struct mapping *mapping = &region->mapping;
	struct module_query query = {
	    .path = profile_text(profile, mapping->file),
	    .id = mapping->build_id ? profile_text(profile, mapping->build_id) : NULL,
	    .inode = region->inode,
	    .pid = tracker->options.live ? process->pid : 0,
	    .start = mapping->start,
	    .limit = mapping->limit,
	};
	struct module *module = NULL;
	if (!profile_check(profile, !module_open(tracker->symbolizer.modules, &query, &module)))
		return NULL;
	/* A memfd holds either a binary or the output of a JIT. */
	if (!module_is_readable(module) && span_starts(span_of(query.path), SPAN("/memfd:"))) {
		region->kind = CODE_ANONYMOUS;
		return NULL;
	}
	mapping->build_id = profile_add_text(profile, module_id(module));
	return region->module = module;
}

/* A mapping enters the profile when it is first sampled. */
static uint32_t mapping_id(struct tracker *tracker, struct region *region)
{
	if (!region->mapping_id) {
		struct mapping mapping = region->mapping;
		struct span path = profile_string(tracker->profile, mapping.file);
		if (is_kernel_image(path))
			path = SPAN(KERNEL_IMAGE);
		else if (span_ends(path, SPAN(" (deleted)")))
			path.size -= strlen(" (deleted)");
		mapping.file = profile_add_string(tracker->profile, path);
		region->mapping_id = profile_add_mapping(tracker->profile, mapping);
	}
	return region->mapping_id;
}

static bool is_in_place(const struct space *space, const struct region *region)
{
	const struct region *known = space_find(space, region->start);
	return known && known->start == region->start && known->limit == region->limit &&
	       known->mapping.start == region->start &&
	       known->mapping.file_offset == region->mapping.file_offset &&
	       known->mapping.file == region->mapping.file && known->inode == region->inode &&
	       (!region->mapping.build_id || known->mapping.build_id == region->mapping.build_id);
}

struct cprof_error *tracker_map(struct tracker *tracker, pid_t pid, const struct code_range *range)
{
	if (range->limit <= range->start)
		return NULL;
	struct cprof_profile *profile = tracker->profile;
	struct process *process = pid == KERNEL_PID ? &tracker->kernel : process_get(tracker, pid);
	TRY_ALLOC(process);
	struct region region = {
	    .start = range->start,
	    .limit = range->limit,
	    .mapping = {range->start, range->limit, range->file_offset},
	    .inode = range->inode,
	};
	if (pid == KERNEL_PID) {
		region.kind = CODE_KERNEL;
		region.mapping.flags = MAPPING_HAS_FUNCTIONS;
	} else if (is_anonymous(span_of(range->path))) {
		region.kind = CODE_ANONYMOUS;
	}
	region.mapping.file = profile_add_text(profile, range->path);
	region.mapping.build_id = range->build_id ? profile_add_text(profile, range->build_id) : 0;
	if (is_in_place(&process->space, &region))
		return profile_error(profile);

	if (is_kernel_image(span_of(range->path)))
		TRY(kernel_names_set_image(&tracker->kernel_names, profile, &region.mapping,
		                           tracker->options.other_kernel));

	/* The first file to be mapped is the main program. A running program's files may soon go. */
	bool is_main = profile->mappings.len == 1 && pid != KERNEL_PID;
	if ((is_main || tracker->options.live) && code_module(tracker, process, &region) && is_main)
		mapping_id(tracker, &region);
	TRY_ALLOC(space_insert(&process->space, &region));
	return profile_error(profile);
}

bool tracker_is_mapped(const struct tracker *tracker, pid_t pid, uint64_t address)
{
	const struct thread *thread = thread_find(tracker, (struct thread_id){pid, pid});
	return thread && space_find(&thread->process->space, address);
}

uint32_t code_pseudo_mapping(struct cprof_profile *profile, const char *name)
{
	return profile_add_mapping(profile, (struct mapping){.file = profile_add_text(profile, name),
	                                                     .flags = MAPPING_HAS_FUNCTIONS});
}

static struct line line_named(struct cprof_profile *profile, struct span name)
{
	struct function function = {.name = profile_add_string(profile, name)};
	return (struct line){.function = profile_add_function(profile, function)};
}

uint32_t code_named_location(struct cprof_profile *profile, struct location head, struct span name)
{
	struct line line = line_named(profile, name);
	head.line_count = name.size > 0;
	return profile_add_location(profile, head, &line);
}

void code_name_later(struct cprof_profile *profile, uint32_t location, struct span name)
{
	struct line line = line_named(profile, name);
	profile_set_lines(profile, location, &line, 1);
}

/* Adds a location, and notes what symbolizing will have to do or say about it. */
static uint32_t first_seen(struct tracker *tracker, const struct region *region,
                           struct location head, uint64_t address)
{
	struct cprof_profile *profile = tracker->profile;
	uint32_t location = profile_add_location(profile, head, NULL);
	if (!region)
		return location;
	struct span path = profile_string(profile, region->mapping.file);
	if (region->kind == CODE_KERNEL)
		profile_check(profile,
		              vec_push(&tracker->kernel_names.addresses,
		                       (struct kernel_address){address, location, is_kernel_image(path)}));
	else if (region->module && !module_is_readable(region->module) && span_starts(path, SPAN("/")))
		profile_check(profile, map_put(&tracker->unreadable, head.mapping));
	return location;
}

uint32_t code_location(struct tracker *tracker, struct process *process, uint64_t address)
{
	struct cprof_profile *profile = tracker->profile;
	struct region *region = space_find(&process->space, address);
	struct location head = {.offset = address};
	if (likely(region)) {
		code_module(tracker, process, region);
		if (region->kind == CODE_ANONYMOUS)
			return jit_location(tracker, process, address);
		head.offset -= region->mapping.start;
		head.mapping = mapping_id(tracker, region);
	} else {
		head.mapping = code_pseudo_mapping(profile, "[unknown]");
	}

	/* The profile cannot find a location again once it has been symbolized. */
	if (head.mapping >= tracker->locations.len &&
	    !profile_check(profile, vec_resize(&tracker->locations, head.mapping + 1)))
		return 0;
	uint64_t *known = map_put(&tracker->locations.items[head.mapping], head.offset);
	if (!profile_check(profile, known))
		return 0;
	if (unlikely(!*known))
		*known = first_seen(tracker, region, head, address);
	return (uint32_t)*known;
}
