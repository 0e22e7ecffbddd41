/*
 * Makes one profile of the profiles of several recordings, by name, so that runs on other machines
 * and of rebuilt binaries add up:
 *
 *   events   by name, whatever their precision;
 *   tasks    by name. With DETAIL_TASK, those of different recordings stay apart, whatever their
 * ids; frames   by the names of object and function. Addresses mean nothing in another build, so
 * frames without a symbol, and all frames with DETAIL_ADDRESS, merge only within one build.
 *
 * The first recording's session stands for all: it gains the others' objects, tasks and losses.
 */
#pragma once

#include "util/profile/profile.h"

struct merged_frame {
	/* Ids of texts, or for an exact object its own id. */
	u32 object;
	u32 name;
	u32 file;
	u32 line;
	u64 addr;
	u64 sampled_addr;
	u32 cpumode;
	u16 is_inlined;
	u16 is_exact;
};

/* Zeroed, except for `profile`, which is zeroed itself and borrows names from the merger. */
struct profile_merger {
	struct profile *profile;
	u32 recording_count;
	struct strings texts;
	/* By the id of the frame in the profile. */
	INTERN(struct merged_frame) frames;
	/* The first object, and 1 + the first identity, whose name is each text. */
	VEC(struct object *) object_of_text;
	VEC(u32) identity_of_text;
	struct stacks stacks;
};

/* Returns whether the merged profile goes on needing the part's session. */
bool merger_add(struct profile_merger *merger, const struct profile *part);
/* Completes the profile. */
void merger_finish(struct profile_merger *merger);
void merger_deinit(struct profile_merger *merger);

/* The name by which an object is known across recordings. */
const char *object_merge_name(const struct object *object);
