/* What to measure: some tasks, or everything on some CPUs. With neither, it is a new command. */
#pragma once

#include "util/base/options.h"

struct target {
	number_set pids;
	number_set tids;
	number_set cpus;
	bool all_cpus;
};

/* -p, -t, -a and -C. */
extern const struct option_spec target_option_table[];

static inline bool target_has_tasks(const struct target *target)
{
	return target->pids.count || target->tids.count;
}

/* Named tasks override -a. */
static inline bool target_is_cpu_wide(const struct target *target)
{
	return !target_has_tasks(target) && (target->all_cpus || target->cpus.count);
}

/* Checks that the tasks exist and that the CPUs are online. */
MUST_CHECK struct error *target_check(const struct target *target, const number_set *online);
/* Makes the processes that a user has now, other than this one, the target. */
MUST_CHECK struct error *target_add_user(struct target *target, const char *user);
/* Adds the threads that the target's tasks have now. */
void target_list_threads(const struct target *target, number_set *tids);

MUST_CHECK struct error *cpus_online(number_set *cpus);
void proc_list_processes(number_set *pids);
/* Adds nothing for a process that has gone. */
void proc_list_threads(u32 pid, number_set *tids);
/* The number after "KEY:" in /proc/TID/status, or -1. */
s64 proc_status_number(u32 tid, const char *key, int base);
/* Where the hierarchy that has perf_event is mounted, or NULL. The caller frees it. */
char *cgroup_root(void);
/* Opens a cgroup's folder, named from the root of the hierarchy that has perf_event. */
MUST_CHECK struct error *cgroup_open(const char *name, int *fd);
/* Adds the cgroup of this name or else, sorted, those that it matches as a regular expression. */
MUST_CHECK struct error *cgroup_find(const char *pattern, string_list *names);
/* Adds the threads of a cgroup and of those below it. */
void cgroup_list_threads(const char *name, number_set *tids);
