/* Registers, a kernel's chain and a stack, unwound with the CFI of the files in unwind.data. */
#include "tests/fuzz/fuzz.h"
#include "util/task/session.h"
#include "util/unwind/unwind.h"

#define PID 10
#define STACK_ADDR UINT64_C(0x7f0000001000)

/* Read once, since loading the files would take longer than any walk. */
static struct session session;
static VEC(struct mmap_record) maps;

static void read_maps(void)
{
	const struct record *record;

	fuzz_require(
		session_open(&session, &(struct session_options){ .reader.path = "unwind.data" }));
	do {
		fuzz_require(session_next(&session, &record));
		if (record && record->type == PERF_RECORD_MMAP2)
			vec_push(&maps, record->mmap);
	} while (record);
}

/* Random words would seldom be addresses of anything, so a byte says what each points into. */
static u64 take_word(struct cursor *input)
{
	u8 kind = cursor_u8(input);
	const struct mmap_record *map = &maps.items[kind / 4 % maps.count];

	switch (kind % 4) {
	case 0:
		return STACK_ADDR + cursor_u8(input) * sizeof(u64);
	case 1:
		return cursor_u64(input);
	default:
		return map->start + cursor_u32(input) % map->size;
	}
}

/* Allocated to the byte, so that ASan sees a read past the end. */
static u64 *take_words(struct cursor *input, size_t count)
{
	u64 *words = xcalloc(count, sizeof(*words));

	for (size_t i = 0; i < count; i++)
		words[i] = take_word(input);
	return words;
}

static void unwind_one(struct unwinder *unwinder, u64 mask, struct cursor *input)
{
	struct recorded_event event = { .attr.sample_max_stack = cursor_u8(input) };
	struct record record = { PERF_RECORD_SAMPLE, cursor_u8(input), .event = &event };
	size_t chain_count = cursor_u8(input) % 32;
	size_t stack_count = cursor_u8(input);
	AUTO_FREE u64 *registers = take_words(input, (size_t)__builtin_popcountll(mask));
	AUTO_FREE u64 *chain = take_words(input, chain_count);
	AUTO_FREE u64 *stack = take_words(input, stack_count);

	if (chain_count)
		chain[0] = (u64)PERF_CONTEXT_USER;
	record.sample.chain = (struct chain){ chain, chain_count };
	record.sample.extras.user_regs =
		(struct registers){ PERF_SAMPLE_REGS_ABI_64, mask, registers };
	record.sample.extras.user_stack = (const u8 *)stack;
	record.sample.extras.user_stack_size = stack_count * sizeof(u64);

	struct thread *thread = tasks_thread(&session.tasks, PID, PID);

	if (unwinder_chain(unwinder, thread, &record).count > UNWIND_MAX_FRAMES + 2)
		abort();
}

void fuzz_one(u8 choice, struct cursor input)
{
	/* The frame pointer, sp and pc, and on arm64 the link register; or with 0, all. */
	static const struct {
		const char *arch;
		u64 mask;
	} machines[] = {
		{ "x86_64", 0x1c0 },
		{ "x86_64", 0x180 },
		{ "x86_64", 0 },
		{ "aarch64", 0x1e0000000 },
	};
	const char *arch = machines[choice % ARRAY_SIZE(machines)].arch;
	u64 mask = machines[choice % ARRAY_SIZE(machines)].mask ?: unwind_register_mask(arch);

	if (!maps.count)
		read_maps();

	struct unwinder *unwinder = unwinder_create(&session.tasks, arch);

	while (cursor_left(&input))
		unwind_one(unwinder, mask, &input);
	unwinder_destroy(unwinder);
}
