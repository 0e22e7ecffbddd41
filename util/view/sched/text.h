/* What the scheduler's views write alike. */
#pragma once

#include "util/base/output.h"
#include "util/sched/atoms.h"
#include "util/view/time_text.h"

/* "name:tid". */
static inline void output_task(struct output *out, const struct task_atoms *task)
{
	output_str(out, task->comm);
	output_char(out, ':');
	output_s64(out, task->tid, 0);
}
