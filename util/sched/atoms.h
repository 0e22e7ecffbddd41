/*
 * A work atom is one cycle of a thread: it leaves a CPU, sleeps, is woken, waits, is scheduled in,
 * and runs. A preempted thread skips the sleep. Times that the recording does not show are 0.
 */
#pragma once

#include "util/profile/filter.h"
#include "util/sched/delays.h"

#define COMM_SIZE 16

enum atom_state {
	/* Before the first event about the thread, and after a gap. */
	ATOM_UNKNOWN,
	/* Made by fork, and not yet woken. */
	ATOM_NEW,
	ATOM_SLEEPING,
	ATOM_WAITING,
	ATOM_RUNNING,
	ATOM_DEAD,
};

/* The last wakeup event that a thread has had in this atom. */
enum wakeup_stage {
	WAKEUP_NONE,
	WAKEUP_STARTED,
	WAKEUP_DONE,
};

struct work_atom {
	enum atom_state state;
	u64 sched_out_ns;
	u64 runnable_ns;
	u64 sched_in_ns;
	/* It runs, and the recording shows the whole of its wait. */
	bool has_delay;
	/* Where it waits or runs. */
	u32 cpu;
	/* It waits because it was preempted. If `wakeable`, a wakeup can still reach it. */
	bool preempted;
	bool wakeable;
	/* While it runs or sleeps, this tells of a wakeup that came before it had left its CPU. */
	enum wakeup_stage wakeup;
	/* NULL for an interrupt, or when the recording does not say. */
	struct task_atoms *waker;
	/* How many losses the recording had when the atom last changed state or CPU. */
	u64 losses;
};

/* Over the times and CPUs that the filter keeps. */
struct task_totals {
	/* As the kernel charged it, and as the time between switches. */
	u64 charged_ns;
	u64 on_cpu_ns;
	struct delays delays;
	u64 preempted_count;
	u64 preempted_delay_ns;
};

/* A thread, or one CPU's idle task. A tid that is used again gets a new one. */
struct task_atoms {
	/* Counts from 0. */
	u32 index;
	s32 tid;
	/* -1 until a record has said. */
	s32 pid;
	s32 parent_tid;
	/* Its latest name: safe to print, and interned, so that equal names are one pointer. */
	const char *comm;
	/* Of the name in its last event, or 0 if none has named it. */
	u32 name_hash;
	/* It has sched_stat_runtime samples. Old kernels have none for real-time tasks. */
	bool is_charged;
	/* The atom's state follows from a switch or a fork, and not from a wakeup alone. */
	bool is_tracked;
	struct work_atom atom;
	struct task_totals totals;
};

static inline bool task_is_idle(const struct task_atoms *task)
{
	return !task->tid;
}

static inline s32 task_pid(const struct task_atoms *task)
{
	return task->pid == -1 ? task->tid : task->pid;
}

static inline u64 task_runtime_ns(const struct task_atoms *task)
{
	return task->is_charged ? task->totals.charged_ns : task->totals.on_cpu_ns;
}

static inline bool task_is_wanted(const struct task_atoms *task, const struct filter *filter)
{
	return filter_keeps_task(
		filter,
		&(struct identity){ .pid = task_pid(task), .tid = task->tid, .comm = task->comm });
}

/* How long a running or finished atom waited for its CPU, or 0 if that is not known. */
static inline u64 atom_delay_ns(const struct work_atom *atom)
{
	return atom->has_delay ? atom->sched_in_ns - atom->runnable_ns : 0;
}
