/* The messages from the tracer to the recorder, over a stream socket. Neither ever waits for the
 * other to read or write. */
#pragma once

#include "base/buffer.h"
#include "trace/tracker.h"

enum message_kind {
	MESSAGE_FORK,   /* of `parent` */
	MESSAGE_EXEC,   /* payload: the name */
	MESSAGE_RENAME, /* payload: the name */
	MESSAGE_MAPS,   /* payload: the text of /proc/PID/maps */
	MESSAGE_EXIT,

	MESSAGE_SAMPLE,   /* payload: the addresses */
	MESSAGE_LEFTOVER, /* time that no sample was taken for */

	MESSAGE_ATTACHED,
	MESSAGE_FAILED,    /* payload: the error's text */
	MESSAGE_DONE,      /* the last; the tracer is about to exit */
	MESSAGE_LINGERING, /* the last; the tracer stays to finish a repair */
};

struct timed_sample {
	int64_t time_ns; /* on CLOCK_MONOTONIC */
	int64_t count, missed, weight_ns;
	struct timing bias, duration;
	bool whole, waiting;
	bool in_kernel; /* for leftover time, which otherwise goes to the thread's last stack */
};

struct message {
	enum message_kind kind;
	uint32_t payload_size;
	struct thread_id id, parent;
	struct timed_sample sample;
};

struct channel {
	int fd;
	struct buffer queue;
	size_t taken; /* of the queue's bytes */
	bool closed;  /* by the other side */
};

void channel_deinit(struct channel *channel);

/* Queues a message. A failure is remembered in the queue. */
void channel_put(struct channel *channel, struct message message, struct span payload);

/* Sends as much of the queue as the socket takes. */
void channel_send(struct channel *channel);

/* Gives the next message if it has arrived, or NULL. It is followed by its payload, and lasts until
 * the next call. */
MUST_CHECK struct cprof_error *channel_take(struct channel *channel, const struct message **ret);

/* Tells a tracker of a message about tasks or mappings. Other messages are passed over. */
MUST_CHECK struct cprof_error *message_track(const struct message *message, struct span payload,
                                             struct tracker *tracker);
