/* Forgets threads some time after their exit, so that a recording can go on for ever. */
#pragma once

#include "util/task/tasks.h"

/* A thread is still sampled, and switched out, after its EXIT record. */
#define AFTERLIFE_NS NSEC_PER_SEC
/* Fewer threads than this are not worth a sweep. */
#define FIRST_SWEEP 1024

/* Zeroed, it knows of none. */
struct exits {
	/* By thread index: when it exited, or 0. */
	VEC(u64) times_ns;
	size_t sweep_at;
};

static inline void exits_deinit(struct exits *exits)
{
	vec_deinit(&exits->times_ns);
}

/* Takes a record that the tasks have just applied. Threads may move and change their indexes. */
void exits_follow(struct exits *exits, struct tasks *tasks, const struct record *record);
