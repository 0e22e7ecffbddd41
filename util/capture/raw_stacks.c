#include "util/capture/raw_stacks.h"

#include "util/data/writer_features.h"
#include "util/unwind/unwind.h"

#define WORD sizeof(u64)

struct span {
	const u8 *start;
	const u8 *end;
};

static void put_between(struct output *out, const u8 *start, const u8 *end)
{
	output_bytes(out, start, (size_t)(end - start));
}

/* The size of the copy; then, unless that is 0, the copy and how much of it was filled. */
static struct span find_stack(const struct record *sample)
{
	const u8 *copy = sample->sample.extras.user_stack;
	u64 size = load_u64(copy - WORD, false);

	return (struct span){ copy - WORD, copy + (size ? size + WORD : 0) };
}

static size_t registers_size(const struct record *sample)
{
	const struct registers *registers = &sample->sample.extras.user_regs;

	if (!(sample->event->attr.sample_type & PERF_SAMPLE_REGS_USER))
		return 0;
	return WORD * (1 + (registers->abi ? (size_t)__builtin_popcountll(registers->mask) : 0));
}

/* Empty, but in the right place, if the sample has none. */
static struct span find_chain(const struct record *sample)
{
	const u8 *start =
		sample->bytes + sample->event->in_sample.end + sample->sample.extras.counts_size;
	bool present = sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;

	return (struct span){ start,
			      start + (present ? WORD * (1 + sample->sample.chain.count) : 0) };
}

void put_trimmed_record(struct output *out, const struct record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || !attr_copies_stack(&record->event->attr)) {
		output_bytes(out, record->bytes, record->size);
		return;
	}

	const struct sample_extras *extras = &record->sample.extras;
	size_t filled = extras->user_stack_size / WORD * WORD;
	struct span stack = find_stack(record);
	size_t start = output_size(out);

	put_between(out, record->bytes, stack.start);
	put_u64(out, filled);
	output_bytes(out, extras->user_stack, filled);
	if (filled)
		put_u64(out, filled);
	put_between(out, stack.end, record->bytes + record->size);
	put_record_end(out, start);
}

void put_unwound_sample(struct output *out, const struct record *sample, struct chain chain)
{
	struct span old = find_chain(sample);
	struct span dropped = find_stack(sample);
	size_t start = output_size(out);

	dropped.start -= registers_size(sample);

	size_t kept = sample->size - (size_t)(old.end - old.start) -
		      (size_t)(dropped.end - dropped.start);
	size_t count = MIN(chain.count, (UINT16_MAX - kept) / WORD - 1);

	put_between(out, sample->bytes, old.start);
	put_u64(out, count);
	output_bytes(out, chain.ips, count * WORD);
	if (count && count < chain.count)
		((unaligned_u64 *)out->at)[-1] = CHAIN_TRUNCATED;
	put_between(out, old.end, dropped.start);
	put_between(out, dropped.end, sample->bytes + sample->size);
	put_record_end(out, start);
}

void attr_describe_unwound(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
	attr->sample_max_stack = UNWIND_MAX_FRAMES;
}
