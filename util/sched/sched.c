#include "util/sched/sched.h"

#include <inttypes.h>

#include "util/base/log.h"
#include "util/sched/transitions.h"

/* Fewer broken switches than this prove nothing about how a recording was made. */
#define PER_TASK_EVIDENCE 8
/* More tasks than this do not stay in the cache, and are fetched so many events ahead. */
#define CACHED_TASKS 256
#define TASK_DISTANCE 6

struct error *sched_init(struct sched *sched, struct session *session, const struct filter *filter)
{
	struct cursor command_line = session->recording->features[FEATURE_CMDLINE];

	sched->recorder = cursor_u32(&command_line) ? basename(feature_string(&command_line)) : "";
	sched->session = session;
	sched->filter = filter;
	sched->has_chains = recording_has_field(session->recording, PERF_SAMPLE_CALLCHAIN);
	reader_set_digester(session->reader, &(struct digester){ digest_entries, &sched->events,
								 sizeof(struct digest) });
	return sched_events_init(&sched->events, session->recording);
}

void sched_deinit(struct sched *sched)
{
	if (sched->session)
		reader_stop(sched->session->reader);
	sched_events_deinit(&sched->events);
	sched_tasks_deinit(&sched->tasks);
}

static NOINLINE void read_name(struct sched *sched, const struct digest *digest,
			       const struct named_task *named, struct task_atoms *task)
{
	const struct sched_event *event = sched->events.of_kind[digest->kind];
	const struct task_fields *fields = named == &digest->task ? &event->task : &event->other;
	struct string name = tracepoint_read_string(&fields->comm, digest->raw, digest->raw_size);

	task->name_hash = named->name_hash;
	if (strncmp(task->comm, name.text, name.length) != 0 || task->comm[name.length])
		sched_tasks_rename(&sched->tasks, task, name);
}

static ALWAYS_INLINE struct task_atoms *find_task(struct sched *sched, const struct digest *digest,
						  s32 tid)
{
	return sched_tasks_find(&sched->tasks, tid, digest->cpu);
}

/* `named` is one of the digest's two. */
static ALWAYS_INLINE struct task_atoms *
find_named_task(struct sched *sched, const struct digest *digest, const struct named_task *named)
{
	struct task_atoms *task = find_task(sched, digest, named->tid);

	if (UNLIKELY(task->name_hash != named->name_hash))
		read_name(sched, digest, named, task);
	return task;
}

/* Takes what the recording's other records know of a thread, where its own events have not said. */
static NOINLINE void learn_from_records(struct sched *sched, const struct digest *digest,
					struct task_atoms *task)
{
	struct tasks *tasks = &sched->session->tasks;
	const struct thread *thread =
		tasks_thread(tasks, digest->tid == task->tid ? digest->pid : -1, task->tid);
	const char *comm = thread_comm(tasks, thread);

	task->pid = thread->pid;
	if (task->parent_tid == -1)
		task->parent_tid = thread->parent_tid;
	if (!task->name_hash && thread->named && *task->comm == ':')
		sched_tasks_rename(&sched->tasks, task, (struct string){ comm, strlen(comm) });
}

static ALWAYS_INLINE void learn_process(struct sched *sched, const struct digest *digest,
					struct task_atoms *task)
{
	if (UNLIKELY(task->pid == -1))
		learn_from_records(sched, digest, task);
}

static ALWAYS_INLINE struct task_atoms *find_current(struct sched *sched,
						     const struct digest *digest)
{
	struct task_atoms *task = find_task(sched, digest, digest->other.tid);

	learn_process(sched, digest, task);
	return task;
}

static void follow_switch(struct sched *sched, const struct digest *digest)
{
	struct task_atoms *leaving = find_named_task(sched, digest, &digest->other);
	struct task_atoms *coming = find_named_task(sched, digest, &digest->task);

	learn_process(sched, digest, leaving);
	learn_process(sched, digest, coming);
	sched->step.current = leaving;
	sched->step.task = coming;
	atoms_switch(sched, sched_events_state(&sched->events,
					       (struct raw_data){ digest->raw, digest->raw_size },
					       digest->value));
}

/* A fork and the first wakeup each announce a new thread, whose tid may have been another's. */
static struct task_atoms *start_task(struct sched *sched, const struct digest *digest,
				     s32 parent_tid)
{
	struct task_atoms *task = find_task(sched, digest, digest->task.tid);

	if (task->atom.state != ATOM_NEW && !task_is_idle(task)) {
		if (task->is_tracked || task->atom.state != ATOM_UNKNOWN || task->is_charged)
			task = sched_tasks_add(&sched->tasks, task->tid);
		task->atom.state = ATOM_NEW;
		task->is_tracked = true;
		task->parent_tid = parent_tid;
	}
	return find_named_task(sched, digest, &digest->task);
}

static void follow_wakeup(struct sched *sched, const struct digest *digest)
{
	struct task_atoms *current = find_current(sched, digest);
	bool by_task = !task_is_idle(current) && !digest->in_interrupt;

	sched->step.current = current;
	sched->step.task = digest->kind == SCHED_EVENT_WAKEUP_NEW
				   ? start_task(sched, digest, current->tid)
				   : find_named_task(sched, digest, &digest->task);
	atoms_wake(sched, digest->kind == SCHED_EVENT_WAKING ? WAKEUP_STARTED : WAKEUP_DONE,
		   by_task ? current : NULL, (u32)digest->value);
}

static void follow_migration(struct sched *sched, const struct digest *digest)
{
	struct sched_step *step = &sched->step;

	step->current = find_current(sched, digest);
	step->task = find_named_task(sched, digest, &digest->task);
	step->from_cpu = digest->from_cpu;
	step->to_cpu = (u32)digest->value;
	atoms_migrate(sched);
}

static void follow_runtime(struct sched *sched, const struct digest *digest)
{
	struct task_atoms *task = find_task(sched, digest, digest->task.tid);

	/* A task that never leaves its CPU has no other event to name it. */
	if (UNLIKELY(!task->is_tracked)) {
		read_name(sched, digest, &digest->task, task);
		learn_process(sched, digest, task);
	}
	sched->step.task = task;
	atoms_charge(sched, digest->value);
}

/* Returns whether the event makes a step. */
static ALWAYS_INLINE bool follow_event(struct sched *sched, const struct digest *digest)
{
	struct sched_step *step = &sched->step;

	if (UNLIKELY(digest->kind == SCHED_EVENT_OTHER))
		return false;
	/* Time stands still rather than run backwards, so that no length is negative. */
	step->time_ns = MAX(step->time_ns, digest->time_ns);
	step->cpu = digest->cpu;
	step->selected =
		filter_keeps_moment(sched->filter, &(struct sample_id){ .time_ns = digest->time_ns,
									.cpu = digest->cpu });
	/* The commonest come first, since a jump through a table is poorly predicted. */
	if (digest->kind == SCHED_EVENT_RUNTIME)
		follow_runtime(sched, digest);
	else if (digest->kind == SCHED_EVENT_SWITCH)
		follow_switch(sched, digest);
	else if (LIKELY(digest->kind <= SCHED_EVENT_WAKEUP_NEW))
		follow_wakeup(sched, digest);
	else if (digest->kind == SCHED_EVENT_MIGRATE)
		follow_migration(sched, digest);
	else
		start_task(sched, digest, find_named_task(sched, digest, &digest->other)->tid);
	return digest->kind != SCHED_EVENT_RUNTIME && digest->kind != SCHED_EVENT_FORK;
}

static void take_record(struct sched *sched, const struct record *record)
{
	bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	sched->step.record = NULL;
	if (record_has_digests(record)) {
		sched->next = record->digests.items;
		sched->end = sched->next + record->digests.count;
	} else if (record->type == PERF_RECORD_SAMPLE) {
		digest_sample(&sched->events, record, &sched->single);
		sched->next = &sched->single;
		sched->end = sched->next + 1;
		if (record->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			sched->step.record = record;
	} else if (!is_map || sched->has_chains) {
		session_apply(sched->session, record);
	}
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

static ALWAYS_INLINE void prefetch(const struct sched *sched, const struct digest *digest)
{
	__builtin_prefetch(digest + DIGEST_DISTANCE);
	if (sched->tasks.all.count > CACHED_TASKS && sched->end - digest > TASK_DISTANCE)
		sched_tasks_prefetch(&sched->tasks, digest[TASK_DISTANCE].task.tid);
}

struct error *sched_next(struct sched *sched, const struct sched_step **step)
{
	for (const struct record *record;; take_record(sched, record)) {
		while (sched->next != sched->end) {
			const struct digest *digest = sched->next++;

			prefetch(sched, digest);
			if (follow_event(sched, digest)) {
				*step = &sched->step;
				return NULL;
			}
		}
		/* Few samples need their thread, which session_next would look up. */
		TRY(reader_next(sched->session->reader, &record));
		if (!record)
			break;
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
