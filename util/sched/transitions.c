#include "util/sched/transitions.h"

#include <inttypes.h>

#include "util/base/log.h"

/* Nothing is known about a task after a gap. One that was never followed has no atom to lose. */
static NOINLINE void end_as_gap(struct sched *sched, struct task_atoms *task)
{
	if (task->is_tracked && sched->step.selected && !task_is_idle(task)) {
		sched->gaps++;
		log_debug("gap: events of %s:%d are missing before %" PRIu64 ".%09" PRIu64,
			  task->comm, task->tid, sched->step.time_ns / NSEC_PER_SEC,
			  sched->step.time_ns % NSEC_PER_SEC);
	}
	task->is_tracked = false;
	task->atom = (struct work_atom){};
}

/* Whether events were lost on a CPU since the atom last changed. */
static ALWAYS_INLINE bool spans_loss(struct sched *sched, const struct work_atom *atom, u32 cpu)
{
	return UNLIKELY(atom->losses != sched->losses) &&
	       (sched->last_loss_anywhere > atom->losses ||
		sched_tasks_cpu(&sched->tasks, cpu)->last_loss > atom->losses);
}

static ALWAYS_INLINE u64 selected_length(const struct filter *filter, u32 cpu, u64 start_ns,
					 u64 end_ns)
{
	return UNLIKELY(filter->cpus.count | filter->ranges.count)
		       ? filter_kept_ns(filter, start_ns, end_ns, cpu)
		       : end_ns - start_ns;
}

/* Makes the CPU's last task agree with the one that the switch says is leaving. */
__attribute__((nonnull)) static void check_leaving(struct sched *sched, struct sched_cpu *cpu,
						   struct task_atoms *leaving)
{
	const struct work_atom *atom = &leaving->atom;
	struct task_atoms *expected = cpu->current;
	u32 index = sched->step.cpu;

	if (UNLIKELY(!cpu->first)) {
		cpu->first = leaving;
		cpu->first_switch_ns = sched->step.time_ns;
	}
	if (UNLIKELY(expected && expected != leaving)) {
		sched->broken_switches++;
		if (expected->atom.state == ATOM_RUNNING && expected->atom.cpu == index)
			end_as_gap(sched, expected);
	}
	if (LIKELY(expected == leaving && atom->state == ATOM_RUNNING && atom->cpu == index &&
		   !spans_loss(sched, atom, index)))
		return;

	/*
	 * A task that ran when recording began may have seemed to wait, for a wakeup that came
	 * early.
	 */
	struct work_atom early = { .wakeup = atom->wakeup, .waker = atom->waker };
	bool was_tracked = leaving->is_tracked;

	end_as_gap(sched, leaving);
	if (!was_tracked)
		leaving->atom = early;
}

static void switch_out(struct sched *sched, struct task_atoms *task, const struct task_state *state)
{
	struct sched_step *step = &sched->step;
	const struct work_atom *old = &step->finished;
	bool runnable = state->reason == LEAVE_RUNNABLE || state->reason == LEAVE_INTERRUPTED;

	step->finished = task->atom;
	step->state = state->text;
	if (old->state == ATOM_RUNNING)
		task->totals.on_cpu_ns +=
			selected_length(sched->filter, step->cpu, old->sched_in_ns, step->time_ns);
	task->is_tracked = true;
	task->atom = (struct work_atom){ .sched_out_ns = step->time_ns,
					 .cpu = step->cpu,
					 .losses = sched->losses };
	if (task_is_idle(task)) {
		sched->idle_ever_left = true;
		return;
	}
	task->atom.state = runnable			 ? ATOM_WAITING
			   : state->reason == LEAVE_DEAD ? ATOM_DEAD
							 : ATOM_SLEEPING;
	task->atom.runnable_ns = runnable ? step->time_ns : 0;
	task->atom.preempted = runnable;
	task->atom.wakeable = state->reason == LEAVE_INTERRUPTED;
	task->atom.wakeup = old->wakeup;
	task->atom.waker = old->wakeup ? old->waker : NULL;
}

static void count_delay(struct task_atoms *task)
{
	const struct work_atom *atom = &task->atom;
	struct task_totals *totals = &task->totals;
	u64 delay_ns = atom_delay_ns(atom);

	delays_add(&totals->delays, delay_ns, atom->sched_in_ns);
	totals->preempted_count += atom->preempted;
	totals->preempted_delay_ns += atom->preempted ? delay_ns : 0;
}

/* The kernel traces nothing while it wakes the reader of a ring, lest the trace feed itself. */
static NOINLINE bool is_woken_by_ring(const struct sched *sched, const struct task_atoms *task)
{
	return task->atom.state == ATOM_SLEEPING && task->atom.losses == sched->losses &&
	       !strncmp(task->comm, sched->recorder, COMM_SIZE - 1);
}

static void switch_in(struct sched *sched, struct task_atoms *task)
{
	const struct sched_step *step = &sched->step;
	struct work_atom *atom = &task->atom;

	/* Its wakeup came while it was still leaving, and it has been runnable ever since. */
	if (atom->state == ATOM_SLEEPING && atom->wakeup) {
		atom->state = ATOM_WAITING;
		atom->runnable_ns = atom->sched_out_ns;
	}
	if (LIKELY(atom->state == ATOM_WAITING)) {
		if (spans_loss(sched, atom, atom->cpu) || spans_loss(sched, atom, step->cpu)) {
			task->is_tracked = true;
			end_as_gap(sched, task);
		}
	} else if (atom->state != ATOM_UNKNOWN && !is_woken_by_ring(sched, task)) {
		end_as_gap(sched, task);
	}

	bool waited = atom->state == ATOM_WAITING;

	task->is_tracked = true;
	atom->state = ATOM_RUNNING;
	atom->has_delay = waited;
	atom->sched_in_ns = step->time_ns;
	atom->cpu = step->cpu;
	atom->wakeup = WAKEUP_NONE;
	atom->losses = sched->losses;
	if (waited && step->selected)
		count_delay(task);
}

void atoms_switch(struct sched *sched, const struct task_state *state)
{
	struct sched_step *step = &sched->step;
	struct sched_cpu *cpu = sched_tasks_cpu(&sched->tasks, step->cpu);

	step->kind = STEP_SWITCH;
	sched->switches++;
	check_leaving(sched, cpu, step->current);
	cpu->current = step->task;
	switch_out(sched, step->current, state);
	switch_in(sched, step->task);
}

/*
 * The kernel wakes only a task that sleeps or is about to. So a new wakeup of one that already
 * waits means that it has run and slept unseen.
 */
static bool can_be_woken(const struct work_atom *atom, bool is_repeat)
{
	return atom->state != ATOM_WAITING || is_repeat || atom->wakeable;
}

void atoms_wake(struct sched *sched, enum wakeup_stage stage, struct task_atoms *waker,
		u32 target_cpu)
{
	struct sched_step *step = &sched->step;
	struct task_atoms *task = step->task;
	struct work_atom *atom = &task->atom;

	step->kind = STEP_WAKEUP;
	step->is_repeat = stage == WAKEUP_DONE && atom->wakeup == WAKEUP_STARTED;
	step->starts_wait = false;
	if (task_is_idle(task))
		return;
	if (UNLIKELY(!can_be_woken(atom, step->is_repeat)))
		end_as_gap(sched, task);
	atom->wakeup = stage;
	if (!step->is_repeat)
		atom->waker = waker;
	if (atom->state == ATOM_RUNNING || atom->preempted) {
		atom->wakeable = false;
		return;
	}
	step->starts_wait = true;
	atom->state = ATOM_WAITING;
	atom->runnable_ns = step->time_ns;
	atom->cpu = target_cpu;
	atom->losses = sched->losses;
}

void atoms_charge(struct sched *sched, u64 runtime_ns)
{
	struct sched_step *step = &sched->step;
	struct task_atoms *task = step->task;
	const struct work_atom *atom = &task->atom;
	/* A wakeup on another CPU can bring a running task's account up to date. */
	u32 cpu = atom->state == ATOM_RUNNING ? atom->cpu : step->cpu;

	task->is_charged = true;
	task->totals.charged_ns += selected_length(
		sched->filter, cpu, step->time_ns - MIN(runtime_ns, step->time_ns), step->time_ns);

	/* Most of the charged time lies after the task left its CPU, so its return went unseen. */
	if (UNLIKELY(atom->state == ATOM_WAITING) &&
	    step->time_ns > atom->runnable_ns + runtime_ns / 2)
		end_as_gap(sched, task);
}

void atoms_migrate(struct sched *sched)
{
	struct sched_step *step = &sched->step;
	struct work_atom *atom = &step->task->atom;

	step->kind = STEP_MIGRATE;
	if (atom->state != ATOM_WAITING && atom->state != ATOM_SLEEPING)
		return;
	if (atom->state == ATOM_WAITING && spans_loss(sched, atom, atom->cpu))
		end_as_gap(sched, step->task);
	atom->cpu = step->to_cpu;
}

void atoms_lose_events(struct sched *sched, u32 cpu)
{
	sched->losses++;
	if (cpu == NO_CPU)
		sched->last_loss_anywhere = sched->losses;
	else
		sched_tasks_cpu(&sched->tasks, cpu)->last_loss = sched->losses;
}
