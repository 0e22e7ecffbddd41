#include "util/capture/off_cpu/wait_frames.h"

#include "util/base/text.h"
#include "util/data/chain.h"

/* By how a function's name starts. */
static const struct {
	const char *name;
	enum wait_kind kind;
} telling_functions[] = {
	{ "io_schedule", WAIT_IO },
	{ "handle_mm_fault", WAIT_IO },
	{ "do_user_addr_fault", WAIT_IO },
	{ "do_page_fault", WAIT_IO },
	{ "rwsem_down_", WAIT_LOCK },
	{ "__mutex_lock", WAIT_LOCK },
	/* The kernel's own threads, with nothing to do. */
	{ "kthread", WAIT_CONDITION },
};

void wait_frames_deinit(struct wait_frames *known)
{
	intern_deinit(&known->addresses);
	vec_deinit(&known->frames);
}

static struct kernel_frame describe(struct tasks *tasks, u64 runtime_addr)
{
	const struct map *map = address_space_find(&tasks->kernel, runtime_addr);
	const struct symbol *symbol =
		map ? object_find_caller(map->object, runtime_addr - map->bias) : NULL;
	const char *name = symbol ? object_symbol_name(map->object, symbol) : "";
	struct kernel_frame frame = { .call = call_of_function(name),
				      .is_scheduler = !strcmp(name, "__schedule") ||
						      !strcmp(name, "schedule") ||
						      strstr(name, "perf_") };

	for (size_t i = 0; i < ARRAY_SIZE(telling_functions); i++)
		if (starts_with(name, telling_functions[i].name))
			frame.kind = telling_functions[i].kind;
	return frame;
}

static struct kernel_frame frame_at(struct wait_frames *known, struct tasks *tasks,
				    u64 runtime_addr)
{
	u32 id = intern(&known->addresses, runtime_addr);

	if (id == known->frames.count)
		vec_push(&known->frames, describe(tasks, runtime_addr));
	return known->frames.items[id];
}

static size_t count_kernel_frames(struct chain chain)
{
	size_t count = 0;

	if (!chain.count || chain.ips[0] != (u64)PERF_CONTEXT_KERNEL)
		return 0;
	while (count + 1 < chain.count && !chain_is_marker(chain.ips[count + 1]))
		count++;
	return count;
}

struct wait_cause wait_frames_cause(struct wait_frames *known, struct tasks *tasks,
				    const struct record *sample, bool has_children)
{
	const struct registers *registers = &sample->sample.extras.user_regs;
	struct chain chain = sample->sample.chain;
	struct call call = { .number = CALL_UNKNOWN };
	enum wait_kind innermost = WAIT_OTHER;

	for (size_t i = count_kernel_frames(chain); i; i--) {
		struct kernel_frame frame = frame_at(known, tasks, chain.ips[i]);

		if (call.number == CALL_UNKNOWN)
			call.number = frame.call;
		innermost = frame.kind ?: innermost;
	}
	if (registers->abi != PERF_SAMPLE_REGS_ABI_64)
		return (struct wait_cause){ innermost, 0 };
	call_read_arguments(&call, registers);

	struct wait_cause cause = call_cause(&call, tasks, sample->id.pid, has_children);

	cause.kind = cause.kind ?: innermost;
	return cause;
}

size_t wait_frames_in_scheduler(struct wait_frames *known, struct tasks *tasks, struct chain chain)
{
	size_t frames = count_kernel_frames(chain);
	size_t count = 0;

	while (count + 1 < frames && frame_at(known, tasks, chain.ips[count + 1]).is_scheduler)
		count++;
	return count;
}
