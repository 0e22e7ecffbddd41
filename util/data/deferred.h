/*
 * From Linux 6.19 a sample's chain can end in a cookie, and its user frames come in a later record.
 * The queue is searched ahead for that record, so that samples stay in time order.
 */
#pragma once

#include "util/data/chain.h"
#include "util/data/decode.h"
#include "util/data/queue.h"

struct deferred_key {
	u64 cookie;
	s64 tid;
};

/* Zeroed, except for the decoder's recording. */
struct deferred_chains {
	struct decoder decoder;
	/* The records that wait in the queue, and the entry of each. */
	INTERN(struct deferred_key) keys;
	VEC(struct order_entry) entries;
	/* The table covers the queue up to this entry, as it stood after this many flushes. */
	size_t indexed;
	u64 flush_count;
	chain_buffer joined;
};

static inline bool chain_is_deferred(struct chain chain)
{
	return chain.count >= 2 && chain.ips[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

/* Puts the user frames in place of the cookie, or drops the cookie if they never come. */
void deferred_join(struct deferred_chains *chains, struct queue *queue, struct record *sample);
void deferred_deinit(struct deferred_chains *chains);
