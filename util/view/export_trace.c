/*
 * A scheduler recording as trace events: a track for each CPU with the threads that it ran, and one
 * for each thread with its states. A slice is written when it ends, and viewers sort them.
 */
#include "util/view/export.h"
#include "util/view/json.h"

/* The CPUs pose as the threads of a process. No real id is as high as this. */
#define CPU_PROCESS (1 << 22)

struct track {
	s32 pid;
	s32 tid;
};

struct point {
	u64 time_ns;
	u32 cpu;
};

struct thread_track {
	struct track track;
	bool has_slices;
	/* As JSON, and the name that this was made from. */
	const char *quoted_comm;
	const char *comm;
	/* What its last sleep is called. */
	const char *sleep;
	/* The wakeup that began its wait, for the arrow. `waker` is NULL if there is none to draw.
	 */
	const struct task_atoms *waker;
	struct point woken;
};

struct tracer {
	struct output *out;
	const struct sched *sched;
	/* By task. */
	VEC(struct thread_track) threads;
	INTERN(u32) cpus;
	struct strings quoted;
	u64 first_ns;
	u64 arrows;
};

static const char *quote(struct tracer *tracer, const char *text)
{
	CLEANUP(output_deinit) struct output json = output_for_memory();

	json_quote(&json, text);
	return strings_text(&tracer->quoted, strings_intern(&tracer->quoted, output_string(&json)));
}

/* The pointer lasts until the next call. */
static struct thread_track *find_thread(struct tracer *tracer, const struct task_atoms *task)
{
	struct thread_track *thread = vec_at_grown(&tracer->threads, task->index);

	if (!thread->has_slices)
		thread->track = (struct track){ task_pid(task), task->tid };
	if (thread->comm != task->comm)
		thread->quoted_comm = quote(tracer, task->comm);
	thread->comm = task->comm;
	return thread;
}

static struct track cpu_track(u32 cpu)
{
	return (struct track){ CPU_PROCESS, CPU_PROCESS + 1 + (s32)cpu };
}

static bool is_shown(const struct tracer *tracer, const struct task_atoms *task)
{
	return task && !task_is_idle(task) && task_is_wanted(task, tracer->sched->filter);
}

/* `name` is JSON. The caller adds any other fields, and the closing brace. */
static void open_event(struct output *out, char phase, const char *name, struct track track,
		       u64 time_ns)
{
	output_str(out, ",\n{\"ph\":\"");
	output_char(out, phase);
	output_str(out, "\",\"name\":");
	output_str(out, name);
	output_str(out, ",\"pid\":");
	output_s64(out, track.pid, 0);
	output_str(out, ",\"tid\":");
	output_s64(out, track.tid, 0);
	output_str(out, ",\"ts\":");
	output_fixed(out, time_ns, 3, 0);
}

struct slice {
	const char *name;
	struct point start;
	u64 end_ns;
	/* Its one argument. */
	const char *key;
	s64 value;
};

/* Prints the parts that the filter keeps, and returns whether there were any. */
static bool print_slice(struct tracer *tracer, struct track track, const struct slice *slice)
{
	static const struct time_range always = { 0, UINT64_MAX };
	const struct filter *filter = tracer->sched->filter;
	struct output *out = tracer->out;
	bool printed = false;

	if (filter->cpus.count && !number_set_has(&filter->cpus, slice->start.cpu))
		return false;
	for (size_t i = 0; i < MAX(filter->ranges.count, 1); i++) {
		struct time_range range = filter->ranges.count ? filter->ranges.items[i] : always;
		u64 from_ns = MAX(slice->start.time_ns, range.first_ns);
		u64 to_ns = MIN(slice->end_ns, range.last_ns);

		if (from_ns >= to_ns)
			continue;
		open_event(out, 'X', slice->name, track, from_ns);
		output_str(out, ",\"dur\":");
		output_fixed(out, to_ns - from_ns, 3, 0);
		output_str(out, ",\"args\":{\"");
		output_str(out, slice->key);
		output_str(out, "\":");
		output_s64(out, slice->value, 0);
		output_str(out, "}}");
		printed = true;
	}
	return printed;
}

static void print_state(struct tracer *tracer, struct thread_track *thread, const char *name,
			struct point start, u64 end_ns)
{
	thread->has_slices |= print_slice(tracer, thread->track,
					  &(struct slice){ name, start, end_ns, "cpu", start.cpu });
}

static bool is_selected(const struct tracer *tracer, struct point moment)
{
	return filter_keeps_moment(
		tracer->sched->filter,
		&(struct sample_id){ .time_ns = moment.time_ns, .cpu = moment.cpu });
}

/* Each end binds to the slice around it. The head is just inside, clear of the wait before. */
static void print_arrow(struct tracer *tracer, const struct task_atoms *task, struct point ran)
{
	struct thread_track thread = *find_thread(tracer, task);
	struct output *out = tracer->out;

	if (!thread.waker || !is_selected(tracer, thread.woken) || !is_selected(tracer, ran))
		return;
	tracer->arrows++;
	for (int head = 0; head <= 1; head++) {
		open_event(out, head ? 'f' : 's', "\"wakeup\"",
			   head ? thread.track : find_thread(tracer, thread.waker)->track,
			   head ? ran.time_ns + 1 : thread.woken.time_ns);
		output_str(out, ",\"cat\":\"sched\",\"id\":");
		output_u64(out, tracer->arrows, 0);
		output_str(out, head ? ",\"bp\":\"e\"}" : "}");
	}
}

static void print_run(struct tracer *tracer, const struct task_atoms *task, struct point start,
		      u64 end_ns)
{
	struct thread_track *thread = find_thread(tracer, task);

	print_state(tracer, thread, "\"Running\"", start, end_ns);
	if (print_slice(tracer, cpu_track(start.cpu),
			&(struct slice){ thread->quoted_comm, start, end_ns, "tid", task->tid })) {
		(void)intern(&tracer->cpus, start.cpu);
		print_arrow(tracer, task, start);
	}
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

static void print_name(struct output *out, const char *what, struct track track, const char *quoted)
{
	open_event(out, 'M', what, track, 0);
	output_printf(out, ",\"args\":{\"name\":%s}}", quoted);
}

static void finish(struct tracer *tracer)
{
	vec_for_each(task, &tracer->sched->tasks.all)
		if (is_shown(tracer, *task))
			finish_task(tracer, *task);
	vec_for_each(thread, &tracer->threads) {
		if (!thread->has_slices)
			continue;
		print_name(tracer->out, "\"thread_name\"", thread->track, thread->quoted_comm);
		if (thread->track.pid == thread->track.tid)
			print_name(tracer->out, "\"process_name\"", thread->track,
				   thread->quoted_comm);
	}
	vec_for_each(cpu, &tracer->cpus) {
		AUTO_FREE char *name = xasprintf("\"CPU %u\"", *cpu);

		print_name(tracer->out, "\"thread_name\"", cpu_track(*cpu), name);
	}
	output_str(tracer->out, "\n]}\n");
}

static void tracer_deinit(struct tracer *tracer)
{
	vec_deinit(&tracer->threads);
	intern_deinit(&tracer->cpus);
	strings_deinit(&tracer->quoted);
}

struct error *export_trace(struct output *out, struct sched *sched)
{
	CLEANUP(tracer_deinit) struct tracer tracer = { .out = out, .sched = sched };

	output_printf(out,
		      "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\","
		      "\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"CPUs\"}}",
		      CPU_PROCESS);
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
