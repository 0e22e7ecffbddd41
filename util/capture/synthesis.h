/*
 * Records for what was there before the counters were: the kernel, its modules, and the names and
 * maps of running tasks. They have time 0, so that whatever the kernel reports comes after them.
 */
#pragma once

#include "util/base/build_id.h"
#include "util/base/intern.h"
#include "util/capture/origin.h"
#include "util/event/target.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct file_identity {
	u32 major;
	u32 minor;
	u64 inode;
};

struct synthesis {
	struct output records;
	/* The attr of the event that reports names and maps, which the records imitate. */
	const struct perf_event_attr *tracker;
	bool omits_maps;
	INTERN(struct file_identity) files;
	VEC(struct build_id) build_id_of_file;
};

void synthesis_deinit(struct synthesis *synthesis);

void synthesize_name(struct synthesis *synthesis, u32 pid, u32 tid, const char *name);
/* The build-id, if there is one, takes the place of the device and inode. */
void synthesize_map(struct synthesis *synthesis, u16 misc, struct mmap2_fields fields,
		    const struct build_id *id, const char *path);
/* The processes of the target's tasks, or all if it names none. */
void list_running_processes(const struct target *target, number_set *pids);
/* The target's tasks, or every task if it names none. Those that have gone are passed over. */
void synthesize_tasks(struct synthesis *synthesis, const struct target *target);
/* Every cgroup that can be seen from here. */
void synthesize_cgroups(struct synthesis *synthesis);
/* Returns false if the kernel hides its addresses from this user. */
bool synthesize_kernel(struct synthesis *synthesis);
bool kernel_shows_addresses(void);
