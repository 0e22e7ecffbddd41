/* Looks at a blocked thread through /proc, without stopping it. It may run again at any moment. */
#pragma once

#include "util/capture/off_cpu/wait_plan.h"

enum look {
	LOOK_BLOCKED,
	/* It runs, or is about to. */
	LOOK_RUNNING,
	LOOK_GONE,
	/* This user may not read its registers or memory. */
	LOOK_REFUSED,
};

/* Whether it is blocked. Anyone may ask that. */
enum look blocked_read_state(s32 pid, s32 tid, bool *is_kernel_thread);
/* Fills in what it can. `stack` comes with the size of `buffer`; its sp stays 0 if unknown. */
enum look blocked_read_stack(s32 pid, s32 tid, struct call *call, struct user_stack *stack,
			     u8 *buffer);
/* Warns, with the cause and the remedy. */
void blocked_explain_refusal(s32 pid);
