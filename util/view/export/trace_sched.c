/*
 * A scheduler recording as trace events: a track for each CPU with the threads that it ran, and one
 * for each thread with its states.
 */
#include "util/view/export/export.h"
#include "util/view/export/trace_events.h"

struct thread_track {
	struct track track;
	bool has_slices;
	struct trace_name comm;
	/* What its last sleep is called. */
	const char *sleep;
	/* The wakeup that began its wait, for the arrow. `waker` is NULL if there is none. */
	const struct task_atoms *waker;
	struct point woken;
};

struct tracer {
	struct trace trace;
	const struct sched *sched;
	/* By task. */
	VEC(struct thread_track) threads;
	u64 first_ns;
};

/* The pointer lasts until the next call. */
static struct thread_track *find_thread(struct tracer *tracer, const struct task_atoms *task)
{
	struct thread_track *thread = vec_at_grown(&tracer->threads, task->index);

	if (!thread->has_slices)
		thread->track = (struct track){ task_pid(task), task->tid };
	trace_rename(&tracer->trace, &thread->comm, task->comm);
	return thread;
}

static bool is_shown(const struct tracer *tracer, const struct task_atoms *task)
{
	return task && !task_is_idle(task) && task_is_wanted(task, tracer->sched->filter);
}

static bool print_state(struct tracer *tracer, struct thread_track *thread, const char *name,
			struct point start, u64 end_ns)
{
	bool printed = trace_state(&tracer->trace, thread->track,
				   &(struct trace_slice){ name, start, end_ns, NULL });

	thread->has_slices |= printed;
	return printed;
}

static void print_run(struct tracer *tracer, const struct task_atoms *task, struct point start,
		      u64 end_ns)
{
	if (!print_state(tracer, find_thread(tracer, task), "\"Running\"", start, end_ns))
		return;

	struct thread_track thread = *find_thread(tracer, task);

	trace_cpu_run(&tracer->trace, task->tid,
		      &(struct trace_slice){ thread.comm.quoted, start, end_ns, NULL });
	if (thread.waker)
		trace_arrow(&tracer->trace, find_thread(tracer, thread.waker)->track, thread.woken,
			    thread.track, start);
}

/* For a task that waited until `end_ns`: its sleep, if it slept, and its wait. */
static void print_wait(struct tracer *tracer, const struct task_atoms *task, u64 end_ns)
{
	struct thread_track *thread = find_thread(tracer, task);
	const struct work_atom *atom = &task->atom;

	if (atom->sched_out_ns && thread->sleep)
		print_state(tracer, thread, thread->sleep,
			    (struct point){ atom->sched_out_ns, atom->cpu }, atom->runnable_ns);
	print_state(tracer, thread, atom->preempted ? "\"Preempted\"" : "\"Runnable\"",
		    (struct point){ atom->runnable_ns, atom->cpu }, end_ns);
}

static void leave(struct tracer *tracer, const struct sched_step *step)
{
	const struct sched_cpu *cpu = &tracer->sched->tasks.cpus.items[step->cpu];
	struct point start = { step->finished.sched_in_ns, step->cpu };

	if (step->finished.state == ATOM_RUNNING)
		print_run(tracer, step->current, start, step->time_ns);
	else if (cpu->first == step->current && cpu->first_switch_ns == step->time_ns &&
		 !tracer->sched->losses && !find_thread(tracer, step->current)->sleep)
		print_run(tracer, step->current, (struct point){ tracer->first_ns, step->cpu },
			  step->time_ns);

	struct thread_track *thread = find_thread(tracer, step->current);

	thread->sleep = *step->state == 'D' ? "\"Uninterruptible\"" : "\"Sleeping\"";
	thread->waker = NULL;
}

static void follow(struct tracer *tracer, const struct sched_step *step)
{
	tracer->first_ns = tracer->first_ns ?: step->time_ns;
	if (step->kind == STEP_SWITCH && is_shown(tracer, step->current))
		leave(tracer, step);
	if (!is_shown(tracer, step->task))
		return;

	struct thread_track *thread = find_thread(tracer, step->task);
	const struct work_atom *atom = &step->task->atom;

	if (step->kind == STEP_SWITCH && atom->has_delay) {
		print_wait(tracer, step->task, step->time_ns);
	} else if (step->kind == STEP_SWITCH) {
		thread->waker = NULL;
	} else if (step->kind == STEP_WAKEUP && step->starts_wait && !step->is_repeat) {
		thread->waker = is_shown(tracer, atom->waker) ? atom->waker : NULL;
		thread->woken = (struct point){ step->time_ns, step->cpu };
	}
}

/* Ends at the last event whatever a task was then doing. */
static void finish_task(struct tracer *tracer, const struct task_atoms *task)
{
	const struct work_atom *atom = &task->atom;
	u64 end_ns = tracer->sched->step.time_ns;
	struct thread_track *thread = find_thread(tracer, task);

	if (atom->state == ATOM_RUNNING)
		print_run(tracer, task, (struct point){ atom->sched_in_ns, atom->cpu }, end_ns);
	else if (atom->state == ATOM_WAITING)
		print_wait(tracer, task, end_ns);
	else if (atom->state == ATOM_SLEEPING && thread->sleep)
		print_state(tracer, thread, thread->sleep,
			    (struct point){ atom->sched_out_ns, atom->cpu }, end_ns);
}

static void finish(struct tracer *tracer)
{
	vec_for_each(task, &tracer->sched->tasks.all)
		if (is_shown(tracer, *task))
			finish_task(tracer, *task);
	vec_for_each(thread, &tracer->threads) {
		if (!thread->has_slices)
			continue;
		trace_name_thread(&tracer->trace, thread->track, thread->comm.quoted);
		if (thread->track.pid == thread->track.tid)
			trace_name_process(&tracer->trace, thread->track.pid, thread->comm.quoted);
	}
	trace_end(&tracer->trace);
}

static void tracer_deinit(struct tracer *tracer)
{
	vec_deinit(&tracer->threads);
	trace_deinit(&tracer->trace);
}

struct error *export_sched_trace(struct output *out, struct sched *sched)
{
	CLEANUP(tracer_deinit)
	struct tracer tracer = { .trace = trace_begin(out, sched->filter), .sched = sched };

	while (!out->errnum) {
		const struct sched_step *step;

		TRY(sched_next(sched, &step));
		if (!step)
			break;
		follow(&tracer, step);
	}
	finish(&tracer);
	return NULL;
}
