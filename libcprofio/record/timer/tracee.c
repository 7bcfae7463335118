#include "record/timer/tracee.h"

#include "base/number.h"
#include "base/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>

/* Descriptors that are left free for the files that are read only once. */
enum { SPARE_DESCRIPTORS = 32 };

void tracee_init(struct tracee *tracee, struct thread_id id)
{
	tracee->id = id;
	for (int i = 0; i < TRACEE_FILES; i++)
		tracee->files[i] = -1;
}

void tracee_deinit(struct tracee *tracee)
{
	for (int i = 0; i < TRACEE_FILES; i++)
		close_indirect(&tracee->files[i]);
}

static int open_file(const struct tracee *tracee, enum tracee_file file)
{
	static const char *const names[] = {"stat", "status", "schedstat", "syscall", "mem", "maps"};
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tracee->id.pid, tracee->id.tid,
	         names[file]);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void keep_or_close(struct tracee *tracee, enum tracee_file file, int fd)
{
	if (fd < getdtablesize() - SPARE_DESCRIPTORS)
		tracee->files[file] = fd;
	else
		close(fd);
}

bool tracee_open_memory(struct tracee *tracee, const struct tracee *first)
{
	for (enum tracee_file file = TRACEE_MEMORY; file <= TRACEE_MAPS; file++) {
		int fd =
		    first && first->files[file] >= 0 ? dup(first->files[file]) : open_file(tracee, file);
		if (fd < 0)
			return false;
		keep_or_close(tracee, file, fd);
	}
	return true;
}

static size_t read_at(struct tracee *tracee, enum tracee_file file, uint64_t offset, void *bytes,
                      size_t size)
{
	int fd = tracee->files[file] < 0 ? open_file(tracee, file) : tracee->files[file];
	if (fd < 0)
		return 0;
	ssize_t got = pread(fd, bytes, size, (off_t)offset);
	if (fd != tracee->files[file])
		keep_or_close(tracee, file, fd);
	return MAX(got, 0);
}

struct cprof_error *tracee_read_maps(struct tracee *tracee, struct buffer *text)
{
	enum { READ_SIZE = 64 << 10 };
	text->len = 0;
	for (size_t got = 1; got; text->len += got) {
		char *room = buffer_room(text, READ_SIZE);
		TRY_ALLOC(room);
		got = read_at(tracee, TRACEE_MAPS, text->len, room, READ_SIZE);
	}
	return NULL;
}

struct span tracee_text(struct tracee *tracee, enum tracee_file file)
{
	static char text[8192];
	return (struct span){text, read_at(tracee, file, 0, text, sizeof(text))};
}

size_t tracee_read(struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
	return read_at(tracee, TRACEE_MEMORY, address, bytes, size);
}

bool tracee_schedule(struct tracee *tracee, struct schedule *ret)
{
	struct span text = tracee_text(tracee, TRACEE_SCHEDSTAT);
	return number_parse_i64(proc_word(text, 0), &ret->cpu_ns) &&
	       number_parse_i64(proc_word(text, 2), &ret->slices);
}

bool tracee_get_registers(const struct tracee *tracee, struct user_regs_struct *ret)
{
	return !ptrace(PTRACE_GETREGS, tracee->id.tid, NULL, ret);
}

void tracee_set_registers(const struct tracee *tracee, const struct user_regs_struct *regs)
{
	ptrace(PTRACE_SETREGS, tracee->id.tid, NULL, regs);
}

/* The file holds "running", or the call's number, its arguments if there is a call, rsp and rip. */
bool tracee_peek_registers(struct tracee *tracee, struct user_regs_struct *ret)
{
	struct span text = tracee_text(tracee, TRACEE_SYSCALL);
	int64_t call;
	if (!number_parse_i64(span_take_word(&text), &call))
		return false;
	*ret = (struct user_regs_struct){.orig_rax = call};
	unsigned long long *const fields[] = {&ret->rdi, &ret->rsi, &ret->rdx, &ret->r10,
	                                      &ret->r8,  &ret->r9,  &ret->rsp, &ret->rip};
	for (size_t i = call < 0 ? COUNT_OF(fields) - 2 : 0; i < COUNT_OF(fields); i++) {
		struct span word = span_take_word(&text);
		uint64_t value;
		if (!span_starts(word, SPAN("0x")) || !number_parse_u64(span_from(word, 2), 16, &value))
			return false;
		*fields[i] = value;
	}
	return true;
}
