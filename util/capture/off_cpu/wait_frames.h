/* What the kernel's frames in the stack of a context switch say about the wait that follows. */
#pragma once

#include "util/capture/off_cpu/wait_cause.h"

struct kernel_frame {
	s64 call;
	/* What a wait under it is, where no known system call says better. */
	enum wait_kind kind;
	/* It only carries out the switch. */
	bool is_scheduler;
};

/* Zeroed at first. Each address is looked up once. */
struct wait_frames {
	INTERN(u64) addresses;
	VEC(struct kernel_frame) frames;
};

void wait_frames_deinit(struct wait_frames *known);
/* `sample` has a kernel chain and user registers. */
struct wait_cause wait_frames_cause(struct wait_frames *known, struct tasks *tasks,
				    const struct record *sample, bool has_children);
/* How many of the innermost frames of a chain are the scheduler's own. */
size_t wait_frames_in_scheduler(struct wait_frames *known, struct tasks *tasks, struct chain chain);
