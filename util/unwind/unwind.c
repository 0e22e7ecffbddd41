#include "util/unwind/unwind.h"

#include "util/data/chain.h"
#include "util/unwind/walk.h"

struct unwinder {
	struct tasks *tasks;
	chain_buffer chain;
	/* Where each register is among a sample's values, for this mask. */
	u64 sample_mask;
	u64 known;
	u8 positions[ARCH_MAX_REGISTERS];
	struct fp_finder fp_finder;
	/* Its `arch` is NULL if stacks cannot be unwound. */
	struct rules rules;
};

static const struct arch *find_unwindable(const char *name)
{
	const struct arch *arch = arch_find(name);

	return arch && arch->register_count ? arch : NULL;
}

u64 unwind_register_mask(const char *arch_name)
{
	const struct arch *arch = find_unwindable(arch_name);
	u64 mask = 0;

	for (u32 number = 0; arch && number < arch->register_count; number++)
		mask |= register_bit(arch->registers[number].sample_bit);
	return mask;
}

struct unwinder *unwinder_create(struct tasks *tasks, const char *arch)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->tasks = tasks;
	unwinder->rules.arch = find_unwindable(arch);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	fp_finder_deinit(&unwinder->fp_finder);
	rules_deinit(&unwinder->rules);
	vec_deinit(&unwinder->chain);
	free(unwinder);
}

static void plan_registers(struct unwinder *unwinder, u64 sample_mask)
{
	const struct arch *arch = unwinder->rules.arch;

	unwinder->sample_mask = sample_mask;
	unwinder->known = 0;
	for (u32 number = 0; number < arch->register_count; number++) {
		u64 bit = register_bit(arch->registers[number].sample_bit);

		unwinder->known |= sample_mask & bit ? register_bit(number) : 0;
		unwinder->positions[number] =
			sample_mask & bit ? (u8)__builtin_popcountll(sample_mask & (bit - 1)) : 0;
	}
}

/* False if the sample's registers give a walk nowhere to start. */
static bool read_registers(struct unwinder *unwinder, const struct registers *sampled,
			   struct frame_registers *registers)
{
	const struct arch *arch = unwinder->rules.arch;

	if (!arch || sampled->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	if (UNLIKELY(sampled->mask != unwinder->sample_mask))
		plan_registers(unwinder, sampled->mask);
	if (!(unwinder->known & register_bit(arch->pc)) ||
	    !(unwinder->known & register_bit(arch->sp)))
		return false;
	registers->known = unwinder->known;
	for (u32 number = 0; number < arch->register_count; number++)
		registers->values[number] = sampled->values[unwinder->positions[number]];
	return true;
}

/* Copies the kernel's part of the sample's chain, and gives the user addresses that follow it. */
static struct chain split_chain(chain_buffer *buffer, const struct record *sample)
{
	struct chain chain = sample->sample.chain;
	size_t count = 0;

	vec_reserve(buffer, chain.count + UNWIND_MAX_FRAMES + 2);
	for (; count < chain.count && chain.ips[count] != (u64)PERF_CONTEXT_USER; count++)
		buffer->items[count] = chain.ips[count];
	buffer->count = count;
	if (count == chain.count)
		return (struct chain){};
	return (struct chain){ chain.ips + count + 1, chain.count - count - 1 };
}

/* The kernel's limit counts its own frames too, but not the markers. */
static bool reaches_kernel_limit(const struct record *sample, size_t kernel_count,
				 size_t user_count)
{
	return (kernel_count ? kernel_count - 1 : 0) + user_count >=
	       (size_t)(sample->event->attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

static struct chain finish(chain_buffer *buffer, bool is_whole)
{
	if (!is_whole)
		vec_push(buffer, CHAIN_TRUNCATED);
	return (struct chain){ buffer->items, buffer->count };
}

/* For a 32-bit program, say. Only the innermost address is certain. */
static struct chain give_up(chain_buffer *buffer, const struct record *sample,
			    struct chain kernel_frames)
{
	vec_push(buffer, (u64)PERF_CONTEXT_USER);
	if (kernel_frames.count)
		vec_push(buffer, kernel_frames.ips[0]);
	else if (record_cpumode(sample) == PERF_RECORD_MISC_USER)
		vec_push(buffer, sample->sample.ip);
	return finish(buffer, false);
}

struct chain unwinder_chain(struct unwinder *unwinder, struct thread *thread,
			    const struct record *sample)
{
	const struct sample_extras *extras = &sample->sample.extras;
	chain_buffer *buffer = &unwinder->chain;
	struct walk_input input;

	if (extras->user_regs.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return sample->sample.chain;
	input.kernel_frames = split_chain(buffer, sample);
	if (UNLIKELY(!read_registers(unwinder, &extras->user_regs, &input.registers)))
		return give_up(buffer, sample, input.kernel_frames);

	const struct arch *arch = unwinder->rules.arch;
	bool in_this_program =
		thread_follow_user_ip(thread->leader, input.registers.values[arch->pc]);

	/* Halfway through exec, the registers are of a program whose stack no longer exists. */
	if (UNLIKELY(!in_this_program && !extras->user_stack_size &&
		     record_cpumode(sample) == PERF_RECORD_MISC_KERNEL))
		return finish(buffer, true);
	input.rules = &unwinder->rules;
	input.fp_finder = &unwinder->fp_finder;
	input.space = tasks_space(unwinder->tasks, thread, PERF_RECORD_MISC_USER);
	input.stack = (struct stack_copy){ input.registers.values[arch->sp], extras->user_stack,
					   extras->user_stack_size,
					   unwinder->tasks->mappings.recording->swapped };
	input.kernel_frames_cut =
		reaches_kernel_limit(sample, buffer->count, input.kernel_frames.count);
	vec_push(buffer, (u64)PERF_CONTEXT_USER);

	size_t count;
	bool is_whole =
		walk_stack(&input, buffer->items + buffer->count, UNWIND_MAX_FRAMES, &count);

	buffer->count += count;
	return finish(buffer, is_whole);
}
