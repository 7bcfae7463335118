/* Everything here goes through _dl_find_object, which unlike dl_iterate_phdr and dladdr takes no
 * lock and is safe in a signal handler. */
#include "runtime/binaries.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

/* Every loaded binary can be read this far. */
enum { HEAD_BYTES = 4096 };

/* Tells one load of a binary from another at the same address. */
struct load {
	const struct load *next;
	uint32_t mapping;
	bool unloadable;
	const char *start, *end;
	size_t mark_offset; /* of the build id, if that is within the head */
	uint64_t mark;
	char name[]; /* the dynamic linker's */
};

struct segments {
	const ElfW(Phdr) * items;
	size_t count;
	uintptr_t bias;
};

static const struct load *loads;

static uint64_t read_mark(const char *start, size_t offset)
{
	uint64_t mark;
	memcpy(&mark, start + offset, sizeof(mark));
	return mark;
}

static bool is_same_load(const struct load *load, const struct dl_find_object *object)
{
	return load->start == object->dlfo_map_start && load->end == object->dlfo_map_end &&
	       load->mark == read_mark(load->start, load->mark_offset) &&
	       !strcmp(load->name, object->dlfo_link_map->l_name);
}

bool binaries_unchanged(uint64_t address, uint32_t mapping)
{
	if (!mapping)
		return true;
	const struct load *load = (const void *)(state.bytes + state.cells[mapping].mapping.load);
	struct dl_find_object object;
	return !load->unloadable ||
	       (!_dl_find_object((void *)address, &object) && is_same_load(load, &object));
}

static const struct link_map *binary_at(uintptr_t address)
{
	struct dl_find_object object;
	return _dl_find_object((void *)address, &object) ? NULL : object.dlfo_link_map;
}

/* What dlopen loads goes to the end of the list, so whatever precedes the dynamic linker came with
 * the program. The runtime's own binary takes the counters' indexes with it when it goes. */
static bool is_unloadable(const struct link_map *binary)
{
	for (const struct link_map *map = binary_at(getauxval(AT_BASE)); map; map = map->l_prev)
		if (map == binary)
			return false;
	return *binary->l_name && binary != binary_at((uintptr_t)&state);
}

static struct segments segments_of(const struct dl_find_object *object)
{
	const struct link_map *binary = object->dlfo_link_map;
	if (!*binary->l_name) /* the main program, for which the object may be a single segment */
		return (struct segments){(void *)getauxval(AT_PHDR), getauxval(AT_PHNUM), binary->l_addr};
	const ElfW(Ehdr) *header = object->dlfo_map_start;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > HEAD_BYTES)
		return (struct segments){0};
	return (struct segments){(void *)((char *)header + header->e_phoff), header->e_phnum,
	                         binary->l_addr};
}

static const ElfW(Phdr) * segment_at(struct segments segments, uint64_t address)
{
	for (const ElfW(Phdr) *it = segments.items; it != segments.items + segments.count; it++)
		if (it->p_type == PT_LOAD && address - segments.bias - it->p_vaddr < it->p_filesz)
			return it;
	return NULL;
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

/* The address of the build id, or NULL. */
static const char *find_build_id(struct segments segments, size_t *size)
{
	for (const ElfW(Phdr) *it = segments.items; it != segments.items + segments.count; it++) {
		const char *notes = (const char *)(segments.bias + it->p_vaddr);
		size_t unit = it->p_align == 8 ? 8 : 4;
		for (size_t at = 0; it->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < it->p_filesz;) {
			const ElfW(Nhdr) *note = (const void *)(notes + at);
			size_t content = round_up(at + sizeof(*note) + note->n_namesz, unit);
			if (note->n_type == NT_GNU_BUILD_ID && !memcmp(note + 1, "GNU", 4)) {
				*size = note->n_descsz;
				return notes + content;
			}
			at = round_up(content + note->n_descsz, unit);
		}
	}
	return NULL;
}

static char *put_hex(char *end, uint64_t number)
{
	do
		*--end = "0123456789abcdef"[number % 16];
	while (number /= 16);
	return end;
}

/* The kernel's name for the file, since the dynamic linker's may be relative to a folder that the
 * program has left. snprintf is not safe in a signal handler. */
static const char *path_of(const struct mapping_cell *mapping, const char *linker_name)
{
	static const char folder[] = "/proc/self/map_files/";
	static char path[PATH_MAX];
	char link[sizeof(folder) + 2 * sizeof("ffffffffffffffff")] = "";
	char *start = put_hex(link + sizeof(link) - 1, mapping->limit);
	*--start = '-';
	start = put_hex(start, mapping->start) - strlen(folder);
	memcpy(start, folder, sizeof(folder) - 1);
	ssize_t size = readlink(*linker_name ? start : "/proc/self/exe", path, sizeof(path) - 1);
	if (size < 0)
		return *linker_name ? linker_name : (const char *)getauxval(AT_EXECFN);
	path[size] = '\0';
	return path;
}

static const struct load *add_load(const struct dl_find_object *object, struct segments segments,
                                   const ElfW(Phdr) * segment)
{
	const char *name = object->dlfo_link_map->l_name;
	struct load *load = state_new_bytes(sizeof(*load) + strlen(name) + 1);
	struct cell *cell = load ? state_new_cell() : NULL;
	if (!cell)
		return NULL;
	uint64_t page = getauxval(AT_PAGESZ), start = segments.bias + segment->p_vaddr;
	struct mapping_cell *mapping = &cell->mapping;
	*mapping = (struct mapping_cell){
	    .start = start - start % page,
	    .limit = round_up(start + segment->p_filesz, page),
	    .file_offset = segment->p_offset - start % page,
	    .load = (uint32_t)((char *)load - state.bytes),
	};
	if (!(mapping->path = state_new_text(path_of(mapping, name))))
		return NULL;
	*load = (struct load){loads, cell_number(cell), is_unloadable(object->dlfo_link_map),
	                      object->dlfo_map_start, object->dlfo_map_end};
	memcpy(load->name, name, strlen(name) + 1);

	size_t size;
	const char *build_id = find_build_id(segments, &size);
	if (build_id && size <= BUILD_ID_BYTES)
		memcpy(mapping->build_id, build_id, mapping->build_id_size = size);
	if (build_id && (size_t)(build_id - load->start) <= HEAD_BYTES - sizeof(load->mark))
		load->mark_offset = build_id - load->start;
	load->mark = read_mark(load->start, load->mark_offset);
	PUBLISH(cell->type, CELL_MAPPING);
	PUBLISH(loads, load); /* another thread may fork at any time */
	return load;
}

static bool covers(const struct load *load, uint64_t address)
{
	const struct mapping_cell *mapping = &state.cells[load->mapping].mapping;
	return address >= mapping->start && address < mapping->limit;
}

bool binaries_note(uint64_t address, uint32_t *mapping, bool *unloadable)
{
	*mapping = 0;
	struct dl_find_object object;
	if (!address || _dl_find_object((void *)address, &object))
		return true;
	const struct load *load = loads;
	while (load && !(covers(load, address) && is_same_load(load, &object)))
		load = load->next;
	if (!load) {
		struct segments segments = segments_of(&object);
		const ElfW(Phdr) *segment = segment_at(segments, address);
		if (!segment)
			return true;
		if (!(load = add_load(&object, segments, segment)))
			return false;
	}
	*mapping = load->mapping;
	*unloadable |= load->unloadable;
	return true;
}
