/* The first half of making a profile: samples become weights on stacks of locations. */
#pragma once

#include "util/data/chain.h"
#include "util/profile/callers.h"
#include "util/profile/leaves.h"
#include "util/profile/profile.h"

struct counter {
	struct profile *profile;
	struct locations locations;
	struct stacks stacks;

	/* For each identity, 1 + the identity that stands for it, or 0 if it is not yet known. */
	VEC(u32) stand_ins;
	INTERN(const char *) comms;
	VEC(u32) identity_of_comm;
	struct context last_context;
	u32 last_root;
	struct callers callers;
	chain_buffer chain;
	struct leaves leaves;
};

struct counter *counter_create(struct profile *profile);
void counter_destroy(struct counter *counter);

void counter_add(struct counter *counter, struct thread *thread, const struct record *sample);
