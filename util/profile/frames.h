/* Frames are what stacks are made of once they are named: a function, or an address without one. */
#pragma once

#include "util/profile/locations.h"
#include "util/profile/stacks.h"

/* What views put after the name of an inlined function. */
#define INLINED_SUFFIX " (inlined)"

struct frame {
	/* NULL where nothing was mapped. */
	struct object *object;
	/* NULL where no symbol holds the address. */
	const char *name;
	/* The start of the symbol, or else the location's address. 0 for an inlined function. */
	u64 addr;
	/* With addresses: the one that was sampled, or for a caller the return address. */
	u64 sampled_addr;
	/* With lines: NULL where there is none. */
	const char *file;
	u32 line;
	/* The first frame of the same function. Without lines and addresses, the frame itself. */
	u32 function;
	u8 cpumode;
	/* One frame stands for a function wherever in its object it was inlined. */
	bool is_inlined;
	/* No symbol gave the name, if there is one. */
	bool is_unnamed;
};

/* In order of object, then address, unless the profile is a merged one. */
typedef VEC(struct frame) frame_list;

struct frame_options {
	/* An address in inlined code becomes a frame for each function that it is in. */
	bool inlines;
	/* Each line of a function is a frame. Without `inlines`, it is the innermost line. */
	bool lines;
	/* Each address in a function is a frame. */
	bool addresses;
};

/* Names each location, one object to a worker. */
struct frame_runs frames_name(frame_list *frames, const struct locations *locations,
			      struct objects *objects, struct frame_options options);
