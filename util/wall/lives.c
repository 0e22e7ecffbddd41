#include "util/wall/lives.h"

/* Shorter ones are hand-overs between threads. They explain no stretch, and may be very many. */
#define MIN_DORMANCY_NS (50 * NSEC_PER_USEC)

/* The parts of the recording that the filter keeps, joined where they touch. */
static void find_windows(struct lives *lives)
{
	struct kept_part part = { .to_ns = lives->activity.first_ns };
	interval_list *windows = &lives->windows;

	while (filter_next_part(lives->filter, lives->activity.last_ns, &part)) {
		/* Neighbouring slices are a nanosecond apart. */
		if (windows->count && part.from_ns - 1 <= vec_last(windows)->end_ns)
			vec_last(windows)->end_ns = part.to_ns;
		else
			vec_push(windows, { part.from_ns, part.to_ns });
	}
}

u64 lives_clip(const struct lives *lives, struct interval interval)
{
	u64 length_ns = 0;

	vec_for_each(window, &lives->windows)
		length_ns += interval_length(interval_overlap(*window, interval));
	return length_ns;
}

static struct life *life_of(const struct lives *lives, const struct thread_life *thread)
{
	return &lives->all.items[thread->life_plus_1 - 1];
}

static void end_dormancy(struct lives *lives, struct life *life, u64 time_ns)
{
	if (time_ns >= life->dormant_since_ns + MIN_DORMANCY_NS)
		vec_push(&lives->dormancies, { { life->dormant_since_ns, time_ns },
					       (u32)(life - lives->all.items),
					       life->leader->identity,
					       life->wait });
	life->wait = WAIT_UNKNOWN;
}

static void add_reason(struct lives *lives, struct life *life, u64 time_ns)
{
	if (!life->reasons++ && !life->exit_ns)
		end_dormancy(lives, life, time_ns);
}

static void drop_reason(struct life *life, u64 time_ns)
{
	life->reasons--;
	life->dormant_since_ns = time_ns;
}

/* The living process with a pid, or NO_ID. */
static u32 find_life(const struct lives *lives, s32 pid)
{
	u32 id = intern_find(&lives->pids, pid);

	if (id == NO_ID || lives->all.items[lives->life_of_pid.items[id]].exit_ns)
		return NO_ID;
	return lives->life_of_pid.items[id];
}

static void end_life(struct lives *lives, struct life *life, u64 time_ns)
{
	if (life->exit_ns)
		return;
	if (!life->reasons)
		end_dormancy(lives, life, time_ns);
	life->exit_ns = time_ns;
	if (life->parent != NO_ID)
		drop_reason(&lives->all.items[life->parent], time_ns);
}

static void begin_life(struct lives *lives, const struct thread *leader)
{
	*vec_at_grown(&lives->life_of_pid, intern(&lives->pids, leader->tid)) =
		(u32)lives->all.count;
	vec_push(&lives->all, { .leader = leader,
				.parent = NO_ID,
				.inherited = NO_ID,
				.live_threads = 1,
				.wait = WAIT_UNKNOWN });
	*vec_at_grown(&lives->threads, leader->index) =
		(struct thread_life){ (u32)lives->all.count, leader->identity, .cpu_ns = 0 };
}

static NOINLINE void meet_first(struct lives *lives, const struct thread *thread)
{
	const struct thread *leader = thread->leader;

	if (!vec_at_grown(&lives->threads, leader->index)->life_plus_1)
		begin_life(lives, leader);
	if (thread == leader)
		return;

	struct thread_life met = { .life_plus_1 = lives->threads.items[leader->index].life_plus_1,
				   .identity = thread->identity };

	*vec_at_grown(&lives->threads, thread->index) = met;
	life_of(lives, &met)->live_threads++;
}

/* The pointer, and those to lives, last until the next call. */
static ALWAYS_INLINE struct thread_life *meet(struct lives *lives, const struct thread *thread)
{
	if (UNLIKELY(thread->index >= lives->threads.count ||
		     !lives->threads.items[thread->index].life_plus_1))
		meet_first(lives, thread);
	return &lives->threads.items[thread->index];
}

static void set_counted(struct lives *lives, struct thread_life *thread, bool counted, u64 time_ns)
{
	thread->changed_ns = MAX(thread->changed_ns, time_ns);
	if (counted != thread->is_counted)
		serial_change(&lives->serial, thread->changed_ns, thread->identity, counted);
	thread->is_counted = counted;
}

static void set_active(struct lives *lives, struct thread_life *thread, bool active, u32 cpu,
		       u64 time_ns)
{
	if (thread->has_exited)
		return;
	set_counted(lives, thread, active && filter_keeps_cpu(lives->filter, cpu), time_ns);
	if (active && !thread->is_active)
		add_reason(lives, life_of(lives, thread), thread->changed_ns);
	else if (!active && thread->is_active)
		drop_reason(life_of(lives, thread), thread->changed_ns);
	thread->is_active = active;
	thread->awaits_first_run = false;
}

/* A new thread counts from its fork, but only once it has run: it may not be recorded at all. */
static void follow_start(struct lives *lives, struct thread_life *thread,
			 const struct sample_id *id)
{
	set_active(lives, thread, true, id->cpu,
		   thread->awaits_first_run ? thread->changed_ns : id->time_ns);
}

static void follow_span(struct lives *lives, const struct span *span)
{
	struct thread_life *thread = meet(lives, span->thread);

	if (span->state == WAIT_CPU) {
		if (!thread->is_active)
			set_active(lives, thread, true, span->cpu, span->start_ns);
	} else if (span->state != STATE_RUNNING) {
		life_of(lives, thread)->wait = span->state;
	} else {
		thread->cpu_ns +=
			filter_kept_ns(lives->filter, span->start_ns, span->end_ns, span->cpu);
	}
}

static void adopt(struct lives *lives, struct life *child, u32 parent, u64 time_ns)
{
	if (parent >= child - lives->all.items || child->parent != NO_ID || child->exit_ns)
		return;
	child->parent = parent;
	add_reason(lives, &lives->all.items[parent], time_ns);
}

/* A fork without a time describes a task that was already there. */
static void follow_fork(struct lives *lives, const struct task_record *fork, u64 time_ns)
{
	struct tasks *tasks = &lives->activity.session->tasks;
	u32 namesake = fork->pid == fork->tid ? find_life(lives, fork->pid) : NO_ID;

	/* Its exit was lost. */
	if (namesake != NO_ID && time_ns)
		end_life(lives, &lives->all.items[namesake], time_ns);
	if (time_ns && fork->parent_tid > 0)
		meet(lives, tasks_thread(tasks, fork->parent_pid, fork->parent_tid));

	struct thread_life *thread = meet(lives, tasks_thread(tasks, fork->pid, fork->tid));
	struct life *life = life_of(lives, thread);

	thread->changed_ns = time_ns;
	thread->awaits_first_run = time_ns;
	if (fork->pid != fork->tid)
		return;
	life->start_ns = life->dormant_since_ns = time_ns;
	adopt(lives, life, find_life(lives, fork->parent_pid), time_ns);
}

static void end_thread(struct lives *lives, struct thread_life *thread, u64 time_ns)
{
	if (thread->has_exited)
		return;
	set_active(lives, thread, false, NO_CPU, time_ns);
	thread->has_exited = true;
	if (!--life_of(lives, thread)->live_threads)
		end_life(lives, life_of(lives, thread), time_ns);
}

/* For a process that was there before the recording, only its exit may name its parent. */
static void follow_exit(struct lives *lives, const struct task_record *task, u64 time_ns)
{
	struct tasks *tasks = &lives->activity.session->tasks;
	struct thread_life *thread = meet(lives, tasks_thread(tasks, task->pid, task->tid));
	struct life *life = life_of(lives, thread);

	if (!life->start_ns && life->parent == NO_ID && life->live_threads == 1) {
		adopt(lives, life, find_life(lives, task->parent_pid), time_ns);
		if (life->parent != NO_ID)
			lives->all.items[life->parent].childless_from_ns = time_ns;
	}
	end_thread(lives, thread, time_ns);
}

/* When another thread execs, the main thread exits, and the other goes on under its tid. */
static void revive_leader(struct lives *lives, struct thread_life *leader, u64 time_ns)
{
	leader->has_exited = false;
	life_of(lives, leader)->live_threads++;
	for (struct thread_life *other = leader + 1; other <= vec_last(&lives->threads); other++)
		if (other->life_plus_1 == leader->life_plus_1)
			end_thread(lives, other, time_ns);
}

static void follow_exec(struct lives *lives, struct thread_life *thread, u32 identity, u64 time_ns)
{
	const char *old_name =
		lives->activity.session->tasks.identities.items[thread->identity].comm;
	struct life *life = life_of(lives, thread);

	if (thread->has_exited)
		revive_leader(lives, thread, time_ns);
	/* The recorded command, whose life starts with its exec. */
	if (!life->start_ns &&
	    (time_ns == lives->activity.first_ns || !strcmp(old_name, UNSTARTED_NAME)))
		life->start_ns = life->dormant_since_ns = time_ns;
	if (identity != thread->identity && life->start_ns && !life->has_execed)
		life->inherited = thread->identity;
	else if (identity != thread->identity)
		vec_push(&life->earlier, thread->identity);
	life->has_execed = true;
}

static void follow_name(struct lives *lives, const struct record *record, u64 time_ns)
{
	const struct thread *named =
		tasks_thread(&lives->activity.session->tasks, record->comm.pid, record->comm.tid);
	struct thread_life *thread = meet(lives, named);
	bool counted = thread->is_counted;

	if (time_ns && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		follow_exec(lives, thread, named->identity, time_ns);
	if (counted)
		set_counted(lives, thread, false, time_ns);
	thread->identity = named->identity;
	if (counted)
		set_counted(lives, thread, true, time_ns);
}

static void follow_code(struct lives *lives, const struct record *sample)
{
	struct session *session = lives->activity.session;
	struct life *life = life_of(lives, meet(lives, session->thread));

	if (life->has_chosen_code || !filter_keeps_moment(lives->filter, &sample->id))
		return;

	u64 ip = sample->sample.ip;
	const struct map *map = address_space_find(
		tasks_space(&session->tasks, session->thread, record_cpumode(sample)), ip);
	const struct symbol *symbol = map && lives->filter->symbols.count
					      ? object_find_symbol(map->object, ip - map->bias)
					      : NULL;

	life->has_chosen_code =
		filter_keeps_code(lives->filter, map ? map->object : NULL,
				  symbol ? object_symbol_name(map->object, symbol) : NULL);
}

static void follow(struct lives *lives, const struct record *record)
{
	const struct sample_id *id = &record->id;
	struct tasks *tasks = &lives->activity.session->tasks;
	u64 time_ns = (s64)id->time_ns > 0 ? id->time_ns : 0;
	struct span span;

	if (activity_follow(&lives->activity, record, &span))
		follow_span(lives, &span);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if ((lives->filter->dsos.count || lives->filter->symbols.count) && id->tid > 0)
			follow_code(lives, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT && id->tid > 0 && time_ns)
			set_active(lives, meet(lives, tasks_thread(tasks, id->pid, id->tid)),
				   record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, id->cpu,
				   time_ns);
		break;
	case PERF_RECORD_COMM:
		if (record->comm.tid > 0)
			follow_name(lives, record, time_ns);
		break;
	case PERF_RECORD_FORK:
		if (record->task.tid > 0)
			follow_fork(lives, &record->task, time_ns);
		break;
	case PERF_RECORD_EXIT:
		if (record->task.tid > 0 && time_ns)
			follow_exit(lives, &record->task, time_ns);
		break;
	default:
		break;
	}
	if (lives->activity.started)
		follow_start(lives, meet(lives, lives->activity.started), id);
}

static void finish(struct lives *lives)
{
	struct activity *activity = &lives->activity;

	for (struct span span; activity_drain(activity, &span);)
		follow_span(lives, &span);
	vec_for_each(life, &lives->all)
		if (!life->exit_ns && !life->reasons)
			end_dormancy(lives, life, activity->last_ns);
	find_windows(lives);
	serial_finish(&lives->serial, &lives->windows);
}

struct error *lives_read(struct lives *lives, struct session *session, const struct filter *filter)
{
	lives->filter = filter;
	lives->activity.session = session;
	for (;;) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (!record)
			break;
		follow(lives, record);
	}
	finish(lives);
	return NULL;
}

void lives_deinit(struct lives *lives)
{
	vec_for_each(life, &lives->all)
		vec_deinit(&life->earlier);
	activity_deinit(&lives->activity);
	vec_deinit(&lives->windows);
	vec_deinit(&lives->all);
	vec_deinit(&lives->threads);
	vec_deinit(&lives->dormancies);
	serial_deinit(&lives->serial);
	intern_deinit(&lives->pids);
	vec_deinit(&lives->life_of_pid);
}
