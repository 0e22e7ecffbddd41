#include "util/task/tasks.h"

#include <stdio.h>

#include "util/base/output.h"
#include "util/task/data_names.h"

static const char *intern_comm(struct tasks *tasks, const char *name)
{
	CLEANUP(output_deinit) struct output escaped = output_for_memory();

	output_text(&escaped, name);
	return strings_text(&tasks->comms, strings_intern(&tasks->comms, output_string(&escaped)));
}

static const char *copy_comm(struct tasks *tasks, const char *comm)
{
	return strings_text(&tasks->comms, strings_intern(&tasks->comms, comm));
}

static void add_identity(struct tasks *tasks, struct thread *thread, const char *comm)
{
	thread->identity = (u32)tasks->identities.count;
	vec_push(&tasks->identities,
		 { .pid = thread->pid, .tid = thread->tid, .comm = comm, .thread = thread->index });
}

static struct identity *identity_now(const struct tasks *tasks, const struct thread *thread)
{
	return &tasks->identities.items[thread->identity];
}

/* A thread's first name also holds for the samples before it. The idle task keeps its one name. */
static void name_thread(struct tasks *tasks, struct thread *thread, const char *comm,
			const char *cmdline)
{
	struct identity *identity = identity_now(tasks, thread);

	if (!thread->named)
		identity->comm = comm;
	else if (thread->tid && (comm != identity->comm || cmdline != identity->cmdline))
		add_identity(tasks, thread, comm);
	identity_now(tasks, thread)->cmdline = cmdline;
	thread->named = true;
}

static struct thread *find_thread(const struct tasks *tasks, s32 tid)
{
	u32 index = intern_find(&tasks->tids, tid);

	return index == NO_ID ? NULL : tasks->thread_of_tid.items[index];
}

static void join_process(struct tasks *tasks, struct thread *thread, s32 pid)
{
	thread->pid = pid;
	tasks->identities.items[thread->identity].pid = pid;
	if (pid != -1 && pid != thread->tid) {
		thread->leader = tasks_thread(tasks, pid, pid);
		thread->leader->live_others++;
	}
	identity_now(tasks, thread)->cmdline = identity_now(tasks, thread->leader)->cmdline;
}

/* No tid leads to it, and it has no identity yet. */
static struct thread *add_thread(struct tasks *tasks, s32 tid)
{
	struct thread *thread = arena_alloc(&tasks->arena, sizeof(*thread));

	*thread = (struct thread){
		.index = (u32)tasks->threads.count, .tid = tid, .parent_tid = -1, .leader = thread
	};
	vec_push(&tasks->threads, thread);
	return thread;
}

static struct thread *new_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = add_thread(tasks, tid);
	char name[sizeof(":-2147483648")];

	*vec_at_grown(&tasks->thread_of_tid, intern(&tasks->tids, tid)) = thread;
	snprintf(name, sizeof(name), ":%d", tid);
	add_identity(tasks, thread, intern_comm(tasks, tid ? name : IDLE_NAME));
	thread->named = !tid;
	join_process(tasks, thread, pid);
	tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)] = thread;
	return thread;
}

struct thread *tasks_thread_slow(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = find_thread(tasks, tid);

	/* A tid that turns up in another process has been used again, and its FORK was not seen. */
	if (!thread || (pid > 0 && thread->pid > 0 && pid != thread->pid && tid > 0))
		return new_thread(tasks, pid, tid);
	if (thread->pid == -1)
		join_process(tasks, thread, pid);
	tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)] = thread;
	return thread;
}

void tasks_init(struct tasks *tasks, const struct recording *recording, struct objects *objects)
{
	*tasks = (struct tasks){ .mappings = { .recording = recording, .objects = objects } };
	cmdlines_read(&tasks->cmdlines, recording->features[FEATURE_ARGUMENTS]);
}

void tasks_absorb(struct tasks *tasks, const struct tasks *other, u32 recording)
{
	u32 first_thread = (u32)tasks->threads.count;
	struct thread *copies = arena_alloc(&tasks->arena, other->threads.count * sizeof(*copies));

	vec_for_each(each, &other->threads) {
		const struct thread *thread = *each;

		copies[thread->index] = (struct thread){
			.index = first_thread + thread->index,
			.pid = thread->pid,
			.tid = thread->tid,
			.identity = (u32)tasks->identities.count + thread->identity,
			.parent_tid = thread->parent_tid,
			.named = thread->named,
			.leader = &copies[thread->leader->index],
		};
		vec_push(&tasks->threads, &copies[thread->index]);
	}
	vec_for_each(identity, &other->identities) {
		struct identity *copy = vec_push(&tasks->identities, *identity);

		copy->comm = copy_comm(tasks, copy->comm);
		copy->cmdline = copy->cmdline ? copy_comm(tasks, copy->cmdline) : NULL;
		copy->thread += first_thread;
		copy->recording = recording;
	}
}

void tasks_deinit(struct tasks *tasks)
{
	vec_for_each(thread, &tasks->threads) {
		address_space_deinit(&(*thread)->space);
		address_space_deinit(&(*thread)->before_exec);
	}
	vec_deinit(&tasks->threads);
	vec_deinit(&tasks->identities);
	address_space_deinit(&tasks->kernel);
	intern_deinit(&tasks->tids);
	vec_deinit(&tasks->thread_of_tid);
	strings_deinit(&tasks->comms);
	cmdlines_deinit(&tasks->cmdlines);
	data_names_destroy(tasks->data_names);
	mappings_deinit(&tasks->mappings);
	arena_deinit(&tasks->arena);
}

static void move_space(struct address_space *to, struct address_space *from)
{
	*to = *from;
	*from = (struct address_space){};
}

void tasks_move_kernel(struct tasks *to, struct tasks *from)
{
	move_space(&to->kernel, &from->kernel);
	to->kernel_object = from->kernel_object;
	to->stamp = from->stamp;
}

struct thread *tasks_move_thread(struct tasks *to, const struct tasks *from, struct thread *thread)
{
	if (find_thread(from, thread->tid) != thread)
		return NULL;

	struct thread *moved = tasks_thread(to, thread->pid, thread->tid);

	if (thread->named)
		name_thread(to, moved, copy_comm(to, thread_comm(from, thread)), NULL);
	move_space(&moved->space, &thread->space);
	move_space(&moved->before_exec, &thread->before_exec);
	moved->parent_tid = thread->parent_tid;
	moved->jit = thread->jit;
	return moved;
}

u32 tasks_recall(struct tasks *tasks, const struct identity *identity)
{
	struct thread *thread = find_thread(tasks, identity->tid);
	const char *comm = copy_comm(tasks, identity->comm);

	if (thread && thread->pid == identity->pid && thread_comm(tasks, thread) == comm)
		return thread->identity;
	thread = add_thread(tasks, identity->tid);
	thread->pid = identity->pid;
	thread->named = true;
	add_identity(tasks, thread, comm);
	return thread->identity;
}

/* Records at time 0 are for what was already running. Any other but an exec's is only a rename. */
static const char *cmdline_after(struct tasks *tasks, const struct thread *thread,
				 const struct record *comm)
{
	CLEANUP(output_deinit) struct output line = output_for_memory();
	struct exec_key key = { (u32)comm->comm.pid, comm->id.time_ns };

	if (key.time_ns && !(comm->misc & PERF_RECORD_MISC_COMM_EXEC))
		return identity_now(tasks, thread)->cmdline;
	return cmdlines_format(&line, &tasks->cmdlines, key)
		       ? copy_comm(tasks, output_string(&line))
		       : NULL;
}

static void apply_comm(struct tasks *tasks, const struct record *record)
{
	struct thread *thread = tasks_thread(tasks, record->comm.pid, record->comm.tid);
	struct thread *leader = thread->leader;
	u32 identity = thread->identity;

	name_thread(tasks, thread, intern_comm(tasks, record->comm.name),
		    cmdline_after(tasks, thread, record));
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		tasks->identities.items[identity].ended_by_exec = identity != thread->identity;
		address_space_deinit(&leader->before_exec);
		leader->before_exec = leader->space;
		leader->space = (struct address_space){};
		leader->jit = (struct jit_code){};
		/* Another thread that execs first ends the main one, and then takes its place. */
		leader->has_exited = false;
	}
}

/* Where a sample's stack leaves user code, or 0. */
static u64 first_user_frame(struct chain chain)
{
	for (size_t i = 1; i < chain.count; i++)
		if (chain.ips[i - 1] == (u64)PERF_CONTEXT_USER)
			return chain.ips[i];
	return 0;
}

bool thread_follow_user_ip(struct thread *leader, u64 ip)
{
	if (!address_space_find(&leader->space, ip))
		return false;
	if (leader->before_exec.maps.count)
		address_space_deinit(&leader->before_exec);
	return true;
}

/* Some events, tracepoints among them, only ever take samples in the kernel. */
void thread_follow_exec(struct thread *leader, const struct record *sample)
{
	if (record_cpumode(sample) == PERF_RECORD_MISC_USER)
		address_space_deinit(&leader->before_exec);
	else
		thread_follow_user_ip(leader, first_user_frame(sample->sample.chain));
}

static void apply_fork(struct tasks *tasks, const struct record *record)
{
	const struct task_record *fork = &record->task;
	struct thread *parent = tasks_thread(tasks, fork->parent_pid, fork->parent_tid);

	if (!fork->tid)
		return;

	/* A recorder that was still listing threads may have found the child and not its parent. */
	struct thread *listed = parent->named ? NULL : find_thread(tasks, fork->tid);
	struct thread *namesake = listed && listed->pid == fork->pid ? listed : parent;
	struct thread *child = new_thread(tasks, fork->pid, fork->tid);

	child->parent_tid = fork->parent_tid;
	if (namesake->named)
		name_thread(tasks, child, thread_comm(tasks, namesake),
			    identity_now(tasks, namesake)->cmdline);
	/* The flag marks a task that was already running, whose own maps follow. */
	if (child->leader == child && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		address_space_copy(&child->space, &parent->leader->space);
}

static bool has_ended(const struct thread *leader)
{
	return leader && leader->has_exited && !leader->live_others;
}

/* A forking server would otherwise leave a copy of its maps for each child that it ever had. */
static void apply_exit(struct tasks *tasks, const struct task_record *record)
{
	struct thread *thread = find_thread(tasks, record->tid);

	if (!thread || thread->has_exited || thread->pid != record->pid)
		return;
	thread->has_exited = true;
	thread->leader->live_others -= thread->leader != thread;
	if (!has_ended(thread->leader))
		return;

	struct thread **oldest = &tasks->ended[tasks->ended_count++ % ARRAY_SIZE(tasks->ended)];

	if (has_ended(*oldest)) {
		address_space_deinit(&(*oldest)->space);
		address_space_deinit(&(*oldest)->before_exec);
	}
	*oldest = thread->leader;
}

static void add_map(struct tasks *tasks, struct address_space *space, struct map map)
{
	if (map.object && address_space_insert(space, map))
		space->stamp = ++tasks->stamp;
}

void tasks_follow_jit(struct tasks *tasks, struct thread *leader, const struct record *sample)
{
	if (jit_code_advance(&leader->jit, &leader->space, &tasks->mappings.recording->cycles,
			     sample))
		leader->space.stamp = ++tasks->stamp;
}

static void add_user_map(struct tasks *tasks, struct thread *leader, const struct record *record)
{
	struct map map = mappings_user(&tasks->mappings, &record->mmap);
	const struct object_spec *spec = &map.object->spec;

	if (spec->is_jitdump && leader->jit.dump != map.object)
		leader->jit =
			(struct jit_code){ .dump = map.object, .mapped_ns = record->id.time_ns };
	if (!leader->jit.dump || (spec->kind != OBJECT_JIT && spec->kind != OBJECT_DATA))
		add_map(tasks, &leader->space, map);
	else if (jit_code_insert_memory(&leader->space, map))
		leader->space.stamp = ++tasks->stamp;
}

static void apply_mmap(struct tasks *tasks, const struct record *record)
{
	u32 cpumode = record_cpumode(record);

	if (cpumode == PERF_RECORD_MISC_KERNEL) {
		struct map map =
			mappings_kernel(&tasks->mappings, &record->mmap, tasks->kernel_object);

		if (map.object && map.object->spec.kind == OBJECT_KERNEL)
			tasks->kernel_object = map.object;
		add_map(tasks, &tasks->kernel, map);
	} else if (cpumode != PERF_RECORD_MISC_GUEST_KERNEL) {
		struct thread *thread = tasks_thread(tasks, record->mmap.pid, record->mmap.tid);

		add_user_map(tasks, thread->leader, record);
	}
}

static void apply_ksymbol(struct tasks *tasks, const struct ksymbol_record *ksymbol)
{
	if (ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) {
		address_space_remove(&tasks->kernel, ksymbol->start,
				     ksymbol->start + ksymbol->size);
		tasks->kernel.stamp = ++tasks->stamp;
	} else {
		add_map(tasks, &tasks->kernel, mappings_ksymbol(&tasks->mappings, ksymbol));
	}
}

void tasks_apply(struct tasks *tasks, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_COMM:
		apply_comm(tasks, record);
		break;
	case PERF_RECORD_FORK:
		apply_fork(tasks, record);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(tasks, &record->task);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(tasks, record);
		break;
	case PERF_RECORD_KSYMBOL:
		apply_ksymbol(tasks, &record->ksymbol);
		break;
	default:
		break;
	}
}
