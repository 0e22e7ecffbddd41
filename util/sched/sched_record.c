#include "util/sched/sched_record.h"

#include "util/event/event_parse.h"

/*
 * A busy CPU fills a ring at over 100 MB/s, and the recorder is among the tasks that wait for it.
 */
#define RING_SIZE ((u64)32 << 20)
#define SMALLEST_RING_SIZE ((u64)4 << 20)
#define RING_BUDGET ((u64)512 << 20)

/*
 * Events start one after another, so switches come last: a switch without its wakeup is a gap.
 * sched_waking names the waker, and sched_wakeup tells when the task joined a run queue.
 */
#define EVENTS                                                                                   \
	"sched:sched_waking,sched:sched_wakeup,sched:sched_wakeup_new,sched:sched_process_fork," \
	"sched:sched_migrate_task,sched:sched_stat_runtime,sched:sched_switch"

struct error *sched_record_configure(struct capture_options *options)
{
	number_set online = {};
	size_t first = options->events.count;

	if (target_has_tasks(&options->target) || options->cgroups.count || options->user)
		return error_usage("a task's waits show only in a recording of whole CPUs; leave "
				   "out -p, -t, -u and -G, and "
				   "choose tasks afterwards, as in 'perf sched latency --pid PID'");
	TRY(event_list_parse(&options->events, EVENTS));
	for (size_t i = first; i < options->events.count; i++)
		options->events.items[i].takes_every_hit = true;
	/* The kernel does not trace a ring's wakeup, nor the run time that it charges meanwhile. */
	options->wakes_seldom = true;
	options->unbroken_for = "sched record";
	options->target.all_cpus = !options->target.cpus.count;
	TRY(cpus_online(&online));
	options->default_ring_size = RING_SIZE;
	while (options->default_ring_size > SMALLEST_RING_SIZE &&
	       options->default_ring_size * online.count > RING_BUDGET)
		options->default_ring_size /= 2;
	vec_deinit(&online);
	return NULL;
}
