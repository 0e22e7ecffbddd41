/* The cost of entering and leaving the kernel. */
#include "bench/bench.h"
#include "util/base/clock.h"

struct syscall_options {
	u32 loops;
};

#define OPTIONS struct syscall_options
static const struct option_spec option_table[] = {
	OPT_COUNT('l', "loop", loops, "calls to make (default: 10000000)"),
	{},
};

static struct error *call_getppid(void *context, u64 *elapsed_ns)
{
	const struct syscall_options *options = context;
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);

	for (u32 i = 0; i < options->loops; i++)
		getppid();
	*elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	return NULL;
}

struct error *bench_syscall_basic(struct bench *bench, char **argv)
{
	struct syscall_options options = { .loops = 10000000 };

	TRY(bench_parse(bench, option_table, &options, argv));
	TRY(bench_flush(bench));
	bench_text(bench, "# Executed %u getppid() calls\n", options.loops);
	return bench_total_time(bench, call_getppid, &options, options.loops);
}
