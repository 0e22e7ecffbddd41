#include "util/event/rings.h"

#include <errno.h>
#include <limits.h>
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

static enum ring_use use_of(const struct rings *rings, const struct counter *counter)
{
	return rings->counters->events->items[counter->event].ring;
}

static bool writes_to(const struct rings *rings, const struct counter *counter,
		      const struct ring *ring)
{
	return counter->cpu == ring->cpu && use_of(rings, counter) == ring->use;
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
	vec_deinit(&rings->all);
	output_deinit(&rings->joined);
}

/* Returns 0 or an errno. */
static int map_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all) {
		void *memory =
			mmap(NULL, ring_size(rings, ring) + (size_t)getpagesize(),
			     PROT_READ | PROT_WRITE, MAP_SHARED, ring_poll_fd(rings, ring), 0);

		if (memory == MAP_FAILED) {
			int errnum = errno;

			unmap_all(rings);
			return errnum;
		}
		ring->control = memory;
	}
	return 0;
}

static struct error *map_largest(struct rings *rings)
{
	int errnum;

	while ((errnum = map_all(rings)) && (errnum == EPERM || errnum == ENOMEM) &&
	       rings->size > (size_t)getpagesize())
		rings->size /= 2;
	if (errnum == EPERM)
		return error_new("this user may lock no more memory for ring buffers\n"
				 "End your other recordings, or raise ulimit -l or "
				 "kernel.perf_event_mlock_kb");
	return errnum ? error_errno(errnum, "cannot map a ring buffer") : NULL;
}

static size_t place_of(const struct rings *rings, const struct counter *counter)
{
	return RING_USES * (size_t)counter->cpu + use_of(rings, counter);
}

struct error *rings_map(struct rings *rings, const struct counters *counters, size_t size)
{
	AUTO_VEC VEC(const struct counter *) owners = {};

	*rings =
		(struct rings){ .counters = counters, .size = size, .joined = output_for_memory() };
	vec_for_each(counter, &counters->all) {
		const struct counter **owner = vec_at_grown(&owners, place_of(rings, counter));

		if (!*owner) {
			*owner = counter;
			vec_push(&rings->all, { NULL, counter->cpu, use_of(rings, counter),
						(size_t)(counter - counters->all.items) });
		}
	}
	TRY(map_largest(rings));
	vec_for_each(counter, &counters->all) {
		const struct counter *owner = *vec_at_grown(&owners, place_of(rings, counter));

		if (counter != owner && ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd))
			return error_errno(errno, "cannot send %s to the ring buffer of CPU %u",
					   counters->events->items[counter->event].name,
					   counter->cpu);
	}
	return NULL;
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

int ring_poll_fd(const struct rings *rings, const struct ring *ring)
{
	const struct counters *counters = rings->counters;

	return ring->watched < counters->all.count ? counters->all.items[ring->watched].fd : -1;
}

void ring_watch_next(const struct rings *rings, struct ring *ring)
{
	const struct counters *counters = rings->counters;

	do
		ring->watched++;
	while (ring->watched < counters->all.count &&
	       !writes_to(rings, &counters->all.items[ring->watched], ring));
}
