#include "io/walk.h"

#include <dirent.h>
#include <errno.h>

struct walk_folder {
	struct buffer entries; /* each is its d_type, its name and a NUL */
	u32_vec order;         /* where the entries yet to visit start, the next one last */
	size_t path_len;
};

void walk_leave_out(struct walk *walk, const char *path)
{
	if (!path)
		return;
	if (!strcmp(path, "-"))
		fstat(STDOUT_FILENO, &walk->left_out);
	else if (!stat(path, &walk->left_out))
		walk->left_out_name = span_basename(span_of(path));
}

struct cprof_error *walk_start(struct walk *walk, const char *path, bool is_list)
{
	walk->pending = is_list ? NULL : path;
	walk->list_path = path;
	return is_list ? error_add_path(input_open(path, &walk->list.in), path) : NULL;
}

static int compare_descending(const void *a, const void *b, void *entries)
{
	return strcmp((char *)entries + *(const uint32_t *)b + 1,
	              (char *)entries + *(const uint32_t *)a + 1);
}

static void close_folder(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

static struct cprof_error *enter_folder(struct walk *walk)
{
	CLEANUP(close_folder) DIR *dir = opendir(buffer_text(&walk->path));
	if (!dir)
		return error_os(errno, "cannot list");
	if (!span_ends(buffer_span(&walk->path), SPAN("/")))
		buffer_putc(&walk->path, '/');
	TRY_ALLOC(vec_push(&walk->folders, (struct walk_folder){.path_len = walk->path.len}));
	struct walk_folder *folder = &vec_last(&walk->folders);
	for (const struct dirent *entry; errno = 0, (entry = readdir(dir));) {
		struct span name = span_of(entry->d_name);
		if (*name.data == '.' || span_ends(name, SPAN(".old")))
			continue;
		size_t start = folder->entries.len;
		/* What may be the output gets a closer look. Some file systems list other inode numbers
		 * than stat gives, so its name counts too. */
		bool is_suspect =
		    entry->d_ino == walk->left_out.st_ino || span_equal(name, walk->left_out_name);
		buffer_putc(&folder->entries, (char)(is_suspect ? DT_UNKNOWN : entry->d_type));
		buffer_put(&folder->entries, (struct span){name.data, name.size + 1});
		TRY_ALLOC(!folder->entries.failure && vec_push(&folder->order, start));
	}
	if (errno)
		return error_os(errno, "cannot list");
	vec_sort_with(&folder->order, compare_descending, folder->entries.data);
	return NULL;
}

static void leave_folder(struct walk *walk)
{
	struct walk_folder *folder = &walk->folders.items[--walk->folders.len];
	buffer_deinit(&folder->entries);
	vec_free(&folder->order);
}

enum found { FOUND_END, FOUND_NOTHING, FOUND_FILE, FOUND_FOLDER };

static enum found next_in_folder(struct walk *walk)
{
	struct walk_folder *folder = &vec_last(&walk->folders);
	if (!folder->order.len) {
		leave_folder(walk);
		return FOUND_NOTHING;
	}
	const char *entry = folder->entries.data + folder->order.items[--folder->order.len];
	walk->path.len = folder->path_len;
	buffer_puts(&walk->path, entry + 1);
	if (*entry == DT_REG)
		return FOUND_FILE;

	struct stat status;
	const char *path = buffer_text(&walk->path);
	if (!lstat(path, &status) && S_ISDIR(status.st_mode))
		return FOUND_FOLDER;
	if (stat(path, &status))
		return FOUND_FILE; /* opening it will say what is wrong */
	bool left_out =
	    status.st_dev == walk->left_out.st_dev && status.st_ino == walk->left_out.st_ino;
	return S_ISREG(status.st_mode) && !left_out ? FOUND_FILE : FOUND_NOTHING;
}

/* A name that the user gave. */
static enum found take_name(struct walk *walk, struct span name)
{
	walk->path.len = 0;
	buffer_put(&walk->path, name);
	struct stat status;
	bool is_folder =
	    !span_is(name, "-") && !stat(buffer_text(&walk->path), &status) && S_ISDIR(status.st_mode);
	return is_folder ? FOUND_FOLDER : FOUND_FILE;
}

static struct cprof_error *next_in_list(struct walk *walk, enum found *ret)
{
	struct span line;
	*ret = FOUND_NOTHING;
	if (!lines_next(&walk->list, &line)) {
		struct cprof_error *err = walk->list.err;
		input_close(walk->list.in);
		walk->list = (struct line_reader){0};
		return error_add_path(err, walk->list_path);
	}
	if (memchr(line.data, '\0', line.size))
		return error_add_path(
		    error_at_line(walk->list.number, "a NUL byte; a list has one name on each line"),
		    walk->list_path);
	if (!span_trim(line).size)
		return NULL;
	*ret = take_name(walk, line);
	/* Blanks around a name are part of it only if there is such a file. */
	if (span_trim(line).size < line.size && access(buffer_text(&walk->path), F_OK))
		*ret = take_name(walk, span_trim(line));
	return NULL;
}

struct cprof_error *walk_next(struct walk *walk, const char **ret)
{
	for (;;) {
		enum found found = FOUND_END;
		if (walk->folders.len)
			found = next_in_folder(walk);
		else if (walk->pending)
			found = take_name(walk, span_of(TAKE(walk->pending)));
		else if (walk->list.in)
			TRY(next_in_list(walk, &found));
		*ret = found == FOUND_END ? NULL : buffer_text(&walk->path);
		TRY(buffer_error(&walk->path));
		if (found == FOUND_END || found == FOUND_FILE)
			return NULL;
		struct cprof_error *err = found == FOUND_FOLDER ? enter_folder(walk) : NULL;
		TRY(error_add_path(err, buffer_text(&walk->path)));
	}
}

void walk_deinit(struct walk *walk)
{
	while (walk->folders.len)
		leave_folder(walk);
	vec_free(&walk->folders);
	input_close(walk->list.in);
	buffer_deinit(&walk->path);
}
