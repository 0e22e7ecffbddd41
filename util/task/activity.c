#include "util/task/activity.h"

#define STATE(name)                \
	{                          \
		name, "[" name "]" \
	}

static const struct {
	const char *name;
	const char *marker;
} states[STATE_COUNT] = {
	[STATE_RUNNING] = STATE("running"),
	[WAIT_OTHER] = STATE("blocked"),
	[WAIT_CPU] = STATE("waiting for CPU"),
	[WAIT_LOCK] = STATE("lock"),
	[WAIT_IO] = STATE("I/O"),
	[WAIT_SLEEP] = STATE("sleep"),
	[WAIT_CONDITION] = STATE("condition"),
	[WAIT_POLL] = STATE("poll"),
	[WAIT_JOIN] = STATE("join"),
};

const char *state_name(u32 state)
{
	return states[state].name;
}

const char *state_marker(u32 state)
{
	return states[state].marker;
}

u32 state_of_marker(const char *marker)
{
	u32 state = 0;

	while (state < STATE_COUNT && strcmp(marker, states[state].marker) != 0)
		state++;
	return state;
}

bool activity_has_switches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

bool activity_has_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event_role(*event) == ROLE_WAIT)
			return true;
	return false;
}

struct error *activity_require(const struct recording *recording, const char *view,
			       bool needs_waits)
{
	if (activity_has_switches(recording) && (!needs_waits || activity_has_waits(recording)))
		return NULL;
	return error_new("%s needs to know when threads ran, and %s does not say\n"
			 "Record with: perf record --off-cpu%s",
			 view, recording->name, needs_waits ? "" : " (or --latency)");
}

void activity_deinit(struct activity *activity)
{
	vec_deinit(&activity->threads);
}

static struct thread_activity *meet(struct activity *activity, const struct thread *thread,
				    u64 time_ns)
{
	struct thread_activity *known = vec_at_grown(&activity->threads, thread->index);

	known->first_ns = known->first_ns ?: time_ns;
	activity->first_ns = MIN(activity->first_ns ?: time_ns, time_ns);
	activity->last_ns = MAX(activity->last_ns, time_ns);
	return known;
}

/* After a lost switch the thread seems to be running already. That run is not counted. */
static void start_run(struct activity *activity, struct thread *thread, const struct sample_id *id)
{
	struct thread_activity *known = meet(activity, thread, id->time_ns);

	if (known->exit_ns)
		return;
	activity->running += !known->running_since_ns;
	activity->started = thread;
	known->running_since_ns = id->time_ns;
	known->cpu = id->cpu;
}

static bool end_run(struct activity *activity, struct thread *thread, u64 time_ns,
		    struct span *span)
{
	struct thread_activity *known = meet(activity, thread, time_ns);
	u64 start_ns = known->running_since_ns;

	if (!start_ns)
		return false;
	*span = (struct span){ thread, STATE_RUNNING, known->cpu, start_ns, MAX(time_ns, start_ns),
			       false,  start_ns };
	known->running_since_ns = 0;
	known->state_ns[STATE_RUNNING] += span->end_ns - start_ns;
	activity->running--;
	return true;
}

static bool follow_wait(struct activity *activity, const struct record *sample, struct span *span)
{
	u64 end_ns = sample->id.time_ns;
	u64 length_ns = MIN(sample->sample.period, end_ns - 1);
	u64 kind = sample->sample.extras.weight;
	struct thread *thread = activity->session->thread;
	struct thread_activity *known = meet(activity, thread, end_ns - length_ns);
	u32 state = kind < WAIT_KINDS ? (u32)kind : WAIT_OTHER;

	if (known->wait_end_ns != end_ns - length_ns || known->wait_state != state)
		known->wait_since_ns = end_ns - length_ns;
	known->wait_state = state;
	known->wait_end_ns = end_ns;
	known->state_ns[state] += length_ns;
	*span = (struct span){ thread, state, sample->id.cpu,	   end_ns - length_ns,
			       end_ns, false, known->wait_since_ns };
	activity->last_ns = MAX(activity->last_ns, end_ns);
	return true;
}

/* A thread that was already on a CPU when the recording began shows it by doing something. */
static void see_running(struct activity *activity, struct thread *thread,
			const struct sample_id *id)
{
	if (!meet(activity, thread, id->time_ns)->running_since_ns)
		start_run(activity, thread, id);
}

/* When another thread execs, the main thread exits, and the other goes on under its tid. */
static bool follow_exec(struct activity *activity, struct thread *thread,
			const struct sample_id *id, struct span *span)
{
	struct thread_activity *known = meet(activity, thread, id->time_ns);
	bool ends_run = false;

	for (size_t i = thread->index + 1; known->exit_ns && i < activity->threads.count; i++) {
		struct thread *other = activity->session->tasks.threads.items[i];

		if (other->leader == thread && !activity->threads.items[i].exit_ns) {
			activity->threads.items[i].exit_ns = id->time_ns;
			ends_run |= end_run(activity, other, id->time_ns, span);
		}
	}
	known->exit_ns = 0;
	see_running(activity, thread, id);
	return ends_run;
}

static bool follow_switch(struct activity *activity, struct thread *thread,
			  const struct record *record, struct span *span)
{
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		start_run(activity, thread, &record->id);
		return false;
	}
	if (!end_run(activity, thread, record->id.time_ns, span))
		return false;
	span->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	return true;
}

/* While a delay lasts, forks and execs are recorded, but not what the threads do in between. */
static bool is_before_start(const struct activity *activity, const struct record *record)
{
	bool is_task_record = record->type == PERF_RECORD_COMM ||
			      record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	return !activity->first_ns && is_task_record && record->event &&
	       record->event->attr.disabled && !record->event->attr.enable_on_exec;
}

bool activity_follow(struct activity *activity, const struct record *record, struct span *span)
{
	struct tasks *tasks = &activity->session->tasks;
	const struct sample_id *id = &record->id;
	struct thread *thread;

	activity->started = NULL;
	/* Made-up records have no time, and the idle task is no thread. */
	if ((s64)id->time_ns <= 0 || (id->tid <= 0 && record->type != PERF_RECORD_FORK))
		return false;
	if (is_before_start(activity, record))
		return false;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (event_role(record->event) == ROLE_WAIT)
			return follow_wait(activity, record, span);
		if (event_role(record->event) == ROLE_RUN)
			see_running(activity, activity->session->thread, id);
		return false;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return follow_switch(activity, tasks_thread(tasks, id->pid, id->tid), record, span);
	case PERF_RECORD_COMM:
		return record->misc & PERF_RECORD_MISC_COMM_EXEC &&
		       follow_exec(activity, tasks_thread(tasks, id->pid, id->tid), id, span);
	case PERF_RECORD_FORK:
		meet(activity, tasks_thread(tasks, record->task.pid, record->task.tid),
		     id->time_ns);
		return false;
	case PERF_RECORD_EXIT:
		thread = tasks_thread(tasks, record->task.pid, record->task.tid);
		meet(activity, thread, id->time_ns)->exit_ns = id->time_ns;
		return end_run(activity, thread, id->time_ns, span);
	default:
		return false;
	}
}

bool activity_drain(struct activity *activity, struct span *span)
{
	while (activity->drained < activity->threads.count) {
		size_t index = activity->drained++;

		if (activity->threads.items[index].running_since_ns)
			return end_run(activity, activity->session->tasks.threads.items[index],
				       activity->last_ns, span);
	}
	return false;
}
