/*
 * What a recording that starts in the middle of a run needs from the records before it: the names
 * and maps of the kernel and of the tasks that are still alive. Records are as origin.h describes.
 */
#pragma once

#include "util/capture/synthesis.h"

struct kept_maps {
	struct output records;
	/* The size at which those that later ones have replaced are next removed. */
	size_t tidy_at;
};

struct kept_thread {
	u32 pid;
	u32 tid;
	/* 0 while it lives. */
	u64 exit_ns;
	/* A worker of the kernel has a longer name in /proc than in records. */
	char name[64];
	/* Only a main thread has any. */
	struct kept_maps maps;
};

/* Zeroed, except for the tracker. */
struct prelude {
	/* As for a synthesis. */
	const struct perf_event_attr *tracker;
	struct kept_maps kernel;
	INTERN(u32) tids;
	VEC(struct kept_thread) threads;
	size_t sweep_at;
	u64 newest_ns;
};

void prelude_deinit(struct prelude *prelude);
/* Takes any record, in time order. */
void prelude_follow(struct prelude *prelude, const struct perf_event_header *record);
/* Records that lead to the present state, for the caller to free. */
struct output prelude_records(struct prelude *prelude);
