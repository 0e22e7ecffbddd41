#include "util/event/rings.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* With less memory to lock, the tracker's ring gives way last: a lost map spoils every sample. */
#define TRACKER_SHARE 16
#define SMALLEST_TRACKER_SIZE ((size_t)64 << 10)
#define LONGEST_TRACKER_RECORD (PATH_MAX + 128)

static size_t ring_size(const struct rings *rings, const struct ring *ring)
{
	size_t size = rings->size;

	if (ring->use == RING_BELL)
		return (size_t)getpagesize();
	return ring->use == RING_TRACKER
		       ? MAX(size / TRACKER_SHARE, MIN(size, SMALLEST_TRACKER_SIZE))
		       : size;
}

static void stop_watching(struct ring *ring)
{
	if (ring->watched != ring->owner && ring->poll_fd >= 0)
		close(ring->poll_fd);
	ring->poll_fd = -1;
}

static void unmap_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all)
		if (ring->control)
			munmap(TAKE(ring->control), ring_size(rings, ring) + (size_t)getpagesize());
}

void rings_deinit(struct rings *rings)
{
	unmap_all(rings);
	vec_for_each(ring, &rings->all)
		stop_watching(ring);
	vec_deinit(&rings->all);
	output_deinit(&rings->joined);
}

/* Returns 0 or an errno. */
static int map_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all) {
		void *memory = mmap(NULL, ring_size(rings, ring) + (size_t)getpagesize(),
				    PROT_READ | PROT_WRITE, MAP_SHARED, ring->poll_fd, 0);

		if (memory == MAP_FAILED) {
			int errnum = errno;

			unmap_all(rings);
			return errnum;
		}
		ring->control = memory;
	}
	return 0;
}

struct obstacle rings_obstacle(const struct rings *rings, size_t size)
{
	size_t total = 0;

	vec_for_each(ring, &rings->all)
		total += ring_size(&(struct rings){ .size = size }, ring) + (size_t)getpagesize();
	return obstacle_to_locking(total);
}

static struct error *map_largest(struct rings *rings)
{
	size_t wanted = rings->size;
	int errnum;

	while ((errnum = map_all(rings)) && (errnum == EPERM || errnum == ENOMEM) &&
	       rings->size > (size_t)getpagesize())
		rings->size /= 2;
	if (errnum == EPERM)
		return error_context(obstacle_error(rings_obstacle(rings, wanted)),
				     "this user may lock no more memory for ring buffers");
	return errnum ? error_errno(errnum, "cannot map a ring buffer") : NULL;
}

struct redirection {
	const struct counters *counters;
	struct error *error;
};

static bool redirect(void *context, const struct counter *counter)
{
	struct redirection *redirection = context;
	const struct counters *counters = redirection->counters;
	const struct counter *owner = &counters->all.items[counter->ring_owner];

	if (counter != owner && ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd))
		redirection->error =
			error_errno(errno, "cannot send %s to the ring buffer of CPU %u",
				    counters->events->items[counter->event].name, counter->cpu);
	return redirection->error;
}

struct error *rings_map(struct rings *rings, const struct counters *counters, size_t size)
{
	struct redirection redirection = { counters, NULL };

	*rings =
		(struct rings){ .counters = counters, .size = size, .joined = output_for_memory() };
	for (size_t i = 0; i < counters->all.count; i++) {
		const struct counter *counter = &counters->all.items[i];

		if (counter->ring_owner == i)
			vec_push(&rings->all, { .cpu = counter->cpu,
						.use = counters->events->items[counter->event].ring,
						.owner = i,
						.watched = i,
						.poll_fd = counter->fd });
	}
	TRY(map_largest(rings));
	counters_visit(counters, 0, redirect, &redirection);
	return redirection.error;
}

static const u8 *ring_at(const struct perf_event_mmap_page *control, u64 position)
{
	return (const u8 *)control + control->data_offset + (position & (control->data_size - 1));
}

static size_t room_before_wrap(const struct perf_event_mmap_page *control, u64 position)
{
	return control->data_size - (position & (control->data_size - 1));
}

static void put_stretch(struct output *out, const struct perf_event_mmap_page *control,
			u64 position, size_t size)
{
	size_t first = MIN(size, room_before_wrap(control, position));

	output_bytes(out, ring_at(control, position), first);
	output_bytes(out, ring_at(control, 0), size - first);
}

/* The record at the tail, in one piece. Records are aligned, so a header never wraps. */
static const struct perf_event_header *oldest_record(struct rings *rings,
						     const struct perf_event_mmap_page *control)
{
	const struct perf_event_header *record = (const void *)ring_at(control, control->data_tail);

	if (record->size <= room_before_wrap(control, control->data_tail))
		return record;
	output_clear(&rings->joined);
	put_stretch(&rings->joined, control, control->data_tail, record->size);
	return (const void *)rings->joined.start;
}

static u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

size_t ring_room(const struct ring *ring)
{
	return ring->control->data_size - (ring_head(ring) - ring->control->data_tail);
}

void ring_discard(const struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring_head(ring), __ATOMIC_RELEASE);
}

u64 ring_peek(const struct ring *ring, u64 position, u32 types, struct output *out)
{
	u64 head = ring_head(ring);

	for (position = MAX(position, (u64)ring->control->data_tail); position < head;) {
		const struct perf_event_header *record =
			(const void *)ring_at(ring->control, position);

		if (record->type < 32 && types >> record->type & 1)
			put_stretch(out, ring->control, position, record->size);
		position += record->size;
	}
	return position;
}

void rings_drain(struct rings *rings, struct output *out, record_copier *copy, void *context)
{
	vec_for_each(ring, &rings->all) {
		struct perf_event_mmap_page *control = ring->control;
		u64 head = ring_head(ring);

		if (ring->use == RING_BELL)
			continue;
		if (ring->use != RING_WAIT_STACKS)
			rings->filled_up |=
				ring_room(ring) <=
				(ring->use == RING_TRACKER ? LONGEST_TRACKER_RECORD : UINT16_MAX);
		/* Room is given back record by record, in case this thread loses its CPU. */
		while (copy && control->data_tail != head) {
			const struct perf_event_header *record = oldest_record(rings, control);

			copy(context, out, (const u8 *)record);
			__atomic_store_n(&control->data_tail, control->data_tail + record->size,
					 __ATOMIC_RELEASE);
		}
		put_stretch(out, control, control->data_tail, head - control->data_tail);
		__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
	}
}

static bool is_live_writer(void *context, const struct counter *counter)
{
	const struct ring *ring = context;
	/* A hang-up is reported whatever is asked for. */
	struct pollfd state = { .fd = counter->fd };

	return counter->ring_owner == ring->owner && poll(&state, 1, 0) <= 0;
}

void ring_watch_next(const struct rings *rings, struct ring *ring)
{
	const struct counters *counters = rings->counters;
	size_t next = counters_visit(counters, ring->watched + 1, is_live_writer, ring);
	bool found = next < counters->all.count;
	int fd = found ? counter_duplicate(counters, &counters->all.items[next]) : -1;

	/* With no descriptor to spare, the old one hangs up again and brings us back here. */
	if (found && fd < 0)
		return;
	stop_watching(ring);
	ring->watched = next;
	ring->poll_fd = fd;
}
