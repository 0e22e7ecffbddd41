#include "util/capture/warmup.h"

#include <pthread.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/workers.h"
#include "util/symbol/source_lines.h"

/* How long we work before looking at the load again, and how long we then rest if it is high. */
#define WORK_NS NSEC_PER_MSEC
#define REST_NS (50 * NSEC_PER_MSEC)
/* An idle CPU can share its core with the workload, and a short run would feel that the most. */
#define START_DELAY_NS NSEC_PER_SEC

struct place {
	struct object *object;
	u64 object_addr;
};

struct warmup {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct place) waiting;
	bool stopping;
	/* The caller's. */
	size_t hits_seen;
};

/*
 * SCHED_IDLE would be simpler, but an ordinary user's thread can never leave it, and on a busy
 * machine the end of the recording would wait minutes for a look-up that such a thread had begun.
 */
static bool has_cpu_to_itself(void)
{
	AUTO_FREE char *load = file_read_value("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;
	/* As in "0.20 0.18 0.12 1/80 11206", where 1 task is runnable: this one. */
	const char *runnable = slash ? memrchr(load, ' ', (size_t)(slash - load)) : NULL;

	return runnable && strtoul(runnable, NULL, 10) <= workers_available();
}

static void look_up(struct place place)
{
	const struct symbol *symbol = object_find_symbol(place.object, place.object_addr);

	/* The kernel's names are for the delivery thread, which tells waits apart by them. */
	if (!object_is_elf(place.object))
		return;
	if (symbol)
		object_symbol_name(place.object, symbol);
	object_find_source(place.object, place.object_addr, SOURCE_LINES);
}

static void rest(struct warmup *warmup)
{
	u64 until_ns = clock_ns(CLOCK_MONOTONIC) + REST_NS;
	struct timespec until = { (time_t)(until_ns / NSEC_PER_SEC),
				  (long)(until_ns % NSEC_PER_SEC) };

	pthread_cond_clockwait(&warmup->changed, &warmup->lock, CLOCK_MONOTONIC, &until);
}

static void *run_warmup(void *context)
{
	struct warmup *warmup = context;
	u64 may_work_until_ns = 0;
	u64 start_ns = clock_ns(CLOCK_MONOTONIC) + START_DELAY_NS;

	/* A batch thread does not take the CPU from another when it wakes. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});
	pthread_mutex_lock(&warmup->lock);
	while (!warmup->stopping) {
		if (!warmup->waiting.count) {
			pthread_cond_wait(&warmup->changed, &warmup->lock);
		} else if (clock_ns(CLOCK_MONOTONIC) < may_work_until_ns) {
			struct place place = warmup->waiting.items[--warmup->waiting.count];

			pthread_mutex_unlock(&warmup->lock);
			look_up(place);
			pthread_mutex_lock(&warmup->lock);
		} else if (clock_ns(CLOCK_MONOTONIC) >= start_ns && has_cpu_to_itself()) {
			may_work_until_ns = clock_ns(CLOCK_MONOTONIC) + WORK_NS;
		} else {
			rest(warmup);
		}
	}
	pthread_mutex_unlock(&warmup->lock);
	return NULL;
}

struct warmup *warmup_start(void)
{
	AUTO_FREE struct warmup *warmup = xmalloc(sizeof(*warmup));

	*warmup = (struct warmup){ .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	return pthread_create(&warmup->thread, NULL, run_warmup, warmup) ? NULL : TAKE(warmup);
}

void warmup_offer(struct warmup *warmup, const struct objects *objects, const struct hits *hits)
{
	if (!warmup || warmup->hits_seen == hits->all.count || pthread_mutex_trylock(&warmup->lock))
		return;
	if (!warmup->waiting.count)
		pthread_cond_signal(&warmup->changed);
	while (warmup->hits_seen < hits->all.count) {
		const struct hit *hit = &hits->all.items[warmup->hits_seen++];
		struct object *object = objects_at(objects, hit->object);

		/* A runtime is still writing the names of its code. */
		if (object->spec.kind != OBJECT_JIT)
			vec_push(&warmup->waiting, { object, hit->object_addr - hit->is_return });
	}
	pthread_mutex_unlock(&warmup->lock);
}

void warmup_stop(struct warmup *warmup)
{
	if (!warmup)
		return;
	pthread_mutex_lock(&warmup->lock);
	warmup->stopping = true;
	pthread_mutex_unlock(&warmup->lock);
	pthread_cond_signal(&warmup->changed);
	pthread_join(warmup->thread, NULL);
	vec_deinit(&warmup->waiting);
	free(warmup);
}
