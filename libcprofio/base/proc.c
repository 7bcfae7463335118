#include "base/proc.h"

#include "base/file.h"
#include "base/number.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

struct cprof_error *proc_read(struct buffer *text, const char *path_fmt, ...)
{
	AUTO_BUFFER struct buffer path = {0};
	BUFFER_PRINT_ARGUMENTS(&path, path_fmt);
	int failure = file_read(buffer_text(&path), text);
	if (failure)
		text->len = 0;
	return failure == ENOMEM ? &error_no_memory : buffer_error(&path);
}

struct span proc_word(struct span text, size_t index)
{
	while (index--)
		span_take_word(&text);
	return span_take_word(&text);
}

bool proc_parse_stat(struct span text, struct proc_stat *ret)
{
	/* The name may hold any character, so it ends at the last parenthesis. */
	const char *open = span_find(text, SPAN("("));
	const char *close = open ? memrchr(open, ')', span_end(text) - open) : NULL;
	if (!close)
		return false;
	struct span rest = span_between(close + 1, span_end(text)), state = span_take_word(&rest);
	/* Numbered as in proc(5). Those that can be negative are of no interest. */
	uint64_t fields[18] = {0};
	bool valid = false;
	for (size_t i = 4; i < COUNT_OF(fields); i++)
		valid = number_parse_u64(span_take_word(&rest), 10, &fields[i]);
	if (!valid)
		return false;
	*ret = (struct proc_stat){
	    .name = span_between(open + 1, close),
	    .state = *state.data,
	    .faults = fields[10] + fields[12],
	    .user = fields[14],
	    .system = fields[15],
	    .children_user = fields[16],
	    .children_system = fields[17],
	};
	enum { PROCESSOR = 39 };
	number_parse_u64(proc_word(rest, PROCESSOR - COUNT_OF(fields)), 10, &ret->cpu);
	return true;
}

uint64_t proc_status_number(struct span text, const char *key, unsigned base)
{
	const char *at = span_find(text, span_of(key));
	uint64_t number;
	return at && number_parse_u64(proc_word(span_between(at, span_end(text)), 1), base, &number)
	           ? number
	           : 0;
}

struct cprof_error *proc_list_threads(pid_t pid, u32_vec *tids)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *folder = opendir(path);
	if (!folder)
		return error_os(errno == ENOENT ? ESRCH : errno, "process %d", pid);
	bool room = true;
	uint64_t tid;
	tids->len = 0;
	for (const struct dirent *entry; room && (entry = readdir(folder));)
		if (number_parse_u64(span_of(entry->d_name), 10, &tid))
			room = vec_push(tids, (uint32_t)tid);
	closedir(folder);
	return room ? NULL : &error_no_memory;
}
