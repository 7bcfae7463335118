#include "binary/symbolize.h"

#include "binary/demangle.h"
#include "binary/module_parts.h"
#include "binary/source_lookup.h"

enum { PAGE = 4096 };

/* A location that wants frames. */
struct target {
	uint32_t location, mapping;
	size_t group; /* the first mapping seen that has the same module */
	uint64_t address;
};

struct round {
	struct symbolizer *symbolizer;
	struct cprof_profile *profile;
	struct module **modules; /* by mapping, once opened */
	VEC(struct target) targets;
	VEC(struct line) lines;
	struct map group_of; /* by module */
};

static void end_round(struct round *round)
{
	free(round->modules);
	vec_free(&round->targets);
	vec_free(&round->lines);
	map_deinit(&round->group_of);
}

/* A recording of a stripped binary has few names, and a debug folder may hold the rest. */
static bool may_improve(const struct symbolizer *symbolizer, const struct mapping *mapping)
{
	return module_set_has_debug_dirs(symbolizer->modules) && mapping->build_id &&
	       !(mapping->flags & MAPPING_HAS_LINES);
}

static bool wants_frames(const struct round *round, const struct location *location)
{
	const struct mapping *mapping = profile_mapping(round->profile, location->mapping);
	if (location->offset == NO_ADDRESS || !mapping->file)
		return false;
	bool is_open = !mapping->flags || round->symbolizer->claimed.items[location->mapping];
	return ((is_open && !location->line_count) ||
	        (mapping->flags && may_improve(round->symbolizer, mapping))) &&
	       module_path_is_file(profile_text(round->profile, mapping->file));
}

static struct cprof_error *open_module(struct round *round, uint32_t id)
{
	struct symbolizer *symbolizer = round->symbolizer;
	if (!symbolizer->modules)
		TRY_ALLOC(symbolizer->modules = symbolizer->own_modules = module_set_create(NULL));
	const struct mapping *mapping = profile_mapping(round->profile, id);
	struct module_query query = {.path = profile_text(round->profile, mapping->file),
	                             .id = profile_text(round->profile, mapping->build_id)};
	return module_open(symbolizer->modules, &query, &round->modules[id]);
}

/* A debug file that stands in for its binary has addresses but no offsets. A mapping of just the
 * size of a code segment can still be placed. */
static bool place_by_size(const struct elf_file *file, const struct mapping *mapping,
                          uint64_t offset, uint64_t *ret)
{
	vec_each (segment, &file->segments) {
		uint64_t start = segment->p_vaddr & -PAGE;
		uint64_t size = (segment->p_vaddr + segment->p_memsz - start + PAGE - 1) & -PAGE;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    size == mapping->limit - mapping->start) {
			*ret = start + offset;
			return true;
		}
	}
	return false;
}

/* The linker's address for an offset in a mapping, or NO_ADDRESS. */
static uint64_t address_in(const struct elf_file *binary, const struct mapping *mapping,
                           uint64_t offset)
{
	uint64_t address = NO_ADDRESS;
	if (!binary)
		return address;
	/* Some formats give no more of a mapping than its file, and addresses as they were. */
	if (!mapping->start && !mapping->file_offset && binary->header.e_type == ET_EXEC &&
	    elf_file_bytes_at(binary, offset).size)
		return offset;
	if (binary->lacks_code)
		place_by_size(binary, mapping, offset, &address);
	else
		elf_file_address(binary, mapping->file_offset + offset, &address);
	return address;
}

static int compare_targets(const void *first, const void *second)
{
	const struct target *a = first, *b = second;
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return a->address != b->address ? COMPARE(a->address, b->address)
	                                : COMPARE(a->location, b->location);
}

static struct cprof_error *list_targets(struct round *round)
{
	const struct cprof_profile *profile = round->profile;
	for (size_t id = round->symbolizer->locations_done; id < table_len(&profile->locations); id++) {
		const struct location *location = profile_location(profile, id);
		if (!wants_frames(round, location))
			continue;
		if (!round->modules[location->mapping])
			TRY(open_module(round, location->mapping));
		const struct module *module = round->modules[location->mapping];
		uint64_t *group = map_put(&round->group_of, (uintptr_t)module);
		TRY_ALLOC(group);
		*group = *group ? *group : location->mapping;
		uint64_t address = address_in(
		    module->files.binary, profile_mapping(profile, location->mapping), location->offset);
		TRY_ALLOC(
		    vec_push(&round->targets, (struct target){id, location->mapping, *group, address}));
	}
	vec_sort(&round->targets, compare_targets);
	return NULL;
}

/* DWARF's name for a function is free of suffixes such as ".cold", but it lacks the scope of a C++
 * function with internal linkage, and may be a library's private alias. */
static struct span choose_name(struct span from_dwarf, const struct symbol *symbol)
{
	if (!symbol || demangle_is_mangled(from_dwarf))
		return from_dwarf;
	bool is_better = !from_dwarf.size || demangle_is_mangled(symbol->name) ||
	                 (*from_dwarf.data == '_' && symbol->name.size < from_dwarf.size);
	return is_better ? symbol->name : from_dwarf;
}

static struct line make_line(struct cprof_profile *profile, const struct source_frame *frame)
{
	struct function function = {.name = profile_add_string(profile, frame->name),
	                            .start_line = frame->start_line,
	                            .end_line = frame->end_line};
	function.system_name = function.name;
	function.file = profile_add_string(profile, frame->file);
	return (struct line){profile_add_function(profile, function), (int32_t)frame->column,
	                     frame->line};
}

static struct cprof_error *set_frames(struct round *round, const struct target *target,
                                      const struct module *module, const struct source_query *query)
{
	struct cprof_profile *profile = round->profile;
	const struct symbol *symbol = symbol_table_find(&module->symbols, target->address);
	size_t count = MAX(query->frame_count, 1);
	round->lines.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct source_frame frame = query->frames ? query->frames[i] : (struct source_frame){0};
		if (i == count - 1)
			frame.name = choose_name(frame.name, symbol);
		/* An inlined frame without a name would only hide the function that it is in. */
		if (frame.name.size)
			TRY_ALLOC(vec_push(&round->lines, make_line(profile, &frame)));
	}
	if (!round->lines.len)
		return NULL;
	profile_set_lines(profile, target->location, round->lines.items, round->lines.len);
	round->symbolizer->claimed.items[target->mapping] = true;
	profile->mappings.items[target->mapping].flags |=
	    MAPPING_HAS_FUNCTIONS |
	    (query->frames ? MAPPING_HAS_FILES | MAPPING_HAS_LINES | MAPPING_HAS_INLINES : 0);
	return NULL;
}

static void describe_source(struct buffer *note, const struct module *module,
                            const struct source_lookup *lookup)
{
	static const char *const tables[] = {
	    [SYMBOLS_DYNAMIC] = "only the exported names of",
	    [SYMBOLS_GO] = "Go's function table in",
	    [SYMBOLS_FULL] = "the symbol table of",
	};
	const struct debug_files *files = &module->files;
	const struct elf_file *best = debug_files_best(files);
	const char *path = best == files->binary && span_starts(span_of(best->path), SPAN("/proc/"))
	                       ? files->path
	                       : best->path;
	if (!elf_file_section(best, ".debug_info"))
		buffer_printf(note, "%s %s; no debug information", tables[module->symbols.source], path);
	else
		buffer_printf(note, "DWARF in %s%s", path,
		              files->lacks_supplement ? ", without its supplementary file" : "");
	if (files->trail.len && (files->lacks_supplement || !files->separate))
		buffer_printf(note, " (looked for %.*s)", SPAN_ARGS(buffer_span(&files->trail)));
	if (lookup->missing_split.size)
		buffer_printf(note, "; %.*s is missing or from another build, so inlined calls are too",
		              SPAN_ARGS(lookup->missing_split));
}

static struct cprof_error *look_up(struct round *round, struct module *module,
                                   const struct target *targets, size_t count, struct buffer *note)
{
	TRY(module_read_symbols(module));
	CLEANUP(source_lookup_deinit)
	struct source_lookup lookup = {&module->files, round->symbolizer->jobs,
	                               round->symbolizer->end_lines};
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vec_push(&lookup.queries, (struct source_query){targets[i].address}));
	TRY(source_lookup_run(&lookup));
	for (size_t i = 0; i < count; i++)
		TRY(set_frames(round, &targets[i], module, &lookup.queries.items[i]));
	describe_source(note, module, &lookup);
	return NULL;
}

static struct cprof_error *symbolize_module(struct round *round, const struct target *targets,
                                            size_t count)
{
	struct module *module = round->modules[targets->mapping];
	AUTO_BUFFER struct buffer note = {0};
	bool is_usable = module_is_readable(module) && debug_files_are_intact(&module->files);
	if (is_usable)
		TRY(look_up(round, module, targets, count, &note));
	else if (module_is_readable(module))
		buffer_printf(&note, "no symbols: %s was overwritten while in use", module->files.path);
	else if (module->trail.len)
		buffer_printf(&note, "no symbols: the binary was not found (looked for %.*s)",
		              SPAN_ARGS(buffer_span(&module->trail)));
	else
		buffer_puts(&note, "no symbols: the profile holds no build id for it");
	TRY(buffer_error(&note));
	uint32_t text = profile_add_string(round->profile, buffer_span(&note));
	for (size_t i = 0; i < count; i++) {
		struct mapping *mapping = &round->profile->mappings.items[targets[i].mapping];
		if (!mapping->flags || round->symbolizer->claimed.items[targets[i].mapping])
			mapping->note = text;
	}
	return NULL;
}

struct cprof_error *symbolizer_run(struct symbolizer *symbolizer, struct cprof_profile *profile)
{
	CLEANUP(end_round) struct round round = {symbolizer, profile};
	TRY_ALLOC(vec_resize(&symbolizer->claimed, profile->mappings.len));
	TRY_ALLOC(round.modules = calloc(profile->mappings.len, sizeof(*round.modules)));
	TRY(list_targets(&round));
	const struct target *targets = round.targets.items;
	for (size_t first = 0, end = 0; first < round.targets.len; first = end) {
		while (end < round.targets.len && targets[end].group == targets[first].group)
			end++;
		TRY(symbolize_module(&round, targets + first, end - first));
	}
	symbolizer->locations_done = table_len(&profile->locations);
	return profile_error(profile);
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	module_set_destroy(symbolizer->own_modules);
	vec_free(&symbolizer->claimed);
}
