#include "util/view/sched/summary.h"

#include <inttypes.h>
#include <math.h>

#include "util/view/sched/text.h"

#define TASK_WIDTH 30
#define RULE_WIDTH 117

struct summary_totals {
	u64 tasks;
	u64 switches;
	u64 run_ns;
};

void output_task_in_process(struct output *out, const struct task_atoms *task)
{
	if (task_is_idle(task)) {
		output_str(out, "<idle>");
		return;
	}
	output_str(out, task->comm);
	output_char(out, '[');
	output_s64(out, task->tid, 0);
	if (task_pid(task) != task->tid) {
		output_char(out, '/');
		output_s64(out, task->pid, 0);
	}
	output_char(out, ']');
}

static ALWAYS_INLINE void add_run(struct sched_summary *summary, const struct task_atoms *task,
				  u32 cpu, u64 run_ns)
{
	struct runs *runs = vec_at_grown(&summary->runs, task->index);

	runs->min_ns = runs->count ? MIN(runs->min_ns, run_ns) : run_ns;
	runs->max_ns = MAX(runs->max_ns, run_ns);
	runs->migrations += runs->count && runs->last_cpu != cpu;
	runs->last_cpu = cpu;
	runs->count++;
	runs->total_ns += run_ns;
	runs->sum_of_squares += (double)run_ns * (double)run_ns;
}

void sched_summary_add(struct sched_summary *summary, const struct sched_step *step)
{
	const struct task_atoms *before = NULL;

	if (summary->of_idle) {
		before = *vec_at_grown(&summary->last_out, step->cpu);
		summary->last_out.items[step->cpu] = step->current;
	}
	if (step->selected) {
		summary->first_ns = summary->first_ns ?: step->time_ns;
		summary->last_ns = step->time_ns;
	}
	/* A stretch that outlasts the chosen times counts up to their last switch. */
	if (step->finished.state != ATOM_RUNNING ||
	    (!step->selected && step->finished.sched_in_ns >= summary->last_ns))
		return;

	u64 run_ns = summary->last_ns - MAX(step->finished.sched_in_ns, summary->first_ns);

	if (!summary->of_idle || task_is_idle(step->current))
		add_run(summary, step->current, step->cpu, run_ns);
	if (before && task_is_idle(step->current) && !task_is_idle(before))
		add_run(summary, before, step->cpu, run_ns);
}

void sched_summary_deinit(struct sched_summary *summary)
{
	vec_deinit(&summary->runs);
	vec_deinit(&summary->last_out);
}

/* The standard error of the mean, as a percentage of the mean. */
static double relative_error(const struct runs *runs)
{
	double count = (double)runs->count;
	double mean = (double)runs->total_ns / count;
	double variance =
		runs->count > 1 ? (runs->sum_of_squares - count * mean * mean) / (count - 1) : 0;

	return variance > 0 ? 100 * sqrt(variance / count) / mean : 0;
}

static void print_runs(struct output *out, const struct task_atoms *task, const struct runs *runs)
{
	CLEANUP(output_deinit) struct output name = output_for_memory();

	output_task_in_process(&name, task);
	output_padded(out, output_string(&name), TASK_WIDTH);
	output_s64(out, task->parent_tid, 8);
	output_u64(out, runs->count, 11);
	output_ms(out, runs->total_ns, 13);
	output_ms(out, runs->min_ns, 11);
	output_ms(out, runs->total_ns / runs->count, 12);
	output_ms(out, runs->max_ns, 12);
	output_printf(out, "%8.2f%8" PRIu64 "\n", relative_error(runs), runs->migrations);
}

static void print_tasks(struct output *out, const struct sched_summary *summary,
			const struct sched *sched, bool ended, struct summary_totals *totals)
{
	for (size_t i = 0; i < summary->runs.count; i++) {
		const struct task_atoms *task = sched->tasks.all.items[i];
		const struct runs *runs = &summary->runs.items[i];

		if (!runs->count || task_is_idle(task) ||
		    (task->atom.state == ATOM_DEAD) != ended ||
		    !task_is_wanted(task, sched->filter))
			continue;
		print_runs(out, task, runs);
		totals->tasks++;
		totals->switches += runs->count;
		totals->run_ns += runs->total_ns;
	}
}

/* Idle time between switches, and before the first and after the last if the CPU was idle then. */
static u64 idle_time_ns(struct sched_summary *summary, const struct sched_cpu *cpu)
{
	if (!cpu->idle)
		return 0;

	u64 idle_ns = vec_at_grown(&summary->runs, cpu->idle->index)->total_ns;

	if (cpu->first == cpu->idle && cpu->first_switch_ns > summary->first_ns)
		idle_ns += MIN(cpu->first_switch_ns, summary->last_ns) - summary->first_ns;
	if (cpu->current == cpu->idle && cpu->idle->atom.sched_in_ns < summary->last_ns)
		idle_ns += summary->last_ns - MAX(cpu->idle->atom.sched_in_ns, summary->first_ns);
	return idle_ns;
}

/* Returns how many CPUs it listed. */
static size_t print_idle_times(struct output *out, struct sched_summary *summary,
			       const struct sched *sched)
{
	u64 span_ns = summary->last_ns - summary->first_ns;
	size_t count = 0;

	output_str(out, "\nIdle stats:\n");
	for (u32 index = 0; index < sched->tasks.cpus.count; index++) {
		const struct sched_cpu *cpu = &sched->tasks.cpus.items[index];

		if (!cpu->first || !filter_keeps_cpu(sched->filter, index))
			continue;

		u64 idle_ns = idle_time_ns(summary, cpu);

		output_printf(out, "    CPU %2u idle for ", index);
		output_ms(out, idle_ns, 10);
		output_printf(out, "  msec  (%6.2f%%)\n",
			      span_ns ? 100.0 * (double)idle_ns / (double)span_ns : 0);
		count++;
	}
	return count;
}

void sched_summary_print(struct output *out, struct sched_summary *summary,
			 const struct sched *sched)
{
	struct summary_totals totals = {};

	output_printf(out, "\n%s summary\n%30s  parent  %s  stddev  migrations\n",
		      summary->of_idle ? "Idle-time" : "Runtime", "comm",
		      summary->of_idle
			      ? "sched-out    idle-time   min-idle    avg-idle    max-idle"
			      : " sched-in     run-time    min-run     avg-run     max-run");
	output_printf(out, "%49s       (msec)     (msec)      (msec)      (msec)       %%\n",
		      "(count)");
	output_repeat(out, '-', RULE_WIDTH);
	output_char(out, '\n');
	print_tasks(out, summary, sched, false, &totals);
	output_str(out, "\nTerminated tasks:\n");
	print_tasks(out, summary, sched, true, &totals);

	size_t cpu_count = print_idle_times(out, summary, sched);

	output_printf(out,
		      "\n    Total number of unique tasks: %" PRIu64
		      "\nTotal number of context switches: %" PRIu64
		      "\n           Total run time (msec): ",
		      totals.tasks, totals.switches);
	output_ms(out, totals.run_ns, 0);
	output_str(out, "\n    Total scheduling time (msec): ");
	output_ms(out, summary->last_ns - summary->first_ns, 0);
	output_printf(out, "  (x %zu)\n", cpu_count);
}
