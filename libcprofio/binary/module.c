#include "binary/module_parts.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"

/* A file that a running process uses may be overwritten in place, as by cp. Small ones are
 * therefore read into memory, up to a total. Packages replace theirs by renaming. */
enum { COPY_LIMIT = 8 << 20, COPY_BUDGET = 128 << 20, PROC_PATH_SIZE = 32 };

struct module_set {
	struct debug_dirs dirs;
	struct table keys; /* ids, and the file_key of files that were asked for without one */
	VEC(struct module *) by_key;
	VEC(struct module *) modules;
	struct arena paths;
	size_t copied;
};

struct file_key {
	uint64_t device, inode, size;
	struct timespec changed;
};

/* The work on one query. */
struct opening {
	struct module_set *set;
	const struct module_query *query;
	const char *id;            /* never NULL */
	struct span path;          /* without DELETED */
	char root[PROC_PATH_SIZE]; /* "" unless the process sees another file at that path */
	struct stat status;        /* of the file that it sees there */
	bool exists;
};

struct module_set *module_set_create(const text_vec *debug_dirs)
{
	struct module_set *set = calloc(1, sizeof(*set));
	if (set && debug_dirs)
		set->dirs.paths = *debug_dirs;
	return set;
}

static void destroy_module(struct module *module)
{
	table_deinit(&module->rules);
	map_deinit(&module->rule_at);
	cfi_deinit(&module->cfi);
	symbol_table_deinit(&module->symbols);
	debug_files_deinit(&module->files);
	elf_file_close(module->files.binary);
	buffer_deinit(&module->trail);
	free(module);
}

void module_set_destroy(struct module_set *set)
{
	if (!set)
		return;
	vec_each (module, &set->modules)
		destroy_module(*module);
	vec_free(&set->modules);
	vec_free(&set->by_key);
	table_deinit(&set->keys);
	arena_deinit(&set->paths);
	debug_dirs_deinit(&set->dirs);
	free(set);
}

bool module_set_has_debug_dirs(const struct module_set *set)
{
	return set && set->dirs.paths.len;
}

bool module_path_is_file(const char *path)
{
	return !strcmp(path, VDSO) || (*path && *path != '[' && strncmp(path, "//", 2) != 0);
}

static struct module *find_module(const struct module_set *set, struct span key)
{
	uint32_t id = table_find(&set->keys, key.data, key.size);
	return id == TABLE_NONE ? NULL : set->by_key.items[id];
}

/* Returns the set's copy of the key, or NULL. */
static const char *add_key(struct module_set *set, struct span key, struct module *module)
{
	if (!vec_resize(&set->by_key, table_len(&set->keys) + 1))
		return NULL;
	uint32_t id = table_intern(&set->keys, key.data, key.size);
	if (id == TABLE_NONE)
		return NULL;
	set->by_key.items[id] = module;
	return table_get(&set->keys, id).data;
}

static struct file_key key_of_file(const struct stat *status)
{
	return (struct file_key){status->st_dev, status->st_ino, status->st_size, status->st_ctim};
}

static struct span key_bytes(const struct file_key *key)
{
	return (struct span){(const char *)key, sizeof(*key)};
}

/* A rebuilt binary often gets the inode number that it had before, but not the same generation.
 * Some file systems do not tell that. */
static bool is_other_generation(const char *path, uint32_t generation)
{
	AUTO_CLOSE int fd = generation ? file_open_regular(path) : -1;
	long now = 0;
	return fd >= 0 && !ioctl(fd, FS_IOC_GETVERSION, &now) && now && (uint32_t)now != generation;
}

/* Devices are not compared, nor the high bits: on overlayfs and btrfs, stat reports other numbers
 * there than the kernel does for a mapping. */
static bool is_wanted_inode(const struct module_query *query, const char *path,
                            const struct stat *status)
{
	return !query->inode || ((uint32_t)query->inode == (uint32_t)status->st_ino &&
	                         !is_other_generation(path, query->generation));
}

static const char *object_to_inode(const struct search *search, const struct elf_file *file)
{
	return is_wanted_inode(search->context, file->path, &file->status) ? NULL : "replaced";
}

/* Finds out what is at the path now, as the process sees it. */
static struct cprof_error *look_at_path(struct opening *opening)
{
	AUTO_BUFFER struct buffer path = {0};
	int skip = snprintf(opening->root, sizeof(opening->root), "/proc/%d/root", opening->query->pid);
	buffer_printf(&path, "%s%.*s", opening->root, SPAN_ARGS(opening->path));
	const char *theirs = buffer_text(&path);
	TRY(buffer_error(&path));
	struct stat seen, *own = &opening->status;
	opening->exists = !stat(theirs + skip, own);
	if (opening->query->pid && !stat(theirs, &seen) &&
	    !(opening->exists && seen.st_dev == own->st_dev && seen.st_ino == own->st_ino)) {
		opening->status = seen;
		opening->exists = true;
	} else {
		opening->root[0] = '\0';
	}
	return NULL;
}

/* All 64-bit processes on one kernel have the same vDSO, so this process's stands for theirs. */
static void try_own_vdso(struct search *search, const struct opening *opening)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const struct module_query *query = opening->query;
	bool is_32_bit = query->limit && query->limit <= UINT32_MAX;
	if (!header || !(*opening->id || (query->pid && !is_32_bit)))
		return;
	struct span image = {(const char *)header,
	                     header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
	struct elf_file *file = NULL;
	search->no_memory = elf_file_borrow(VDSO, image, &file) == ENOMEM;
	if (file)
		search_consider(search, file);
}

static void try_process(struct search *search, const struct opening *opening)
{
	const struct module_query *query = opening->query;
	bool can_tell = *opening->id || query->inode;
	bool is_system =
	    span_starts(opening->path, SPAN("/usr/")) || span_starts(opening->path, SPAN("/lib"));
	if (query->pid && !is_system && opening->set->copied < COPY_BUDGET)
		search->copy_limit = COPY_LIMIT;
	if (can_tell || opening->path.size == strlen(query->path)) {
		if (*opening->root)
			search_try(search, "%s%.*s", opening->root, SPAN_ARGS(opening->path));
		search_try(search, "%.*s", SPAN_ARGS(opening->path));
	}
	if (!query->pid)
		return;
	search_try(search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, query->pid, query->start,
	           query->limit);
	/* That takes a privilege, which this does not. */
	if (can_tell)
		search_try(search, "/proc/%d/exe", query->pid);
}

static struct cprof_error *seek_binary(const struct opening *opening, const char *path,
                                       struct buffer *trail, struct elf_file **ret)
{
	struct search search = {.id = opening->id, .context = opening->query, .trail = trail};
	if (!strcmp(path, VDSO)) {
		try_own_vdso(&search, opening);
	} else if (module_path_is_file(path)) {
		search.object = *opening->id ? NULL : object_to_inode;
		try_process(&search, opening);
		/* A copy that the user points to has another inode. */
		if (!opening->query->pid)
			search.object = NULL;
		search_try_dirs(&search, &opening->set->dirs, path);
		search_try_build_id(&search, "", SYSTEM_DEBUG_DIR);
	}
	return search_finish(&search, ret);
}

/* The module with this key, which is new and unreadable if there was none. */
static struct cprof_error *ensure_module(struct module_set *set, struct span key, bool key_is_id,
                                         struct module **ret)
{
	if ((*ret = find_module(set, key)))
		return NULL;
	TRY_ALLOC(vec_reserve(&set->modules, set->modules.len + 1));
	struct module *module = calloc(1, sizeof(*module));
	TRY_ALLOC(module && vec_push(&set->modules, module));
	const char *kept = add_key(set, key, module);
	TRY_ALLOC(kept);
	module->id = key_is_id ? kept : "";
	*ret = module;
	return NULL;
}

/* A file that a process mapped gets an id even though it was not seen, so that whatever is at its
 * path later is not taken for it. */
static struct cprof_error *add_unreadable(const struct opening *opening, struct buffer *trail,
                                          struct module **ret)
{
	const struct module_query *query = opening->query;
	bool needs_id = (query->pid || query->inode) && module_path_is_file(query->path);
	AUTO_BUFFER struct buffer key = {0};
	if (*opening->id)
		buffer_puts(&key, opening->id);
	else if (needs_id)
		buffer_printf(&key, "%08x%016" PRIx64, hash_bytes(opening->path.data, opening->path.size),
		              query->inode);
	else
		buffer_printf(&key, "?%s", query->path);
	TRY(buffer_error(&key));
	TRY(ensure_module(opening->set, buffer_span(&key), *opening->id || needs_id, ret));
	if (!(*ret)->trail.len)
		buffer_put(&(*ret)->trail, buffer_span(trail));
	return buffer_error(&(*ret)->trail);
}

/* Takes the file unless the module has one. */
static struct cprof_error *add_readable(const struct opening *opening, const char *path,
                                        struct elf_file **file, struct module **ret)
{
	struct module_set *set = opening->set;
	const char *id = *opening->id ? opening->id : elf_file_id(*file);
	TRY_ALLOC(id);
	TRY(ensure_module(set, span_of(id), true, ret));
	struct file_key key = key_of_file(&(*file)->status);
	TRY_ALLOC(add_key(set, key_bytes(&key), *ret));
	struct debug_files *files = &(*ret)->files;
	if (files->binary)
		return NULL;
	TRY_ALLOC(files->path = arena_copy(&set->paths, span_of(path)));
	files->binary = TAKE(*file);
	files->dirs = &set->dirs;
	if (files->binary->storage == ELF_COPIED)
		set->copied += files->binary->bytes.size;
	/* The way into another namespace closes when the process ends. */
	return *opening->root ? debug_files_seek(files, opening->root) : NULL;
}

struct cprof_error *module_open(struct module_set *set, const struct module_query *query,
                                struct module **ret)
{
	struct opening opening = {set, query, query->id ? query->id : "", span_of(query->path)};
	if (*opening.id && (*ret = find_module(set, span_of(opening.id))) && module_is_readable(*ret))
		return NULL;
	if (span_ends(opening.path, SPAN(DELETED)))
		opening.path.size -= strlen(DELETED);
	TRY(look_at_path(&opening));
	AUTO_FREE char *path = strndup(opening.path.data, opening.path.size);
	TRY_ALLOC(path);
	if (!*opening.id && opening.exists && query->inode &&
	    is_wanted_inode(query, path, &opening.status)) {
		struct file_key key = key_of_file(&opening.status);
		if ((*ret = find_module(set, key_bytes(&key))))
			return NULL;
	}
	AUTO_BUFFER struct buffer trail = {0};
	CLEANUP(elf_file_cleanup) struct elf_file *file = NULL;
	TRY(seek_binary(&opening, path, &trail, &file));
	return file ? add_readable(&opening, path, &file, ret) : add_unreadable(&opening, &trail, ret);
}

const char *module_id(const struct module *module)
{
	return module->id;
}

bool module_is_readable(const struct module *module)
{
	return module->files.binary;
}

struct cprof_error *module_read_symbols(struct module *module)
{
	TRY(debug_files_seek(&module->files, ""));
	return symbol_table_read(&module->symbols, module->files.binary,
	                         debug_files_best(&module->files));
}
