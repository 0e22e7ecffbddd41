#include "util/sched/sched_tasks.h"

static struct task_atoms *new_task(struct sched_tasks *tasks, s32 tid, const char *comm)
{
	struct task_atoms *task = arena_alloc(&tasks->arena, sizeof(*task));

	task->index = (u32)tasks->all.count;
	task->tid = tid;
	task->pid = tid ? -1 : 0;
	task->parent_tid = -1;
	task->comm = strings_text(&tasks->comms, strings_intern(&tasks->comms, comm));
	vec_push(&tasks->all, task);
	return task;
}

struct task_atoms *sched_tasks_add(struct sched_tasks *tasks, s32 tid)
{
	AUTO_FREE char *comm = xasprintf(":%d", tid);
	struct task_atoms *task = new_task(tasks, tid, comm);

	*vec_at_grown(&tasks->task_of_tid, intern(&tasks->tids, tid)) = task;
	return tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)] = task;
}

struct task_atoms *sched_tasks_find_slow(struct sched_tasks *tasks, s32 tid, u32 cpu)
{
	if (!tid)
		return sched_tasks_cpu(tasks, cpu)->idle = new_task(tasks, 0, IDLE_NAME);

	u32 index = intern_find(&tasks->tids, tid);

	if (index == NO_ID || tasks->task_of_tid.items[index]->atom.state == ATOM_DEAD)
		return sched_tasks_add(tasks, tid);
	return tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)] =
		       tasks->task_of_tid.items[index];
}

void sched_tasks_rename(struct sched_tasks *tasks, struct task_atoms *task, struct string comm)
{
	CLEANUP(output_deinit) struct output escaped = output_for_memory();

	if (task_is_idle(task) || !comm.length)
		return;
	output_text_bytes(&escaped, comm.text, comm.length);
	task->comm =
		strings_text(&tasks->comms, strings_intern(&tasks->comms, output_string(&escaped)));
}

void sched_tasks_deinit(struct sched_tasks *tasks)
{
	vec_for_each(task, &tasks->all)
		delays_deinit(&(*task)->totals.delays);
	vec_deinit(&tasks->all);
	vec_deinit(&tasks->cpus);
	intern_deinit(&tasks->tids);
	vec_deinit(&tasks->task_of_tid);
	strings_deinit(&tasks->comms);
	arena_deinit(&tasks->arena);
}
