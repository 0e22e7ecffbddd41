#include "util/event/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static void unmap_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all)
		if (ring->control)
			munmap(TAKE(ring->control), rings->size + (size_t)getpagesize());
}

void rings_deinit(struct rings *rings)
{
	unmap_all(rings);
	vec_deinit(&rings->all);
}

/* Returns 0 or an errno. */
static int map_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all) {
		void *memory =
			mmap(NULL, rings->size + (size_t)getpagesize(), PROT_READ | PROT_WRITE,
			     MAP_SHARED, ring_poll_fd(rings, ring), 0);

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

struct error *rings_map(struct rings *rings, const struct counters *counters, size_t size)
{
	AUTO_VEC VEC(const struct counter *) owner_on_cpu = {};

	*rings = (struct rings){ .counters = counters, .size = size };
	vec_for_each(counter, &counters->all)
		if (!*vec_at_grown(&owner_on_cpu, counter->cpu)) {
			owner_on_cpu.items[counter->cpu] = counter;
			vec_push(&rings->all,
				 { NULL, counter->cpu, (size_t)(counter - counters->all.items) });
		}
	TRY(map_largest(rings));
	vec_for_each(counter, &counters->all) {
		const struct counter *owner = *vec_at_grown(&owner_on_cpu, counter->cpu);

		if (counter != owner && ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd))
			return error_errno(errno, "cannot send %s to the ring buffer of CPU %u",
					   counters->events->items[counter->event].name,
					   counter->cpu);
	}
	return NULL;
}

void rings_drain(struct rings *rings, struct output *out)
{
	vec_for_each(ring, &rings->all) {
		struct perf_event_mmap_page *control = ring->control;
		const u8 *data = (const u8 *)control + control->data_offset;
		u64 head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
		size_t size = head - control->data_tail;
		size_t start = control->data_tail & (rings->size - 1);
		size_t before_wrap = MIN(size, rings->size - start);

		rings->filled_up |= rings->size - size <= UINT16_MAX;
		output_bytes(out, data + start, before_wrap);
		output_bytes(out, data, size - before_wrap);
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
	       counters->all.items[ring->watched].cpu != ring->cpu);
}
