/* What /proc tells of a task that is already running. */
#include "base/proc.h"

#include "base/number.h"
#include "trace/tracker.h"

static bool take_number(struct span *line, char separator, unsigned base, uint64_t *ret)
{
	struct span field;
	return span_split(line, separator, &field) && number_parse_u64(field, base, ret);
}

bool code_range_parse(struct span line, struct code_range *range, struct span *path)
{
	struct span permissions, device;
	if (!take_number(&line, '-', 16, &range->start) ||
	    !take_number(&line, ' ', 16, &range->limit) || !span_split(&line, ' ', &permissions) ||
	    !span_find(permissions, SPAN("x")) || !take_number(&line, ' ', 16, &range->file_offset) ||
	    !span_split(&line, ' ', &device) || !take_number(&line, ' ', 10, &range->inode))
		return false;
	*path = span_trim_start(line);
	return true;
}

struct cprof_error *tracker_set_maps(struct tracker *tracker, struct thread_id id, struct span maps)
{
	AUTO_BUFFER struct buffer text = {0};
	for (struct span line, path; span_split(&maps, '\n', &line);) {
		struct code_range range = {0};
		if (!code_range_parse(line, &range, &path))
			continue;
		text.len = 0;
		buffer_put(&text, path);
		range.path = buffer_text(&text);
		TRY(buffer_error(&text));
		TRY(tracker_map(tracker, id.pid, &range));
	}
	return NULL;
}

struct cprof_error *tracker_load_maps(struct tracker *tracker, struct thread_id id)
{
	AUTO_BUFFER struct buffer maps = {0};
	TRY(proc_read(&maps, "/proc/%d/task/%d/maps", id.pid, id.tid));
	return tracker_set_maps(tracker, id, buffer_span(&maps));
}

struct cprof_error *tracker_load_name(struct tracker *tracker, struct thread_id id)
{
	AUTO_BUFFER struct buffer line = {0};
	TRY(proc_read(&line, "/proc/%d/task/%d/comm", id.pid, id.tid));
	return line.len ? tracker_rename(tracker, id, (struct span){line.data, line.len - 1}) : NULL;
}
