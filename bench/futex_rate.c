/* How many futex calls a second each thread can make: `hash` and `lock-pi`. */
#include <errno.h>
#include <sys/mman.h>

#include "bench/futex.h"

#define DEFAULT_RUNTIME_NS (10 * NSEC_PER_SEC)
#define WORDS_IN_CACHE_LINE 16

struct futex_rate {
	struct futex_options futex;
	u64 runtime_ns;
	u32 futexes;
	bool lock_each;
	struct region words;
	/* From one thread's first word to the next's. */
	size_t stride;
	figures rates;
};

#define OPTIONS struct futex_rate
#define OPT_RUNTIME OPT_SECONDS('r', "runtime", runtime_ns, "how long to run (default: 10)")
static const struct option_spec hash_table[] = {
	OPT_GROUP(futex, futex_option_table),
	OPT_RUNTIME,
	OPT_COUNT('f', "futexes", futexes, "futexes for each thread (default: 1024)"),
	{},
};

static const struct option_spec lock_table[] = {
	OPT_GROUP(futex, futex_option_table),
	OPT_RUNTIME,
	OPT_FLAG('M', "multi", lock_each, "give each thread a lock of its own"),
	{},
};

static void futex_rate_deinit(struct futex_rate *rate)
{
	region_unmap(&rate->words);
	vec_deinit(&rate->rates);
}

static u32 *words_of(const struct futex_rate *rate, u32 thread)
{
	return (u32 *)rate->words.start + thread * rate->stride;
}

/* A wait for the wrong value finds and locks the kernel's hash bucket, and then returns. */
static struct error *probe_buckets(struct member *member, void *context)
{
	const struct futex_rate *rate = context;
	int wait = futex_operation(&rate->futex, FUTEX_WAIT);
	u32 *words = memset(words_of(rate, member->index), 0, rate->futexes * sizeof(u32));

	if (!member_begin(member))
		return NULL;
	for (u32 i = 0; member_goes_on(member); member->operations++) {
		if (futex(&words[i], wait, 1, 0, NULL) && errno != EAGAIN)
			return error_errno(errno, "cannot wait on a futex");
		i = i + 1 < rate->futexes ? i + 1 : 0;
	}
	return NULL;
}

static struct error *take_turns(struct member *member, void *context)
{
	const struct futex_rate *rate = context;
	u32 *lock = words_of(rate, member->index);

	if (!member_begin(member))
		return NULL;
	while (member_goes_on(member)) {
		if (futex(lock, futex_operation(&rate->futex, FUTEX_LOCK_PI), 0, 0, NULL)) {
			if (errno == EAGAIN || errno == EINTR)
				continue;
			return error_errno(errno, "cannot lock a PI futex");
		}
		/* Sleeping with the lock makes the other threads queue for it. */
		usleep(1);
		if (futex(lock, futex_operation(&rate->futex, FUTEX_UNLOCK_PI), 0, 0, NULL))
			return error_errno(errno, "cannot unlock a PI futex");
		member->operations++;
	}
	return NULL;
}

static struct error *measure(struct bench *bench, struct futex_rate *rate,
			     struct error *(*work)(struct member *member, void *context))
{
	u32 threads = rate->futex.threads;
	size_t size = (threads * rate->stride + 1) * sizeof(u32);
	struct crew crew = { .count = threads, .work = work, .context = rate, .pinned = true };

	TRY(memory_check((double)size));
	TRY(region_map(&rate->words, size, MAP_PRIVATE));
	return crew_rates(&crew, bench, rate->runtime_ns, threads, &rate->rates);
}

struct error *bench_futex_hash(struct bench *bench, char **argv)
{
	CLEANUP(futex_rate_deinit)
	struct futex_rate rate = { .runtime_ns = DEFAULT_RUNTIME_NS, .futexes = 1024 };

	TRY(futex_prepare(bench, hash_table, &rate, &rate.futex, argv));
	rate.stride = rate.futexes;
	bench_text(bench,
		   "Run summary [PID %d]: %u threads, each operating on %u [%s] futexes for %g "
		   "secs.\n\n",
		   getpid(), rate.futex.threads, rate.futexes, futex_kind(&rate.futex),
		   to_seconds(rate.runtime_ns));
	TRY(measure(bench, &rate, probe_buckets));
	for (u32 i = 0; !rate.futex.silent && i < rate.rates.count; i++)
		bench_text(bench, "[thread %2u] futexes: %p ... %p [ %.0f ops/sec ]\n", i,
			   (void *)words_of(&rate, i), (void *)(words_of(&rate, i + 1) - 1),
			   rate.rates.items[i]);
	crew_print_average(bench, &rate.rates, rate.runtime_ns, !rate.futex.silent);
	return NULL;
}

struct error *bench_futex_lock_pi(struct bench *bench, char **argv)
{
	CLEANUP(futex_rate_deinit) struct futex_rate rate = { .runtime_ns = DEFAULT_RUNTIME_NS };

	TRY(futex_prepare(bench, lock_table, &rate, &rate.futex, argv));
	rate.stride = rate.lock_each ? WORDS_IN_CACHE_LINE : 0;
	bench_text(bench,
		   "Run summary [PID %d]: %u threads doing pi lock/unlock pairing for %g secs.\n\n",
		   getpid(), rate.futex.threads, to_seconds(rate.runtime_ns));
	TRY(measure(bench, &rate, take_turns));
	for (u32 i = 0; !rate.futex.silent && i < rate.rates.count; i++)
		bench_text(bench, "[thread %3u] futex: %p [ %.0f ops/sec ]\n", i,
			   (void *)words_of(&rate, i), rate.rates.items[i]);
	crew_print_average(bench, &rate.rates, rate.runtime_ns, !rate.futex.silent);
	return NULL;
}
