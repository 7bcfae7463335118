#include "trace/perf_feed.h"

#include <sys/mman.h>

void perf_build_id_text(struct span id, char ret[PERF_BUILD_ID_TEXT])
{
	id = span_head(id, PERF_BUILD_ID_BYTES);
	for (size_t i = 0; i < 2 * id.size; i++)
		ret[i] = "0123456789abcdef"[(uint8_t)id.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
	ret[2 * id.size] = '\0';
}

static struct cprof_error *feed_mapping(struct perf_feed *feed, const struct perf_record *record,
                                        struct cursor *cur)
{
	char build_id[PERF_BUILD_ID_TEXT] = "";
	pid_t pid = (pid_t)cursor_u32(cur);
	cursor_u32(cur);
	struct code_range range = {.start = cursor_u64(cur)};
	if (__builtin_add_overflow(range.start, cursor_u64(cur), &range.limit))
		range.limit = UINT64_MAX;
	range.file_offset = cursor_u64(cur);
	bool executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2) {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			uint8_t size = cursor_u8(cur);
			cursor_bytes(cur, 3);
			perf_build_id_text(span_head(cursor_bytes(cur, PERF_BUILD_ID_BYTES), size), build_id);
		} else {
			cursor_u64(cur); /* the device */
			range.inode = cursor_u64(cur);
			range.generation = (uint32_t)cursor_u64(cur);
		}
		/* perf leaves the protection of the kernel's own mappings empty. */
		executable = cursor_u32(cur) & PROT_EXEC || pid == KERNEL_PID;
		cursor_u32(cur);
	}
	range.path = cursor_string(cur).data;
	if (cur->failed)
		return perf_record_too_short(record);
	if (!executable || perf_record_mode(record) >= PERF_RECORD_MISC_HYPERVISOR)
		return NULL;
	range.build_id = *build_id ? build_id : NULL;
	if (!range.build_id && feed->build_id_of)
		range.build_id = feed->build_id_of(feed->context, range.path);
	return tracker_map(feed->tracker, pid, &range);
}

static struct cprof_error *feed_name(struct perf_feed *feed, const struct perf_record *record,
                                     struct cursor *cur)
{
	struct thread_id id = {.pid = (pid_t)cursor_u32(cur)};
	id.tid = (pid_t)cursor_u32(cur);
	struct span name = cursor_string(cur);
	if (cur->failed)
		return perf_record_too_short(record);
	return record->misc & PERF_RECORD_MISC_COMM_EXEC ? tracker_exec(feed->tracker, id.pid, name)
	                                                 : tracker_rename(feed->tracker, id, name);
}

static struct cprof_error *feed_fork_or_exit(struct perf_feed *feed,
                                             const struct perf_record *record, struct cursor *cur)
{
	struct thread_id id, parent;
	id.pid = (pid_t)cursor_u32(cur);
	parent.pid = (pid_t)cursor_u32(cur);
	id.tid = (pid_t)cursor_u32(cur);
	parent.tid = (pid_t)cursor_u32(cur);
	if (cur->failed)
		return perf_record_too_short(record);
	if (record->type == PERF_RECORD_EXIT) {
		tracker_exit(feed->tracker, id);
		return NULL;
	}
	/* perf makes up such forks for tasks that were already running, and then describes them. */
	if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return NULL;
	return tracker_fork(feed->tracker, parent, id);
}

struct cprof_error *perf_feed_task(struct perf_feed *feed, const struct perf_layout *layout,
                                   const struct perf_record *record, const char *bytes)
{
	struct cursor cur = perf_body(layout, record, bytes);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return feed_mapping(feed, record, &cur);
	case PERF_RECORD_COMM:
		return feed_name(feed, record, &cur);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return feed_fork_or_exit(feed, record, &cur);
	default:
		return NULL;
	}
}

/* Shares a chain out between the kernel and the program. In each part, the first address is exact
 * and the others are return addresses. */
static bool split_chain(struct perf_feed *feed, struct cursor chain, u64_vec *part)
{
	while (cursor_left(&chain)) {
		uint64_t entry = cursor_u64(&chain);
		if (entry == PERF_NEW_CONTEXT_USER_DEFERRED)
			break;
		if (entry >= PERF_CONTEXT_MAX)
			part = entry == PERF_CONTEXT_USER ? &feed->user : &feed->kernel;
		else if (!vec_push(part, entry - (part->len && entry)))
			return false;
	}
	return true;
}

/* Cuts off what the kernel took for frames after it had lost the way. False if frames are missing.
 */
static bool check_chain(struct perf_feed *feed, pid_t pid, bool in_kernel)
{
	u64_vec *user = &feed->user;
	for (size_t i = 0; i < user->len; i++)
		if (!tracker_is_mapped(feed->tracker, pid, user->items[i])) {
			/* A null return address ends a stack, and an exec leaves the old program's address. */
			bool whole = i ? !user->items[i] : in_kernel;
			user->len = i ? i : !in_kernel;
			return whole;
		}
	feed->reached_limit |= user->len >= feed->chain_limit;
	return user->len < feed->chain_limit;
}

struct cprof_error *perf_feed_sample(struct perf_feed *feed, const struct perf_layout *layout,
                                     const struct perf_record *record, const char *bytes,
                                     const struct cursor *user_chain, int64_t time,
                                     const int64_t *values)
{
	bool in_kernel = perf_record_in_kernel(record);
	u64_vec *leaf_part = in_kernel ? &feed->kernel : &feed->user;
	feed->kernel.len = feed->user.len = 0;
	TRY_ALLOC(split_chain(feed, perf_cursor(layout, bytes, record->chain), leaf_part) &&
	          (!user_chain || split_chain(feed, *user_chain, &feed->user)));
	if (!leaf_part->len && layout->sample_type & PERF_SAMPLE_IP)
		TRY_ALLOC(vec_push(leaf_part, record->ip));

	struct trace_sample sample = {
	    .id = record->id,
	    .time = time,
	    .values = values,
	    .in_kernel = in_kernel,
	    .kernel_addresses = feed->kernel.items,
	    .kernel_depth = feed->hide_kernel ? 0 : feed->kernel.len,
	};
	bool has_copy = record->abi && layout->sample_type & PERF_SAMPLE_STACK_USER;
	struct unwind_input input = {.stack.bytes = {bytes + record->stack.at, record->stack.size},
	                             .chain = feed->user.items,
	                             .chain_depth = feed->user.len};
	if (has_copy && (feed->user.len <= 1 || feed->chain_limit) &&
	    perf_record_registers(layout, record, bytes, &input.registers)) {
		input.stack.start = input.registers.values[MACHINE_SP];
		return tracker_add_unwound(feed->tracker, &sample, &input);
	}
	bool whole = feed->chain_limit ? check_chain(feed, record->id.pid, in_kernel)
	                               : !has_copy || feed->user.len > 1;
	return tracker_add_chain(feed->tracker, &sample, feed->user.items, feed->user.len, whole);
}

void perf_feed_deinit(struct perf_feed *feed)
{
	vec_free(&feed->kernel);
	vec_free(&feed->user);
}
