#include "util/data/chain.h"

#include "util/data/recording.h"

struct chain sample_chain(const struct record *record, chain_buffer *buffer)
{
	const struct sample *sample = &record->sample;
	size_t kernel_count = 0;

	if (LIKELY(!sample->branch_count ||
		   !(record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)))
		return sample->chain;

	const unaligned_u64 *ips = sample->chain.ips;

	while (kernel_count < sample->chain.count && ips[kernel_count] != (u64)PERF_CONTEXT_USER)
		kernel_count++;
	if (kernel_count == sample->chain.count && kernel_count)
		return sample->chain;

	/*
	 * Each branch is a call that has not returned. The newest leads to the function now
	 * running.
	 */
	buffer->count = 0;
	for (size_t i = 0; i < kernel_count; i++)
		vec_push(buffer, ips[i]);
	vec_push(buffer, (u64)PERF_CONTEXT_USER);
	vec_push(buffer, kernel_count + 1 < sample->chain.count ? ips[kernel_count + 1]
								: sample->branches[0].to);
	for (size_t i = 0; i < sample->branch_count; i++)
		vec_push(buffer, sample->branches[i].from);
	return (struct chain){ buffer->items, buffer->count };
}

enum chain_source event_chain_source(const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER ||
	    attr->sample_max_stack == UNWOUND_MAX_STACK)
		return CHAINS_UNWOUND;
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->exclude_callchain_user ||
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return CHAINS_PARTIAL;
	return CHAINS_FRAME_POINTERS;
}

bool chain_is_cut(const struct recorded_event *event, struct chain chain)
{
	size_t limit = event->attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH;

	if (chain.count && chain.ips[chain.count - 1] == CHAIN_TRUNCATED)
		return true;
	if (chain.count <= limit || chain.count > limit + 2 ||
	    event_chain_source(event) != CHAINS_FRAME_POINTERS)
		return false;

	/* It starts with one marker, and has another if it starts in the kernel and goes on. */
	bool has_two = chain.ips[0] == (u64)PERF_CONTEXT_KERNEL &&
		       memmem(chain.ips, chain.count * sizeof(u64),
			      &(u64){ (u64)PERF_CONTEXT_USER }, sizeof(u64));

	return chain.count == limit + 1 + has_two;
}
