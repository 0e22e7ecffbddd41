/* What each scheduler event does to the atoms. Each works on sched->step, and completes it. */
#pragma once

#include "util/sched/sched.h"

void atoms_switch(struct sched *sched, const struct task_state *state);
/* `waker` is NULL for an interrupt. */
void atoms_wake(struct sched *sched, enum wakeup_stage stage, struct task_atoms *waker,
		u32 target_cpu);
void atoms_charge(struct sched *sched, u64 runtime_ns);
void atoms_migrate(struct sched *sched);
/* `cpu` may be NO_CPU. */
void atoms_lose_events(struct sched *sched, u32 cpu);
