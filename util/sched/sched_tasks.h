/* The threads and CPUs that scheduler events name. Threads never move and outlive their exit. */
#pragma once

#include "util/sched/atoms.h"

struct sched_cpu {
	/* NULL before its first switch. */
	struct task_atoms *current;
	/* The task that its first switch took off it. */
	struct task_atoms *first;
	u64 first_switch_ns;
	struct task_atoms *idle;
	/* The number of the last loss on it. */
	u64 last_loss;
};

/* A zeroed one is empty. */
struct sched_tasks {
	VEC(struct task_atoms *) all;
	VEC(struct sched_cpu) cpus;
	INTERN(s32) tids;
	VEC(struct task_atoms *) task_of_tid;
	struct task_atoms *recent[4096];
	struct strings comms;
	struct arena arena;
};

void sched_tasks_deinit(struct sched_tasks *tasks);

/* A new thread, in place of any that had the tid. */
struct task_atoms *sched_tasks_add(struct sched_tasks *tasks, s32 tid);

void sched_tasks_rename(struct sched_tasks *tasks, struct task_atoms *task, struct string comm);

struct task_atoms *sched_tasks_find_slow(struct sched_tasks *tasks, s32 tid, u32 cpu);

/* The live thread with a tid, made if there is none. Tid 0 is the idle task of `cpu`. */
static ALWAYS_INLINE struct task_atoms *sched_tasks_find(struct sched_tasks *tasks, s32 tid,
							 u32 cpu)
{
	struct task_atoms *task = tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)];

	if (LIKELY(task && task->tid == tid && task->atom.state != ATOM_DEAD))
		return task;
	if (!tid && cpu < tasks->cpus.count && tasks->cpus.items[cpu].idle)
		return tasks->cpus.items[cpu].idle;
	return sched_tasks_find_slow(tasks, tid, cpu);
}

static ALWAYS_INLINE void sched_tasks_prefetch(const struct sched_tasks *tasks, s32 tid)
{
	const char *task = (const char *)tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)];

	for (size_t at = 0; task && at < sizeof(struct task_atoms); at += 64)
		__builtin_prefetch(task + at, 1);
}

/* `cpu` must be below MAX_CPUS. The pointer lasts until the next call. */
static ALWAYS_INLINE struct sched_cpu *sched_tasks_cpu(struct sched_tasks *tasks, u32 cpu)
{
	return vec_at_grown(&tasks->cpus, cpu);
}
