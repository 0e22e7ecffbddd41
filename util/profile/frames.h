/* Frames are what stacks are made of once they are named: a function, or an address without one. */
#pragma once

#include "util/profile/locations.h"

struct frame {
	/* NULL where nothing was mapped. */
	struct object *object;
	/* NULL where no symbol holds the address. */
	const char *name;
	/* The start of the symbol, or else the location's address. */
	u64 addr;
	u32 cpumode;
};

/* In order of object, then address. */
typedef VEC(struct frame) frame_list;

/* Names each location, one object to a worker. Returns the frame of each, for the caller to free.
 */
u32 *frames_name(frame_list *frames, const struct locations *locations, struct objects *objects);
