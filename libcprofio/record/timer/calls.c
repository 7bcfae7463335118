#include "record/timer/calls.h"

#include <errno.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

/* The kernel transfers no more in one call. */
#define MAX_TRANSFER UINT64_C(0x7ffff000)

/* The arguments are in rdi, rsi, rdx, r10, r8 and r9. */

static bool stat_descriptor(struct tracee *tracee, uint64_t fd, struct stat *ret)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->id.tid, (int)fd);
	return !stat(path, ret);
}

/* Signals do not cut a write to a file short. If it is, then by a limit that a second write would
 * be punished for. */
static bool writes_to_stream(struct tracee *tracee, uint64_t fd)
{
	struct stat status;
	return !stat_descriptor(tracee, fd, &status) || !S_ISREG(status.st_mode);
}

/* Only /dev/zero, /dev/urandom and their like promise to fill the buffer. Elsewhere a short read is
 * all that there was, and another might block. */
static bool reads_endless_device(struct tracee *tracee, uint64_t fd)
{
	enum { MEMORY_DEVICES = 1, ZERO = 5, FULL = 7, URANDOM = 9 };
	struct stat status;
	if (!stat_descriptor(tracee, fd, &status) || !S_ISCHR(status.st_mode) ||
	    major(status.st_rdev) != MEMORY_DEVICES)
		return false;
	unsigned device = minor(status.st_rdev);
	return device == ZERO || (device >= FULL && device <= URANDOM);
}

/* A copy of the thread's descriptor, or -1. */
static int borrow_descriptor(pid_t pid, uint64_t fd)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
	return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, (int)fd, 0);
}

/* MSG_WAITALL means nothing to a socket that keeps messages apart. A stream's protocol is named
 * TCP, MPTCP or UNIX-STREAM, with "v6" after the first two for that version. An undumpable
 * program hides its sockets, and is taken to know what the flag is for. */
static bool receives_all(struct tracee *tracee, uint64_t fd, uint64_t flags)
{
	if ((flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != MSG_WAITALL)
		return false;
	char path[64], protocol[32] = "";
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->id.tid, (int)fd);
	if (getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0)
		return errno == EACCES;
	return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

static uint64_t rest_of(uint64_t size, uint64_t done)
{
	size = MIN(size, MAX_TRANSFER);
	return size > done ? size - done : 0;
}

/* The pieces are calls of the form (fd, buffer, size, flags, NULL, 0). */
static uint64_t set_piece(struct user_regs_struct *call, long number, uint64_t buffer,
                          uint64_t size, uint64_t flags)
{
	call->orig_rax = number;
	call->rsi = buffer;
	call->rdx = size;
	call->r10 = flags & ~(uint64_t)MSG_FASTOPEN;
	call->r8 = call->r9 = 0;
	return size;
}

static uint64_t buffer_piece(struct user_regs_struct *call, long number)
{
	return set_piece(call, number, call->rsi + call->rax, rest_of(call->rdx, call->rax), call->r10);
}

/* Going on with one buffer at a time leaves the program's array as it is. */
static uint64_t vector_piece(struct tracee *tracee, struct user_regs_struct *call, long number,
                             uint64_t address, uint64_t count, uint64_t flags)
{
	struct iovec buffers[IOV_MAX];
	if (count > IOV_MAX || !tracee_read_all(tracee, address, buffers, count * sizeof(*buffers)))
		return 0;
	uint64_t start = 0, done = call->rax;
	for (size_t i = 0; i < count; start += buffers[i++].iov_len) {
		uint64_t size = rest_of(start + buffers[i].iov_len, done);
		if (size)
			return set_piece(call, number, (uintptr_t)buffers[i].iov_base + done - start, size,
			                 flags);
	}
	return 0;
}

/* Control data goes with the first byte, so what is sent needs none again. What is received may end
 * early because of it. */
static uint64_t message_piece(struct tracee *tracee, struct user_regs_struct *call, long number)
{
	struct msghdr message;
	if (!tracee_read_all(tracee, call->rsi, &message, sizeof(message)) ||
	    (number == SYS_recvfrom && message.msg_controllen))
		return 0;
	return vector_piece(tracee, call, number, (uintptr_t)message.msg_iov, message.msg_iovlen,
	                    call->rdx);
}

uint64_t call_next_piece(struct tracee *tracee, const struct user_regs_struct *call,
                         struct user_regs_struct *ret)
{
	uint64_t size = 0, fd = call->rdi;
	*ret = *call;
	switch (call->orig_rax) {
	case SYS_write:
		size = buffer_piece(ret, SYS_write);
		return size && writes_to_stream(tracee, fd) ? size : 0;
	case SYS_writev:
	case SYS_pwritev2:
		size = vector_piece(tracee, ret, SYS_write, call->rsi, call->rdx, 0);
		return size && (call->orig_rax == SYS_writev || !call->r9) && writes_to_stream(tracee, fd)
		           ? size
		           : 0;
	case SYS_read:
	case SYS_pread64:
		size = buffer_piece(ret, SYS_read);
		return size && reads_endless_device(tracee, fd) ? size : 0;
	case SYS_readv:
	case SYS_preadv:
	case SYS_preadv2:
		size = vector_piece(tracee, ret, SYS_read, call->rsi, call->rdx, 0);
		return size && reads_endless_device(tracee, fd) ? size : 0;
	case SYS_sendto:
		return buffer_piece(ret, SYS_sendto);
	case SYS_sendmsg:
		return message_piece(tracee, ret, SYS_sendto);
	case SYS_recvfrom:
		return receives_all(tracee, fd, call->r10) ? buffer_piece(ret, SYS_recvfrom) : 0;
	case SYS_recvmsg:
		return receives_all(tracee, fd, call->rdx) ? message_piece(tracee, ret, SYS_recvfrom) : 0;
	case SYS_getrandom:
		ret->rdi += call->rax;
		return ret->rsi = rest_of(call->rsi, call->rax);
	/* These two advance their offsets themselves. */
	case SYS_sendfile:
		return ret->r10 = rest_of(call->r10, call->rax);
	case SYS_copy_file_range:
		return ret->r8 = rest_of(call->r8, call->rax);
	default:
		return 0;
	}
}

bool call_reads_clock(const struct user_regs_struct *call)
{
	return call->orig_rax == SYS_clock_gettime || call->orig_rax == SYS_getrusage ||
	       call->orig_rax == SYS_times;
}

/* False for a time so long that it will never be up. */
static bool set_timeout(int64_t seconds, int64_t ns, int64_t result, struct call_timeout *ret)
{
	if (seconds < 0 || seconds > INT32_MAX || ns < 0 || ns >= NS_PER_SECOND)
		return false;
	*ret = (struct call_timeout){seconds * NS_PER_SECOND + ns, result};
	return true;
}

static bool timespec_timeout(struct tracee *tracee, uint64_t address, int64_t result,
                             struct call_timeout *ret)
{
	struct timespec time;
	return address && tracee_read_all(tracee, address, &time, sizeof(time)) &&
	       set_timeout(time.tv_sec, time.tv_nsec, result, ret);
}

static bool socket_timeout(const struct tracee *tracee, uint64_t fd, int option, int64_t result,
                           struct call_timeout *ret)
{
	AUTO_CLOSE int copy = borrow_descriptor(tracee->id.pid, fd);
	struct timeval time;
	socklen_t size = sizeof(time);
	return copy >= 0 && !getsockopt(copy, SOL_SOCKET, option, &time, &size) &&
	       (time.tv_sec || time.tv_usec) &&
	       set_timeout(time.tv_sec, time.tv_usec * 1000, result, ret);
}

static bool ring_timeout(struct tracee *tracee, const struct user_regs_struct *call,
                         struct call_timeout *ret)
{
	/* Later flags make the time absolute, or put the argument elsewhere. */
	const uint64_t understood = 2 * IORING_ENTER_REGISTERED_RING - 1;
	struct io_uring_getevents_arg argument;
	return (call->r10 & IORING_ENTER_EXT_ARG) && !((uint32_t)call->r10 & ~understood) &&
	       tracee_read_all(tracee, call->r8, &argument, sizeof(argument)) &&
	       timespec_timeout(tracee, argument.ts, -ETIME, ret);
}

bool call_timeout(struct tracee *tracee, const struct user_regs_struct *call,
                  struct call_timeout *ret)
{
	switch (call->orig_rax) {
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return set_timeout((int)call->r10 / 1000, (int)call->r10 % 1000 * INT64_C(1000000), 0, ret);
	case SYS_epoll_pwait2:
		return timespec_timeout(tracee, call->r10, 0, ret);
	case SYS_rt_sigtimedwait:
		return timespec_timeout(tracee, call->rdx, -EAGAIN, ret);
	case SYS_semtimedop:
		return timespec_timeout(tracee, call->r10, -EAGAIN, ret);
	case SYS_io_getevents:
		return timespec_timeout(tracee, call->r8, 0, ret);
	case SYS_io_uring_enter:
		return ring_timeout(tracee, call, ret);
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_accept:
	case SYS_accept4:
		return socket_timeout(tracee, call->rdi, SO_RCVTIMEO, -EAGAIN, ret);
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
		return socket_timeout(tracee, call->rdi, SO_SNDTIMEO, -EAGAIN, ret);
	case SYS_connect:
		return socket_timeout(tracee, call->rdi, SO_SNDTIMEO, -EINPROGRESS, ret);
	default:
		return false;
	}
}
