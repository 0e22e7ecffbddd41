#include "util/profile/callers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/data/chain.h"

struct caller_chain callers_split(const struct record *sample, struct chain chain, u64 *ip,
				  u32 *cpumode)
{
	struct caller_chain rest = { chain, PERF_RECORD_MISC_USER, false,
				     chain_is_cut(sample->event, chain) };

	rest.chain.count -= chain.count && chain.ips[chain.count - 1] == CHAIN_TRUNCATED;

	for (; rest.chain.count && chain_is_marker(*rest.chain.ips); rest.chain.count--)
		rest.cpumode = chain_marker_cpumode(*rest.chain.ips++);
	if (!rest.chain.count)
		return rest;
	if (!sample->event->in_sample.ip) {
		*ip = *rest.chain.ips;
		*cpumode = rest.cpumode;
	}
	/*
	 * A chain starts with the sampled address, or one a few instructions on, unless it skips
	 * the kernel.
	 */
	if (rest.cpumode == *cpumode || *rest.chain.ips == *ip) {
		rest.chain.ips++;
		rest.chain.count--;
		rest.is_return = true;
	}
	return rest;
}

static u32 intern_chain(struct callers *callers, u32 root, struct thread *thread,
			struct caller_chain rest)
{
	struct location_scope scope = location_scope(callers->tasks, thread, rest.cpumode);

	vec_reserve(&callers->path, rest.chain.count + 1);

	u32 *end = callers->path.items + rest.chain.count + 1;
	u32 *outermost = end;

	for (const unaligned_u64 *ip = rest.chain.ips; ip < rest.chain.ips + rest.chain.count;
	     ip++) {
		if (UNLIKELY(chain_is_marker(*ip))) {
			scope = location_scope(callers->tasks, thread, chain_marker_cpumode(*ip));
			rest.is_return = false;
			continue;
		}
		*--outermost = locations_find(callers->locations, &scope, *ip, rest.is_return);
		rest.is_return = true;
	}

	if (rest.is_cut)
		*--outermost = locations_intern(callers->locations,
						(struct location){ 0, callers->truncated->id,
								   PERF_RECORD_MISC_USER, false });

	size_t count = MIN((size_t)(end - outermost), callers->limit);

	return stack_builder_extend(callers->stacks, root, thread->index, end - count, count);
}

u32 callers_find(struct callers *callers, u32 root, struct thread *thread, struct caller_chain rest)
{
	if (!rest.chain.count && !rest.is_cut)
		return root;

	/* All else that the answer depends on. */
	const u32 setting[] = {
		root,
		rest.cpumode << 2 | rest.is_return << 1 | rest.is_cut,
		callers->tasks->kernel.stamp,
		tasks_space(callers->tasks, thread, PERF_RECORD_MISC_USER)->stamp,
	};
	XXH128_hash_t hash = XXH3_128bits(rest.chain.ips, rest.chain.count * sizeof(u64));
	XXH128_hash_t salt = XXH3_128bits(setting, sizeof(setting));
	struct cached_callers wanted = { hash.low64 ^ salt.low64, (u32)(hash.high64 ^ salt.high64),
					 0 };

	callers->cache = callers->cache ?: xcalloc(1 << CALLER_CACHE_BITS, sizeof(*callers->cache));

	struct cached_callers *cached =
		&callers->cache[(hash.high64 ^ salt.high64) >> (64 - CALLER_CACHE_BITS)];

	if (cached->hash_low != wanted.hash_low || cached->hash_high != wanted.hash_high) {
		wanted.ticket = intern_chain(callers, root, thread, rest);
		*cached = wanted;
	}
	return cached->ticket;
}

void callers_deinit(struct callers *callers)
{
	free(callers->cache);
	vec_deinit(&callers->path);
}
