#include "util/profile/upkeep.h"

#include <errno.h>
#include <signal.h>

#include "util/base/clock.h"

/* Records reach us up to half a second late. */
#define TASK_GRACE_NS NSEC_PER_SEC
/* A build runs the same few programs again and again. */
#define OBJECT_GRACE_NS (10 * NSEC_PER_SEC)

/* The unwinder of each interval maps the files again. */
#define MAX_VIEWS 16

/* The kernel is asked, since an EXIT record can be lost. */
static bool is_alive(s32 tid)
{
	return tid <= 0 || !kill(tid, 0) || errno != ESRCH;
}

void upkeep_move_tasks(struct upkeep *upkeep, struct tasks *to, struct tasks *from)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	typeof(upkeep->gone_ns) moved = {};

	tasks_move_kernel(to, from);
	vec_for_each(thread, &from->threads) {
		u64 gone_ns = *vec_at_grown(&upkeep->gone_ns, (*thread)->index);

		gone_ns = is_alive((*thread)->tid) ? 0 : gone_ns ?: now_ns;
		if (gone_ns && now_ns - gone_ns >= TASK_GRACE_NS)
			continue;

		const struct thread *copy = tasks_move_thread(to, from, *thread);

		if (copy)
			*vec_at_grown(&moved, copy->index) = gone_ns;
	}
	vec_deinit(&upkeep->gone_ns);
	upkeep->gone_ns = moved;
}

void upkeep_unload_objects(struct upkeep *upkeep, const struct tasks *tasks,
			   const struct profile *profile)
{
	const struct objects *objects = profile->session->objects;
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	while (upkeep->used_ns.count < objects_count(objects))
		vec_push(&upkeep->used_ns, now_ns);

	u64 *used_ns = upkeep->used_ns.items;

	vec_for_each(thread, &tasks->threads)
		vec_for_each(map, &(*thread)->space.maps)
			used_ns[map->object->id] = now_ns;
	vec_for_each(frame, &profile->frames)
		if (frame->object)
			used_ns[frame->object->id] = now_ns;
	for (u32 id = 0; id < upkeep->used_ns.count; id++) {
		struct object *object = objects_at(objects, id);
		bool is_idle = now_ns - used_ns[id] >= OBJECT_GRACE_NS;

		if (object->spec.kind == OBJECT_JIT ||
		    (object->spec.kind == OBJECT_FILE &&
		     (is_idle || object_count_views(object) > MAX_VIEWS)))
			object_unload(object, is_idle);
	}
}

void upkeep_deinit(struct upkeep *upkeep)
{
	vec_deinit(&upkeep->gone_ns);
	vec_deinit(&upkeep->used_ns);
}
