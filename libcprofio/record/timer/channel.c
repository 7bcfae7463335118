#include "record/timer/channel.h"

#include <errno.h>
#include <sys/socket.h>

enum { RECEIVE_BYTES = 64 << 10 };

/* Keeps every message, and the addresses after it, aligned. */
static size_t padding_after(size_t payload_size)
{
	return -payload_size % _Alignof(struct message);
}

static struct span untaken(const struct channel *channel)
{
	return span_from(buffer_span(&channel->queue), channel->taken);
}

/* Moves bytes only when more have been taken than are left, so that a backlog costs linear time. */
static void drop_taken(struct channel *channel)
{
	struct span left = untaken(channel);
	if (channel->taken <= left.size)
		return;
	memcpy(channel->queue.data, left.data, left.size);
	channel->queue.len = left.size;
	channel->taken = 0;
}

void channel_deinit(struct channel *channel)
{
	close_indirect(&channel->fd);
	buffer_deinit(&channel->queue);
}

void channel_put(struct channel *channel, struct message message, struct span payload)
{
	size_t padding = padding_after(payload.size);
	if (!buffer_room(&channel->queue, sizeof(message) + payload.size + padding))
		return;
	message.payload_size = (uint32_t)payload.size;
	buffer_put(&channel->queue, (struct span){(const char *)&message, sizeof(message)});
	buffer_put(&channel->queue, payload);
	buffer_repeat(&channel->queue, '\0', padding);
}

void channel_send(struct channel *channel)
{
	struct span bytes = untaken(channel);
	if (!bytes.size)
		return;
	ssize_t sent = send(channel->fd, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
	channel->closed |= sent < 0 && errno != EAGAIN;
	channel->taken += channel->closed ? bytes.size : (size_t)MAX(sent, 0);
	drop_taken(channel);
}

static const struct message *take_queued(struct channel *channel)
{
	struct span bytes = untaken(channel);
	if (bytes.size < sizeof(struct message))
		return NULL;
	const struct message *message = (const void *)bytes.data;
	size_t size = sizeof(*message) + message->payload_size + padding_after(message->payload_size);
	if (bytes.size < size)
		return NULL;
	channel->taken += size;
	return message;
}

struct cprof_error *channel_take(struct channel *channel, const struct message **ret)
{
	while (!(*ret = take_queued(channel))) {
		drop_taken(channel);
		char *room = buffer_room(&channel->queue, RECEIVE_BYTES);
		TRY_ALLOC(room);
		ssize_t got = recv(channel->fd, room, RECEIVE_BYTES, MSG_DONTWAIT);
		if (got <= 0) {
			channel->closed = !got || errno != EAGAIN;
			break;
		}
		channel->queue.len += got;
	}
	return NULL;
}

struct cprof_error *message_track(const struct message *message, struct span payload,
                                  struct tracker *tracker)
{
	switch (message->kind) {
	case MESSAGE_FORK:
		return tracker_fork(tracker, message->parent, message->id);
	case MESSAGE_EXEC:
		return tracker_exec(tracker, message->id.pid, payload);
	case MESSAGE_RENAME:
		return tracker_rename(tracker, message->id, payload);
	case MESSAGE_MAPS:
		return tracker_set_maps(tracker, message->id, payload);
	case MESSAGE_EXIT:
		tracker_exit(tracker, message->id);
		return NULL;
	default:
		return NULL;
	}
}
