/*
 * The threads of a recording, with their names and address spaces, as of the last record applied.
 * Records must be applied in time order. Threads never move and outlive their exit.
 */
#pragma once

#include "util/task/cmdlines.h"
#include "util/task/jit_code.h"
#include "util/task/mappings.h"

#define IDLE_NAME "swapper"
/* The name of a recorded command until its exec. */
#define UNSTARTED_NAME "perf-exec"

/* A thread under one of its names. A rename or an exec gives the thread a new identity. */
struct identity {
	s32 pid;
	s32 tid;
	/* Safe to print, and interned: equal names are one pointer. ":TID" until it has one. */
	const char *comm;
	/* The index of the thread. */
	u32 thread;
	bool ended_by_exec;
	/* Among merged recordings, the one whose pid and tid these are. Counts from 0. */
	u32 recording;
	/*
	 * Its process's arguments, interned and safe to print, or NULL if they were not recorded. A
	 * child has its parent's until it execs.
	 */
	const char *cmdline;
};

struct thread {
	/* Counts from 0. A tid that is used again gets a new thread. */
	u32 index;
	s32 pid;
	s32 tid;
	/* An index into tasks->identities. */
	u32 identity;
	/* -1 if no record has said. */
	s32 parent_tid;
	bool named;
	bool has_exited;
	/* For a main thread: the other threads of its process that have not exited. */
	u32 live_others;
	/* The main thread, which owns the address space. Itself for a main thread. */
	struct thread *leader;
	struct address_space space;
	/* Until a process first returns from exec, its user frames are in the old program. */
	struct address_space before_exec;
	struct jit_code jit;
};

struct tasks {
	VEC(struct thread *) threads;
	VEC(struct identity) identities;
	struct address_space kernel;
	/* The last stamp given to an address space. */
	u32 stamp;

	INTERN(s32) tids;
	VEC(struct thread *) thread_of_tid;
	struct thread *recent[256];
	/* The processes that ended last. Samples still follow an exit, so these keep their maps. */
	struct thread *ended[256];
	size_t ended_count;
	struct strings comms;
	struct cmdlines cmdlines;
	/* NULL until a variable is asked for. */
	struct data_names *data_names;
	struct mappings mappings;
	struct object *kernel_object;
	struct arena arena;
};

void tasks_init(struct tasks *tasks, const struct recording *recording, struct objects *objects);
void tasks_deinit(struct tasks *tasks);

/* Follows a COMM, FORK, EXIT, MMAP, MMAP2 or KSYMBOL record, and ignores the other types. */
void tasks_apply(struct tasks *tasks, const struct record *record);

/* Appends the threads and identities of another recording, which no id here will ever find. */
void tasks_absorb(struct tasks *tasks, const struct tasks *other, u32 recording);

/* For new tasks that go on from others, which keep only their names. The kernel comes first. */
void tasks_move_kernel(struct tasks *to, struct tasks *from);
/* Returns the new thread, or NULL if another has taken over the tid. */
struct thread *tasks_move_thread(struct tasks *to, const struct tasks *from, struct thread *thread);
/* The identity that stands for one of other tasks. Its thread may have gone. */
u32 tasks_recall(struct tasks *tasks, const struct identity *identity);

struct thread *tasks_thread_slow(struct tasks *tasks, s32 pid, s32 tid);

/* The thread that now has this tid, made if it is new. Pass -1 for a pid that is not known. */
static inline struct thread *tasks_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = tasks->recent[(u32)tid % ARRAY_SIZE(tasks->recent)];

	if (LIKELY(thread && thread->tid == tid && (thread->pid == pid || pid == -1)))
		return thread;
	return tasks_thread_slow(tasks, pid, tid);
}

static inline const char *thread_comm(const struct tasks *tasks, const struct thread *thread)
{
	return tasks->identities.items[thread->identity].comm;
}

/* Forgets a process's old program if the sample shows that the new one has started to run. */
void thread_follow_exec(struct thread *leader, const struct record *sample);
/* The same for an address that it was running at. Returns whether the new program maps that. */
bool thread_follow_user_ip(struct thread *leader, u64 ip);

/* Maps the JIT code that a process had loaded by the time of a sample. */
void tasks_follow_jit(struct tasks *tasks, struct thread *leader, const struct record *sample);

/* The thread of a sample. */
static inline struct thread *tasks_sampled_thread(struct tasks *tasks, const struct record *sample)
{
	struct thread *thread = tasks_thread(tasks, sample->id.pid, sample->id.tid);

	if (UNLIKELY(thread->leader->before_exec.maps.count))
		thread_follow_exec(thread->leader, sample);
	if (UNLIKELY(thread->leader->jit.dump) && sample->id.time_ns >= thread->leader->jit.due_ns)
		tasks_follow_jit(tasks, thread->leader, sample);
	return thread;
}

/* The address space that a thread's addresses of this cpumode lie in. NULL for guests. */
static inline struct address_space *tasks_space(struct tasks *tasks, struct thread *thread,
						u32 cpumode)
{
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		return &tasks->kernel;
	if (cpumode != PERF_RECORD_MISC_USER)
		return NULL;
	thread = thread->leader;
	return UNLIKELY(thread->before_exec.maps.count) ? &thread->before_exec : &thread->space;
}
