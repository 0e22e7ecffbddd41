/*
 * `numa mem`: processes of threads that work on global, process and thread memory. numa_run.c runs
 * one layout, and numa.c takes the options and prints the results. Tasks are numbered process by
 * process.
 */
#pragma once

#include "bench/bench.h"

/* In the order given, with repeats. */
typedef VEC(u32) placement_list;

struct numa_options {
	u32 processes;
	u32 threads;
	u64 global_bytes;
	u64 process_bytes;
	u64 locked_bytes;
	u64 thread_bytes;

	/* 0 for no limit. */
	u32 loops;
	u64 runtime_ns;
	u32 pause_us;
	u64 perturb_ns;

	bool reads;
	bool writes;
	bool backwards;
	bool random_walk;
	bool only_memset;

	bool init_zero;
	bool init_random;
	bool init_on_first_cpu;
	bool serial_start;
	/* For madvise. */
	int page_advice;
	placement_list cpus;
	placement_list nodes;

	bool show_convergence;
	bool until_converged;
	bool details;
	bool quiet;
	bool all;
};

/* The parts of libnuma in use. It is loaded on demand, since it reads sysfs as it starts. */
struct numa_library {
	int (*count_nodes)(void);
	long (*set_policy)(int mode, const unsigned long *nodes, unsigned long bits);
};

struct numa_task {
	u64 bytes;
	u64 elapsed_ns;
};

struct numa_result {
	VEC(struct numa_task) tasks;
	/* When each process first had all its threads on one node, or 0. */
	u64 converged_ns;
};

MUST_CHECK struct error *numa_run(struct bench *bench, const struct numa_options *options,
				  const struct numa_library *library, struct numa_result *result);
