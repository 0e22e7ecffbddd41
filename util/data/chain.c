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

	/* Each branch is a call that has not returned. The newest leads to the function now
	 * running. */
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
