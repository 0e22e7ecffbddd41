/* `perf sched replay`: acts out a recording several times, and says how long each took. */
#pragma once

#include "util/sched/sched.h"

/* Reads the rest of a sched. */
MUST_CHECK struct error *replay_print(struct output *out, struct sched *sched, u32 repeat);
