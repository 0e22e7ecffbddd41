/* Names as numbers, so that tables can group and order rows without comparing text. */
#pragma once

#include "util/profile/profile.h"

/* The place of each name in alphabetical order. Equal names have equal places. */
struct name_ranks {
	u32 *of_identity;
	/* By identity, for its command line. NULL without DETAIL_TASK. */
	u32 *of_cmdline;
	/* One more follows the last, for no object. */
	u32 *of_object;
	size_t object_count;
	u32 *of_frame;
	/* By frame, for its source file. */
	u32 *of_file;
	/* By label. */
	u32 *of_trace;
};

void name_ranks_init(struct name_ranks *ranks, const struct profile *profile);
void name_ranks_deinit(struct name_ranks *ranks);

static inline const char *cmdline_or_comm(const struct identity *identity)
{
	return identity->cmdline ?: identity->comm;
}
