#include "render/source_files.h"

#include "base/file.h"

#include <errno.h>
#include <limits.h>

/* These two leave the name that they tried in `name`, and give 0 or an errno value. */
static int try_name(const char *dir, struct span tail, struct buffer *name, struct buffer *content)
{
	name->len = 0;
	buffer_printf(name, "%s%s%.*s", dir, *dir && *tail.data != '/' ? "/" : "", SPAN_ARGS(tail));
	const char *text = buffer_text(name);
	return name->failure ?: file_read(text, content);
}

static int find(const struct source_files *files, struct span path, struct buffer *name,
                struct buffer *content)
{
	if (path.size >= PATH_MAX)
		return ENAMETOOLONG;
	struct span tail = path, first;
	do {
		vec_each (dir, files->dirs) {
			int failure = try_name(*dir, tail, name, content);
			if (!failure || failure == ENOMEM)
				return failure;
		}
	} while (span_split(&tail, '/', &first) && tail.size);
	return try_name("", path, name, content);
}

static struct cprof_error *keep_lines(struct source_files *files, struct span content,
                                      struct source_text *text)
{
	if (span_starts(content, SPAN("\ufeff")))
		content = span_from(content, strlen("\ufeff"));
	TRY_ALLOC(content.data = arena_copy(&files->arena, content));
	for (struct span line; content.size && span_split(&content, '\n', &line);)
		TRY_ALLOC(vec_push(&files->lines, span_trim_end(line)));

	text->count = files->lines.len - text->first;
	return NULL;
}

static struct cprof_error *load(struct source_files *files, uint32_t path, struct source_text *ret)
{
	AUTO_BUFFER struct buffer content = {0};
	AUTO_BUFFER struct buffer found = {0};
	struct span name = profile_string(files->profile, path);
	*ret = (struct source_text){.first = files->lines.len};
	if (!path)
		return NULL;
	int failure = find(files, name, &found, &content);
	TRY_ALLOC(failure != ENOMEM);
	if (!failure) {
		TRY_ALLOC(ret->found = arena_copy(&files->arena, buffer_span(&found)));
		return keep_lines(files, buffer_span(&content), ret);
	}
	profile_warn(files->profile, "source file not found: %s: %s; --source-dir says where to look",
	             name.data, failure == EINVAL ? "not a regular file" : strerror(failure));
	return profile_error(files->profile);
}

struct cprof_error *source_files_get(struct source_files *files, uint32_t path,
                                     struct source_text *ret)
{
	uint64_t *place = map_put(&files->known, path);
	TRY_ALLOC(place);
	if (!*place) {
		TRY(load(files, path, ret));
		TRY_ALLOC(vec_push(&files->texts, *ret));
		*place = files->texts.len;
	}
	*ret = files->texts.items[*place - 1];
	return NULL;
}

void source_files_deinit(struct source_files *files)
{
	map_deinit(&files->known);
	vec_free(&files->texts);
	vec_free(&files->lines);
	arena_deinit(&files->arena);
}
