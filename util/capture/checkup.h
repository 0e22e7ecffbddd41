/*
 * What this user can measure on this machine, found by trying each thing once. Events are opened
 * disabled, and nothing is mounted, set or written.
 */
#pragma once

#include "util/event/obstacle.h"

enum verdict {
	VERDICT_YES,
	/* It works, but for fewer targets or at a lower rate. */
	VERDICT_PARTLY,
	VERDICT_NO,
};

/* In the order in which they are shown. */
enum check {
	CHECK_OWN_TASKS,
	CHECK_PMU,
	CHECK_KERNEL,
	CHECK_KERNEL_NAMES,
	CHECK_CPUS,
	CHECK_TRACEFS,
	CHECK_TRACEPOINTS,
	CHECK_BLOCKED_STACKS,
	CHECK_LOCKED_MEMORY,
	CHECK_OPEN_FILES,
	CHECK_COUNT,
};

struct finding {
	enum verdict verdict;
	/* Empty for VERDICT_YES. */
	struct obstacle obstacle;
};

/* Some of these fork, so the process must have no other threads. */
struct finding checkup_try(enum check check);
