#include "util/wall/wait_stacks.h"

struct tip locate_in_user_code(struct sample_counter *counter, const struct record *sample)
{
	struct record user = *sample;
	struct chain *chain = &user.sample.chain;

	for (; chain->count && *chain->ips != (u64)PERF_CONTEXT_USER; chain->ips++)
		chain->count--;
	if (chain->count < 2)
		return counter_locate(counter, sample);
	user.sample.ip = chain->ips[1];
	user.misc = PERF_RECORD_MISC_USER;
	return counter_locate(counter, &user);
}

u32 kept_node(const struct profile *profile, u32 tip)
{
	u32 node = profile->node_of_tip.items[tip];

	return node != NO_ID && profile_keeps_any_frame(profile, node) ? node : NO_ID;
}
