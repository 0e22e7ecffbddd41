#include "util/sched/sched.h"

#include <inttypes.h>

#include "util/base/log.h"
#include "util/sched/transitions.h"

/* In common_flags: the event came from a hard or soft interrupt. */
#define IN_INTERRUPT 0x18
/* Fewer broken switches than this prove nothing about how a recording was made. */
#define PER_TASK_EVIDENCE 8

struct error *sched_init(struct sched *sched, struct session *session, const struct filter *filter)
{
	struct cursor command_line = session->recording->features[FEATURE_CMDLINE];

	sched->recorder = cursor_u32(&command_line) ? basename(feature_string(&command_line)) : "";
	sched->session = session;
	sched->filter = filter;
	return sched_events_init(&sched->events, session->recording);
}

void sched_deinit(struct sched *sched)
{
	sched_events_deinit(&sched->events);
	sched_tasks_deinit(&sched->tasks);
}

static ALWAYS_INLINE s64 read_field(const struct sched *sched, const struct tracepoint_field *field)
{
	const struct sample *sample = &sched->step.record->sample;

	return tracepoint_read(field, sample->raw, sample->raw_size);
}

/* The sample has been checked to hold every field. */
static ALWAYS_INLINE s32 read_tid(const struct sched *sched, const struct tracepoint_field *field)
{
	return (s32)load_u32(sched->step.record->sample.raw + field->offset, field->swap);
}

static ALWAYS_INLINE u32 read_cpu(const struct sched *sched, const struct tracepoint_field *field)
{
	u32 cpu = field->size == sizeof(u32) ? (u32)read_tid(sched, field) : NO_CPU;

	return cpu < MAX_CPUS ? cpu : sched->step.cpu;
}

static NOINLINE void read_name(struct sched *sched, struct task_atoms *task,
			       const struct tracepoint_field *comm)
{
	const struct sample *sample = &sched->step.record->sample;
	struct string name = tracepoint_read_string(comm, sample->raw, sample->raw_size);

	if (comm->size == COMM_SIZE)
		memcpy(task->raw_comm, sample->raw + comm->offset, COMM_SIZE);
	if (strncmp(task->comm, name.text, name.length) != 0 || task->comm[name.length])
		sched_tasks_rename(&sched->tasks, task, name);
}

static ALWAYS_INLINE void follow_name(struct sched *sched, struct task_atoms *task,
				      const struct tracepoint_field *comm)
{
	if (UNLIKELY(comm->size != COMM_SIZE ||
		     memcmp(task->raw_comm, sched->step.record->sample.raw + comm->offset,
			    COMM_SIZE) != 0))
		read_name(sched, task, comm);
}

static ALWAYS_INLINE struct task_atoms *find_task(struct sched *sched,
						  const struct tracepoint_field *tid)
{
	return sched_tasks_find(&sched->tasks, read_tid(sched, tid), sched->step.cpu);
}

static ALWAYS_INLINE struct task_atoms *find_named_task(struct sched *sched,
							const struct task_fields *fields)
{
	struct task_atoms *task = find_task(sched, &fields->tid);

	follow_name(sched, task, &fields->comm);
	return task;
}

/* Takes what the recording's other records know of a thread, where its own events have not said. */
static NOINLINE void learn_from_records(struct sched *sched, struct task_atoms *task)
{
	const struct sample_id *id = &sched->step.record->id;
	struct tasks *tasks = &sched->session->tasks;
	const struct thread *thread =
		tasks_thread(tasks, id->tid == task->tid ? id->pid : -1, task->tid);
	const char *comm = thread_comm(tasks, thread);

	task->pid = thread->pid;
	if (task->parent_tid == -1)
		task->parent_tid = thread->parent_tid;
	if (!task->raw_comm[0] && thread->named && *task->comm == ':')
		sched_tasks_rename(&sched->tasks, task, (struct string){ comm, strlen(comm) });
}

static ALWAYS_INLINE void learn_process(struct sched *sched, struct task_atoms *task)
{
	if (UNLIKELY(task->pid == -1))
		learn_from_records(sched, task);
}

/* A tracepoint's own tids are the kernel's. A sample's are those of the recorder's namespace. */
static ALWAYS_INLINE struct task_atoms *find_current(struct sched *sched,
						     const struct sched_event *event)
{
	s32 tid = read_tid(sched, &event->current_tid) ?: MAX(sched->step.record->id.tid, 0);
	struct task_atoms *task = sched_tasks_find(&sched->tasks, tid, sched->step.cpu);

	learn_process(sched, task);
	return task;
}

static void read_switch(struct sched *sched, const struct sched_event *event)
{
	struct sched_step *step = &sched->step;

	step->current = find_named_task(sched, &event->other);
	step->task = find_named_task(sched, &event->task);
	learn_process(sched, step->current);
	learn_process(sched, step->task);
	atoms_switch(sched, sched_events_state(&sched->events, event, &step->record->sample));
}

/* A fork and the first wakeup each announce a new thread, whose tid may have been another's. */
static struct task_atoms *start_task(struct sched *sched, const struct sched_event *event,
				     s32 parent_tid)
{
	struct task_atoms *task = find_task(sched, &event->task.tid);

	if (task->atom.state != ATOM_NEW && !task_is_idle(task)) {
		if (task->is_tracked || task->atom.state != ATOM_UNKNOWN || task->is_charged)
			task = sched_tasks_add(&sched->tasks, task->tid);
		task->atom.state = ATOM_NEW;
		task->is_tracked = true;
		task->parent_tid = parent_tid;
	}
	follow_name(sched, task, &event->task.comm);
	return task;
}

static bool read_wakeup(struct sched *sched, const struct sched_event *event)
{
	struct sched_step *step = &sched->step;

	if (event->extra.size && !read_field(sched, &event->extra))
		return false;
	step->current = find_current(sched, event);
	if (event->kind == SCHED_EVENT_WAKEUP_NEW)
		step->task = start_task(sched, event, step->current->tid);
	else
		step->task = find_named_task(sched, &event->task);

	bool by_task = !task_is_idle(step->current) &&
		       !(read_field(sched, &event->context_flags) & IN_INTERRUPT);
	bool starts = event->kind == SCHED_EVENT_WAKING;

	atoms_wake(sched, starts ? WAKEUP_STARTED : WAKEUP_DONE, by_task ? step->current : NULL,
		   read_cpu(sched, &event->value));
	return true;
}

static void read_migration(struct sched *sched, const struct sched_event *event)
{
	struct sched_step *step = &sched->step;

	step->current = find_current(sched, event);
	step->task = find_named_task(sched, &event->task);
	step->from_cpu = read_cpu(sched, &event->extra);
	step->to_cpu = read_cpu(sched, &event->value);
	atoms_migrate(sched);
}

static void read_runtime(struct sched *sched, const struct sched_event *event)
{
	struct task_atoms *task = find_task(sched, &event->task.tid);

	/* A task that never leaves its CPU has no other event to name it. */
	if (UNLIKELY(!task->is_tracked)) {
		follow_name(sched, task, &event->task.comm);
		learn_process(sched, task);
	}
	sched->step.task = task;
	atoms_charge(sched, tracepoint_read_bits(&event->value, sched->step.record->sample.raw,
						 event->min_size));
}

/* Returns whether the sample makes a step. */
static bool read_sample(struct sched *sched, const struct record *record)
{
	struct sched_step *step = &sched->step;

	if (UNLIKELY(record->event->index >= sched->events.all.count || record->id.cpu >= MAX_CPUS))
		return false;

	const struct sched_event *event = &sched->events.all.items[record->event->index];

	if (UNLIKELY(record->sample.raw_size < event->min_size))
		return false;
	step->record = record;
	/* Time stands still rather than run backwards, so that no length is negative. */
	step->time_ns = MAX(step->time_ns, record->id.time_ns);
	step->cpu = record->id.cpu;
	step->selected = filter_keeps_moment(sched->filter, &record->id);
	switch (event->kind) {
	case SCHED_EVENT_SWITCH:
		read_switch(sched, event);
		return true;
	case SCHED_EVENT_WAKING:
	case SCHED_EVENT_WAKEUP:
	case SCHED_EVENT_WAKEUP_NEW:
		return read_wakeup(sched, event);
	case SCHED_EVENT_MIGRATE:
		read_migration(sched, event);
		return true;
	case SCHED_EVENT_RUNTIME:
		read_runtime(sched, event);
		return false;
	case SCHED_EVENT_FORK:
		start_task(sched, event, find_named_task(sched, &event->other)->tid);
		return false;
	default:
		return false;
	}
}

static void read_other(struct sched *sched, const struct record *record)
{
	session_apply(sched->session, record);
	if (record->type == PERF_RECORD_LOST)
		atoms_lose_events(sched, record->id.cpu < MAX_CPUS ? record->id.cpu : NO_CPU);
}

/* Events that follow a task see it leave a CPU, but see nothing that comes after. */
static bool follows_single_tasks(const struct sched *sched)
{
	return !sched->idle_ever_left && !sched->losses &&
	       sched->broken_switches >= PER_TASK_EVIDENCE &&
	       sched->broken_switches > sched->switches / 4;
}

struct error *sched_next(struct sched *sched, const struct sched_step **step)
{
	for (;;) {
		const struct record *record;

		/* Few samples need their thread, so this does not look it up as session_next would.
		 */
		TRY(reader_next(sched->session->reader, &record));
		if (UNLIKELY(!record))
			break;
		if (UNLIKELY(record->type != PERF_RECORD_SAMPLE)) {
			read_other(sched, record);
		} else if (read_sample(sched, record)) {
			*step = &sched->step;
			return NULL;
		}
	}
	*step = NULL;
	return follows_single_tasks(sched) ? sched_events_per_task_error(sched->session->recording)
					   : NULL;
}

void sched_warn(const struct sched *sched)
{
	u64 lost = session_lost(sched->session);

	if (lost)
		log_warning("%" PRIu64 " events were lost while recording; a larger -m avoids that",
			    lost);
	if (sched->gaps)
		log_warning("%" PRIu64 " gap%s, where a task's events are missing, %s left out of "
			    "the delays; -v lists them",
			    sched->gaps, sched->gaps == 1 ? "" : "s",
			    sched->gaps == 1 ? "is" : "are");
}
