/* Reading a traced thread: its registers, its memory and its files in /proc. Any of it may fail at
 * any time, because the thread has been killed. */
#pragma once

#include "base/buffer.h"
#include "trace/tracker.h"

#include <sys/user.h>

enum tracee_file {
	TRACEE_STAT,
	TRACEE_STATUS,
	TRACEE_SCHEDSTAT,
	TRACEE_SYSCALL,
	TRACEE_MEMORY,
	TRACEE_MAPS,
	TRACEE_FILES,
};

struct tracee {
	struct thread_id id;
	int files[TRACEE_FILES]; /* each stays open from its first use; -1 until then */
};

void tracee_init(struct tracee *tracee, struct thread_id id);
void tracee_deinit(struct tracee *tracee);

/* Opens the memory and the mappings now, since a program that makes itself undumpable later can be
 * read only through what is open. `first` is the first thread of its process, or NULL. Returns
 * false if they are hidden already. */
bool tracee_open_memory(struct tracee *tracee, const struct tracee *first);

/* Replaces the buffer's content. */
MUST_CHECK struct cprof_error *tracee_read_maps(struct tracee *tracee, struct buffer *text);

/* The start of a text file, or nothing. It lasts until the next is read. */
struct span tracee_text(struct tracee *tracee, enum tracee_file file);

/* Returns how many bytes there were before the first that cannot be read. */
size_t tracee_read(struct tracee *tracee, uint64_t address, void *bytes, size_t size);

static inline bool tracee_read_all(struct tracee *tracee, uint64_t address, void *bytes,
                                   size_t size)
{
	return tracee_read(tracee, address, bytes, size) == size;
}

struct schedule {
	int64_t cpu_ns; /* exact while the thread is off the CPU, else up to a kernel tick behind */
	int64_t slices; /* how often it has been given a CPU */
};

bool tracee_schedule(struct tracee *tracee, struct schedule *ret);

/* These two need the thread to be in a ptrace stop. */
bool tracee_get_registers(const struct tracee *tracee, struct user_regs_struct *ret);
void tracee_set_registers(const struct tracee *tracee, const struct user_regs_struct *regs);

/* Without a stop, a sleeping thread shows rip, rsp, orig_rax and the arguments of its call. */
bool tracee_peek_registers(struct tracee *tracee, struct user_regs_struct *ret);

/* What orig_rax holds outside a system call. */
#define NO_CALL UINT64_MAX

static inline bool registers_in_call(const struct user_regs_struct *regs)
{
	return regs->orig_rax != NO_CALL;
}

static inline bool registers_are_64_bit(const struct user_regs_struct *regs)
{
	enum { CODE_SEGMENT_32 = 0x23 };
	return regs->cs != CODE_SEGMENT_32;
}
