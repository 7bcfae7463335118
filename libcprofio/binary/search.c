#include "binary/search.h"

#include <dirent.h>
#include <errno.h>

/* perf keeps 20 bytes of a build id, and older versions pad a shorter one with zeros. */
enum { PERF_ID_DIGITS = 40 };

struct listed_file {
	const char *id, *path;
};

static bool is_same_id(const char *wanted, const char *actual)
{
	size_t length = strlen(actual);
	if (strlen(wanted) != PERF_ID_DIGITS)
		return !strcasecmp(wanted, actual);
	length = MIN(length, PERF_ID_DIGITS);
	return !strncasecmp(wanted, actual, length) &&
	       strspn(wanted + length, "0") == PERF_ID_DIGITS - length;
}

static bool has_id(const struct search *search)
{
	return search->id && *search->id;
}

static bool is_over(const struct search *search)
{
	return search->found || search->no_memory;
}

static void leave_trail(struct search *search, const char *path, const char *objection)
{
	if (!search->trail)
		return;
	buffer_printf(search->trail, "%s%s", search->trail->len ? ", " : "", path);
	if (objection)
		buffer_printf(search->trail, " (%s)", objection);
	search->no_memory |= search->trail->failure != 0;
}

void search_consider(struct search *search, struct elf_file *file)
{
	const char *objection = NULL;
	if (has_id(search)) {
		const char *id = elf_file_id(file);
		search->no_memory |= !id;
		if (!id || !is_same_id(search->id, id))
			objection = "another build";
	}
	if (!objection && search->object)
		objection = search->object(search, file);
	if (objection) {
		leave_trail(search, file->path, objection);
		elf_file_close(file);
	} else {
		search->found = file;
	}
}

void search_try(struct search *search, const char *fmt, ...)
{
	if (is_over(search))
		return;
	AUTO_BUFFER struct buffer name = {0};
	BUFFER_PRINT_ARGUMENTS(&name, fmt);
	const char *path = buffer_text(&name);
	struct elf_file *file = NULL;
	int failure = name.failure ? ENOMEM : elf_file_open(path, search->copy_limit, &file);
	if (!failure)
		search_consider(search, file);
	else if (failure == ENOMEM)
		search->no_memory = true;
	else if (failure == ENOEXEC)
		leave_trail(search, path, "not an ELF file");
	else
		leave_trail(search, path, failure == ENOENT ? NULL : strerror(failure));
}

void search_try_build_id(struct search *search, const char *root, const char *dir)
{
	const char *id = search->id;
	if (id && strlen(id) > 2 && !strchr(id, '/'))
		search_try(search, "%s%s/.build-id/%.2s/%s.debug", root, dir, id, id + 2);
}

static bool list_file(struct debug_dirs *dirs, const char *dir, const char *name)
{
	struct search search = {0};
	search_try(&search, "%s/%s", dir, name);
	CLEANUP(elf_file_cleanup) struct elf_file *file = search.found;
	if (!file || !file->has_build_id)
		return !search.no_memory;
	struct listed_file listed = {arena_copy(&dirs->texts, buffer_span(&file->id)),
	                             arena_copy(&dirs->texts, span_of(file->path))};
	return listed.id && listed.path && vec_push(&dirs->files, listed);
}

static bool list_dir(struct debug_dirs *dirs, const char *dir)
{
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);
	bool enough_memory = count >= 0 || errno != ENOMEM;
	for (int i = 0; i < count; i++) {
		enough_memory = enough_memory && list_file(dirs, dir, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return enough_memory;
}

static void try_any_name(struct search *search, struct debug_dirs *dirs)
{
	if (is_over(search) || !has_id(search))
		return;
	if (!dirs->listed)
		vec_each (dir, &dirs->paths)
			search->no_memory |= !list_dir(dirs, *dir);
	dirs->listed = true;
	vec_each (file, &dirs->files)
		if (is_same_id(search->id, file->id))
			search_try(search, "%s", file->path);
}

void search_try_dirs(struct search *search, struct debug_dirs *dirs, const char *path)
{
	static const char *const endings[] = {"", ".debug"};
	const char *name = span_basename(span_of(path)).data;
	vec_each (dir, &dirs->paths) {
		search_try_build_id(search, "", *dir);
		for (size_t i = 0; i < COUNT_OF(endings); i++) {
			if (name != path)
				search_try(search, "%s/%s%s", *dir, path + (*path == '/'), endings[i]);
			search_try(search, "%s/%s%s", *dir, name, endings[i]);
		}
	}
	try_any_name(search, dirs);
}

struct cprof_error *search_finish(struct search *search, struct elf_file **ret)
{
	*ret = TAKE(search->found);
	return search->no_memory ? &error_no_memory : NULL;
}

void debug_dirs_deinit(struct debug_dirs *dirs)
{
	vec_free(&dirs->files);
	arena_deinit(&dirs->texts);
}
