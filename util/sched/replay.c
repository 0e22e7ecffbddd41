#include "util/sched/replay.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "util/base/clock.h"

#define STACK_SIZE ((size_t)256 << 10)

static struct actor *find_actor(struct play *play, const struct task_atoms *task)
{
	struct actor *actor = vec_at_grown(&play->actors, task->index);

	actor->task = task;
	return actor;
}

static void add_action(struct play *play, const struct task_atoms *task, struct action action)
{
	struct actor *actor = find_actor(play, task);

	vec_push(&actor->actions, action);
	play->action_counts[action.kind]++;
}

/* Adds the time that a task has run since its last action. */
static void add_run(struct play *play, const struct task_atoms *task, const struct work_atom *atom,
		    u64 now_ns)
{
	struct actor *actor = find_actor(play, task);
	u64 start_ns = MAX(actor->scripted_ns, atom->sched_in_ns);

	actor->scripted_ns = now_ns;
	if (atom->state == ATOM_RUNNING && !task_is_idle(task) && now_ns > start_ns) {
		add_action(play, task, (struct action){ ACTION_RUN, now_ns - start_ns });
		play->run_ns += now_ns - start_ns;
	}
}

/* Actions are added in the recording's order, each wake before its wait, so none can deadlock. */
static void add_wakeup(struct play *play, const struct sched_step *step, u64 first_ns)
{
	const struct work_atom *atom = &step->task->atom;
	struct actor *actor = find_actor(play, step->task);
	/* After a gap the atom does not say when the sleep began. */
	u64 start_ns = MAX(actor->scripted_ns, first_ns);

	actor->scripted_ns = step->time_ns;
	if (atom->waker && atom->waker != step->task) {
		add_run(play, atom->waker, &atom->waker->atom, step->time_ns);
		add_action(play, atom->waker, (struct action){ ACTION_WAKE, step->task->index });
		add_action(play, step->task, (struct action){ ACTION_WAIT, 0 });
	} else {
		add_action(play, step->task,
			   (struct action){ ACTION_SLEEP, step->time_ns - start_ns });
	}
}

struct error *play_read(struct play *play, struct sched *sched)
{
	u64 first_ns = 0;

	for (;;) {
		const struct sched_step *step;

		TRY(sched_next(sched, &step));
		if (!step)
			return NULL;
		first_ns = first_ns ?: step->time_ns;
		play->recorded_ns = step->time_ns - first_ns;
		if (step->kind == STEP_SWITCH)
			add_run(play, step->current, &step->finished, step->time_ns);
		else if (step->kind == STEP_WAKEUP && step->starts_wait && !step->is_repeat)
			add_wakeup(play, step, first_ns);
	}
}

void play_deinit(struct play *play)
{
	vec_for_each(actor, &play->actors)
		vec_deinit(&actor->actions);
	vec_deinit(&play->actors);
}

static void act(struct actor *actor, const struct action *action, u64 *due_cpu_ns)
{
	struct timespec length = { (time_t)(action->value / NSEC_PER_SEC),
				   (long)(action->value % NSEC_PER_SEC) };

	switch (action->kind) {
	case ACTION_RUN:
		/*
		 * Against a running total, so that the cost of sleeping and waking counts as run
		 * time.
		 */
		for (*due_cpu_ns += action->value; clock_ns(CLOCK_THREAD_CPUTIME_ID) < *due_cpu_ns;)
			;
		break;
	case ACTION_SLEEP:
		TEMP_FAILURE_RETRY(nanosleep(&length, &length));
		break;
	case ACTION_WAIT:
		TEMP_FAILURE_RETRY(sem_wait(&actor->wakeups));
		break;
	default:
		sem_post(&actor->play->actors.items[action->value].wakeups);
	}
}

static void *run_actor(void *argument)
{
	struct actor *actor = argument;
	AUTO_FREE char *name = xasprintf(":%s", actor->task->comm);

	prctl(PR_SET_NAME, name);
	prctl(PR_SET_TIMERSLACK, 1);
	TEMP_FAILURE_RETRY(sem_wait(&actor->play->start));

	u64 due_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (size_t i = 0; i < actor->actions.count && !actor->play->cancelled; i++)
		act(actor, &actor->actions.items[i], &due_cpu_ns);
	return NULL;
}

struct error *play_run(struct play *play, u64 *wall_ns, u64 *cpu_ns)
{
	AUTO_VEC VEC(pthread_t) threads = {};
	pthread_attr_t attributes;
	pthread_t thread;
	int errnum = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sem_init(&play->start, 0, 0);
	vec_for_each(actor, &play->actors) {
		actor->play = play;
		sem_init(&actor->wakeups, 0, 0);
		if (actor->actions.count && !errnum &&
		    !(errnum = pthread_create(&thread, &attributes, run_actor, actor)))
			vec_push(&threads, thread);
	}
	pthread_attr_destroy(&attributes);
	play->cancelled = errnum;
	*wall_ns = -clock_ns(CLOCK_MONOTONIC);
	*cpu_ns = -clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (size_t i = 0; i < threads.count; i++)
		sem_post(&play->start);
	vec_for_each(started, &threads)
		pthread_join(*started, NULL);
	*wall_ns += clock_ns(CLOCK_MONOTONIC);
	*cpu_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return errnum ? error_errno(errnum, "cannot start more than %zu threads", threads.count)
		      : NULL;
}
