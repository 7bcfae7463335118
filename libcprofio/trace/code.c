/* From mappings and addresses to the profile's locations. */
#include "trace/state.h"

enum { MAIN_MAPPING = 1 };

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
	    .generation = region->generation,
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

uint32_t code_add_mapping(struct tracker *tracker, struct mapping mapping)
{
	/* Samples from within the first exec come before the main program, whose place is kept. */
	if (!tracker->has_main && tracker->profile->mappings.len == MAIN_MAPPING)
		profile_add_mapping(tracker->profile, (struct mapping){.flags = MAPPING_HAS_FUNCTIONS});
	return profile_add_mapping(tracker->profile, mapping);
}

/* The region's mapping, under its plain name. */
static struct mapping mapping_of(struct cprof_profile *profile, const struct region *region)
{
	struct mapping mapping = region->mapping;
	struct span path = profile_string(profile, mapping.file);
	if (is_kernel_image(path))
		path = SPAN(KERNEL_IMAGE);
	else if (span_ends(path, SPAN(" (deleted)")))
		path.size -= strlen(" (deleted)");
	mapping.file = profile_add_string(profile, path);
	return mapping;
}

static void set_main(struct tracker *tracker, const struct region *region)
{
	struct cprof_profile *profile = tracker->profile;
	tracker->has_main = true;
	if (profile->mappings.len > MAIN_MAPPING)
		profile_set_mapping(profile, MAIN_MAPPING, mapping_of(profile, region));
	else
		profile_add_mapping(profile, mapping_of(profile, region));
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

/* A library that is overwritten in place and loaded again keeps its path, inode and address. */
static bool was_rewritten(struct tracker *tracker, const struct process *process,
                          struct region *region)
{
	if (!tracker->options.live || !region->inode || region->mapping.build_id)
		return false;
	const struct module *now = code_module(tracker, process, region);
	return now && module_is_readable(now) &&
	       now != space_find(&process->space, region->start)->module;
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
	    .generation = range->generation,
	};
	if (pid == KERNEL_PID) {
		region.kind = CODE_KERNEL;
		region.mapping.flags = MAPPING_HAS_FUNCTIONS;
	} else if (is_anonymous(span_of(range->path))) {
		region.kind = CODE_ANONYMOUS;
	}
	region.mapping.file = profile_add_text(profile, range->path);
	region.mapping.build_id = range->build_id ? profile_add_text(profile, range->build_id) : 0;
	if (is_in_place(&process->space, &region) && !was_rewritten(tracker, process, &region))
		return profile_error(profile);

	if (is_kernel_image(span_of(range->path)))
		TRY(kernel_names_set_image(&tracker->kernel_names, profile, &region.mapping,
		                           tracker->options.other_kernel));

	/* The first file to be mapped is the main program. A running program's files may soon go. */
	bool is_main = !tracker->has_main && pid != KERNEL_PID;
	if ((is_main || tracker->options.live) && code_module(tracker, process, &region) && is_main)
		set_main(tracker, &region);
	TRY_ALLOC(space_insert(&process->space, &region));
	return profile_error(profile);
}

bool tracker_is_mapped(const struct tracker *tracker, pid_t pid, uint64_t address)
{
	const struct thread *thread = thread_find(tracker, (struct thread_id){pid, pid});
	return thread && space_find(&thread->process->space, address);
}

uint32_t code_pseudo_mapping(struct tracker *tracker, const char *name)
{
	return code_add_mapping(tracker,
	                        (struct mapping){.file = profile_add_text(tracker->profile, name),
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
		/* A mapping enters the profile when it is first sampled. */
		if (!region->mapping_id)
			region->mapping_id = code_add_mapping(tracker, mapping_of(profile, region));
		head.mapping = region->mapping_id;
	} else {
		head.mapping = code_pseudo_mapping(tracker, "[unknown]");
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
