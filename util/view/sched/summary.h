/* The summary of `perf sched timehist`: how each task ran, and how long each CPU was idle. */
#pragma once

#include "util/sched/sched.h"

/* The stretches for which one task, or one CPU's idle task, held a CPU. */
struct runs {
	u64 count;
	u64 total_ns;
	u64 min_ns;
	u64 max_ns;
	double sum_of_squares;
	u64 migrations;
	u32 last_cpu;
};

/* A zeroed one is empty. */
struct sched_summary {
	/* By task. */
	VEC(struct runs) runs;
	/* Each task is listed with the idle stretches that followed it, in place of its runs. */
	bool of_idle;
	/* By CPU: the task that left it last, or NULL. */
	VEC(const struct task_atoms *) last_out;
	u64 first_ns;
	u64 last_ns;
};

/* For each switch on a CPU that the filter keeps, whatever its time. */
void sched_summary_add(struct sched_summary *summary, const struct sched_step *step);
void sched_summary_print(struct output *out, struct sched_summary *summary,
			 const struct sched *sched);
void sched_summary_deinit(struct sched_summary *summary);

/* "name[tid]", "name[tid/pid]" for a thread that is not its process's first, or "<idle>". */
void output_task_in_process(struct output *out, const struct task_atoms *task);
