#include "binary/debug_files.h"

#include "base/cursor.h"

#include <libdeflate.h>

/* The content of .gnu_debuglink. */
struct debug_link {
	struct span name; /* empty if there is no link */
	uint32_t crc;
};

static struct cursor over_section(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_section(file, name);
	struct cursor cur = cursor_over(section ? section->bytes : SPAN(""));
	cur.big_endian = elf_file_is_big_endian(file);
	return cur;
}

static struct debug_link read_link(const struct elf_file *binary)
{
	struct cursor cur = over_section(binary, ".gnu_debuglink");
	struct debug_link link = {.name = cursor_string(&cur)};
	cursor_bytes(&cur, -(link.name.size + 1) % sizeof(link.crc));
	link.crc = cursor_u32(&cur);
	return cur.failed ? (struct debug_link){0} : link;
}

static const char *object_to_debug_file(const struct search *search, const struct elf_file *file)
{
	const struct elf_file *binary = search->context;
	if (!elf_file_section(file, ".debug_info") &&
	    (!elf_file_section(file, ".symtab") || elf_file_section(binary, ".symtab")))
		return "no debug information";
	if (!binary->has_build_id &&
	    libdeflate_crc32(0, file->bytes.data, file->bytes.size) != read_link(binary).crc)
		return "another build";
	return NULL;
}

static struct cprof_error *seek_separate(struct debug_files *files, const char *root)
{
	struct elf_file *binary = files->binary;
	struct search search = {
	    .object = object_to_debug_file, .context = binary, .trail = &files->trail};
	if (binary->has_build_id)
		TRY_ALLOC(search.id = elf_file_id(binary));
	struct span link = read_link(binary).name, folder = path_folder(files->path);
	if (search.id || link.size)
		search_try_dirs(&search, files->dirs, files->path);
	search_try_build_id(&search, root, SYSTEM_DEBUG_DIR);
	if (*root)
		search_try_build_id(&search, "", SYSTEM_DEBUG_DIR);
	if (link.size) {
		vec_each (dir, &files->dirs->paths) {
			search_try(&search, "%s/%s", *dir, link.data);
			search_try(&search, "%s%.*s%s", *dir, SPAN_ARGS(folder), link.data);
		}
		search_try(&search, "%s%.*s%s", root, SPAN_ARGS(folder), link.data);
		search_try(&search, "%s%.*s.debug/%s", root, SPAN_ARGS(folder), link.data);
		search_try(&search, "%s" SYSTEM_DEBUG_DIR "%.*s%s", root, SPAN_ARGS(folder), link.data);
	}
	return search_finish(&search, &files->separate);
}

/* The id in .gnu_debugaltlink is a build id. That in DWARF 5's .debug_sup is a checksum, which the
 * supplement repeats in a .debug_sup of its own. */
struct supplement_link {
	struct span path, id;
	bool is_build_id;
};

static struct supplement_link read_supplement_link(const struct elf_file *file)
{
	struct cursor cur = over_section(file, ".gnu_debugaltlink");
	struct supplement_link link = {.is_build_id = cursor_left(&cur) > 0};
	if (!link.is_build_id) {
		cur = over_section(file, ".debug_sup");
		cursor_bytes(&cur, 3); /* the version, and whether this is the supplement */
	}
	link.path = cursor_string(&cur);
	link.id = cursor_bytes(&cur, link.is_build_id ? cursor_left(&cur) : cursor_varint(&cur));
	return cur.failed ? (struct supplement_link){0} : link;
}

static const char *object_to_supplement(const struct search *search, const struct elf_file *file)
{
	const struct supplement_link *link = search->context;
	bool right = link->is_build_id || span_equal(read_supplement_link(file).id, link->id);
	return right ? NULL : "another build";
}

static struct cprof_error *seek_supplement(struct debug_files *files, const char *root)
{
	const struct elf_file *owner = debug_files_best(files);
	struct supplement_link link = read_supplement_link(owner);
	if (!link.path.size)
		return NULL;
	AUTO_BUFFER struct buffer id = {0};
	if (link.is_build_id)
		elf_put_id(&id, link.id);
	struct search search = {.id = buffer_text(&id),
	                        .object = object_to_supplement,
	                        .context = &link,
	                        .trail = &files->trail};
	TRY(buffer_error(&id));
	files->trail.len = 0;
	search_try_dirs(&search, files->dirs, link.path.data);
	if (*link.path.data == '/') {
		search_try(&search, "%s%s", root, link.path.data);
	} else {
		/* A path under .build-id is often a symbolic link to where the file really is. */
		AUTO_FREE char *real = realpath(owner->path, NULL);
		search_try(&search, "%.*s%s", SPAN_ARGS(path_folder(real ? real : owner->path)),
		           link.path.data);
	}
	search_try_build_id(&search, root, SYSTEM_DEBUG_DIR);
	files->lacks_supplement = !search.found;
	return search_finish(&search, &files->supplement);
}

/* Each unit in a package carries an id, so a stale package does no harm. */
static struct cprof_error *seek_package(struct debug_files *files, const char *root)
{
	struct search search = {0};
	vec_each (dir, &files->dirs->paths)
		search_try(&search, "%s/%s.dwp", *dir, span_basename(span_of(files->path)).data);
	search_try(&search, "%s%s.dwp", root, files->path);
	search_try(&search, "%s.dwp", debug_files_best(files)->path);
	return search_finish(&search, &files->package);
}

struct cprof_error *debug_files_seek(struct debug_files *files, const char *root)
{
	if (files->sought)
		return NULL;
	files->sought = true;
	if (!elf_file_section(files->binary, ".debug_info"))
		TRY(seek_separate(files, root));
	TRY(seek_supplement(files, root));
	return elf_file_section(debug_files_best(files), ".debug_addr") ? seek_package(files, root)
	                                                                : NULL;
}

bool debug_files_are_intact(const struct debug_files *files)
{
	const struct elf_file *all[] = {files->binary, files->separate, files->supplement,
	                                files->package};
	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i] && !elf_file_is_intact(all[i]))
			return false;
	return true;
}

struct cprof_error *debug_files_open_split(const struct debug_files *files, const char *comp_dir,
                                           const char *name, struct elf_file **ret)
{
	struct search search = {0};
	const char *last_part = span_basename(span_of(name)).data;
	vec_each (dir, &files->dirs->paths) {
		search_try(&search, "%s/%s", *dir, name);
		search_try(&search, "%s/%s", *dir, last_part);
	}
	if (*name == '/')
		search_try(&search, "%s", name);
	else
		search_try(&search, "%s/%s", comp_dir, name);
	struct span folder = path_folder(files->path);
	search_try(&search, "%.*s%s", SPAN_ARGS(folder), name);
	search_try(&search, "%.*s%s", SPAN_ARGS(folder), last_part);
	return search_finish(&search, ret);
}

void debug_files_deinit(struct debug_files *files)
{
	elf_file_close(files->separate);
	elf_file_close(files->supplement);
	elf_file_close(files->package);
	buffer_deinit(&files->trail);
}
