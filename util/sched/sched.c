#include "util/sched/sched.h"

#include <inttypes.h>

#include "util/base/log.h"
#include "util/data/order.h"
#include "util/data/stream.h"
#include "util/sched/transitions.h"

/* In common_flags: the event came from a hard or soft interrupt. */
#define IN_INTERRUPT 0x18
/* Fewer broken switches than this prove nothing about how a recording was made. */
#define PER_TASK_EVIDENCE 8
/* More tasks than this do not stay in the cache, and are fetched so many events ahead. */
#define CACHED_TASKS 256
#define TASK_DISTANCE 4

struct error *sched_init(struct sched *sched, struct session *session, const struct filter *filter)
{
	struct cursor command_line = session->recording->features[FEATURE_CMDLINE];

	sched->recorder = cursor_u32(&command_line) ? basename(feature_string(&command_line)) : "";
	sched->session = session;
	sched->filter = filter;
	sched->order = reader_lend_order(session->reader);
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
static ALWAYS_INLINE bool read_sample(struct sched *sched, const struct record *record,
				      const struct sched_event *event)
{
	struct sched_step *step = &sched->step;

	if (UNLIKELY(record->id.cpu >= MAX_CPUS || record->sample.raw_size < event->min_size))
		return false;
	step->record = record;
	/* Time stands still rather than run backwards, so that no length is negative. */
	step->time_ns = MAX(step->time_ns, record->id.time_ns);
	step->cpu = record->id.cpu;
	step->selected = filter_keeps_moment(sched->filter, &record->id);
	/* These two are most of all events, and a jump through a table is poorly predicted. */
	if (event->kind == SCHED_EVENT_RUNTIME) {
		read_runtime(sched, event);
		return false;
	}
	if (event->kind == SCHED_EVENT_SWITCH) {
		read_switch(sched, event);
		return true;
	}
	switch (event->kind) {
	case SCHED_EVENT_WAKING:
	case SCHED_EVENT_WAKEUP:
	case SCHED_EVENT_WAKEUP_NEW:
		return read_wakeup(sched, event);
	case SCHED_EVENT_MIGRATE:
		read_migration(sched, event);
		return true;
	case SCHED_EVENT_FORK:
		start_task(sched, event, find_named_task(sched, &event->other)->tid);
		return false;
	default:
		return false;
	}
}

static void read_other(struct sched *sched, const struct record *record)
{
	bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	/* Only call chains need maps, and a recording with those lends no order. */
	if (!is_map || !sched->order)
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

static ALWAYS_INLINE const struct sched_event *plan_of(const struct sched *sched,
						       const struct recorded_event *event)
{
	return LIKELY(event && event->index < sched->events.all.count)
		       ? &sched->events.all.items[event->index]
		       : NULL;
}

/* The plan of an entry that is a sample with all the fields that the plan reads, or NULL. */
static ALWAYS_INLINE const struct sched_event *brief_plan(const struct sched *sched,
							  const struct order_entry *entry)
{
	const struct sched_event *event = plan_of(sched, entry->event);

	return LIKELY(event && event->raw_offset &&
		      raw_record_type(entry->bytes, false) == PERF_RECORD_SAMPLE &&
		      raw_record_size(entry->bytes, false) >= event->raw_offset + event->min_size)
		       ? event
		       : NULL;
}

static NOINLINE void prefetch_task(const struct sched *sched, const struct order_entry *entry)
{
	const struct sched_event *event = brief_plan(sched, entry);

	if (event)
		sched_tasks_prefetch(&sched->tasks, (s32)load_u32(entry->bytes + event->raw_offset +
									  event->task.tid.offset,
								  false));
}

/* Takes the next record as sched->brief if it can, and gives its plan. */
static ALWAYS_INLINE const struct sched_event *take_brief(struct sched *sched)
{
	struct order *order = sched->order;

	if (UNLIKELY(!order || order->next == order->ready))
		return NULL;

	const struct order_entry *entry = &order->entries.items[order->next];
	const struct sched_event *event = brief_plan(sched, entry);
	struct record *brief = &sched->brief;

	if (UNLIKELY(!event))
		return NULL;
	brief->sample.raw = entry->bytes + event->raw_offset;
	brief->sample.raw_size = load_u32(brief->sample.raw - sizeof(u32), false);
	if (UNLIKELY(event->raw_offset + brief->sample.raw_size >
		     raw_record_size(entry->bytes, false)))
		return NULL;
	brief->event = entry->event;
	brief->id.time_ns = entry->time_ns;
	brief->id.cpu = load_u32(entry->bytes + event->cpu_offset, false);
	memcpy(&brief->id, entry->bytes + event->tid_offset, offsetof(struct sample_id, time_ns));
	order_prefetch(order);
	if (sched->tasks.all.count > CACHED_TASKS && order->next + TASK_DISTANCE < order->ready)
		prefetch_task(sched, entry + TASK_DISTANCE);
	order->next++;
	return event;
}

struct error *sched_next(struct sched *sched, const struct sched_step **step)
{
	for (;;) {
		const struct sched_event *event = take_brief(sched);
		const struct record *record = &sched->brief;

		if (UNLIKELY(!event)) {
			/* Few samples need their thread, which session_next would look up. */
			TRY(reader_next(sched->session->reader, &record));
			if (!record)
				break;
			if (record->type == PERF_RECORD_SAMPLE)
				event = plan_of(sched, record->event);
			else
				read_other(sched, record);
		}
		if (event && read_sample(sched, record, event)) {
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
