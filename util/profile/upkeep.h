/* Lets a live profile forget the tasks that have gone, and the symbols that nothing uses. */
#pragma once

#include "util/profile/profile.h"

/* A zeroed one is empty. */
struct upkeep {
	/* By thread: when it was first found to have gone, or 0. */
	VEC(u64) gone_ns;
	/* By object: when it was last mapped or in the profile. */
	VEC(u64) used_ns;
};

/* Gives new tasks the kernel's maps and the threads that may still have samples to come. */
void upkeep_move_tasks(struct upkeep *upkeep, struct tasks *to, struct tasks *from);
/* Also unloads JIT code, whose names keep coming. Nothing may be using any symbols. */
void upkeep_unload_objects(struct upkeep *upkeep, const struct tasks *tasks,
			   const struct profile *profile);
void upkeep_deinit(struct upkeep *upkeep);
