/* How long it takes to get sleeping threads off a futex: `wake`, `wake-parallel` and `requeue`. */
#include <errno.h>
#include <limits.h>

#include "bench/futex.h"
#include "util/base/clock.h"
#include "util/base/file.h"

#define DEFAULT_RUNS 10

struct futex_wake {
	struct futex_options futex;
	/* Threads to move with each call. */
	u32 batch;
	u32 wakers;
	bool broadcast;
	bool inherit_priority;

	struct crew *sleepers;
	atomic_uint about_to_sleep;
	atomic_uint word;
	u32 second_word;
};

/* Moves all the sleepers, and gives the milliseconds that each mover took. */
typedef struct error *mover(struct futex_wake *wake, figures *times_ms);

#define OPTIONS struct futex_wake
static const struct option_spec wake_table[] = {
	OPT_GROUP(futex, futex_option_table),
	OPT_TASKS('w', "nwakes", batch, "threads to wake with each call (default: 1)"),
	{},
};

static const struct option_spec parallel_table[] = {
	OPT_GROUP(futex, futex_option_table),
	OPT_TASKS('w', "nwakers", wakers, "waking threads (default: one for each sleeper)"),
	{},
};

static const struct option_spec requeue_table[] = {
	OPT_GROUP(futex, futex_option_table),
	OPT_TASKS('q', "nrequeue", batch, "threads to requeue with each call (default: 1)"),
	OPT_FLAG('B', "broadcast", broadcast, "requeue all threads with one call"),
	OPT_FLAG('p', "pi", inherit_priority, "requeue to a priority-inheriting futex"),
	{},
};

static long call(struct futex_wake *wake, void *word, int operation, u32 value, u32 value2)
{
	return futex(word, futex_operation(&wake->futex, operation), value, value2,
		     &wake->second_word);
}

static struct error *sleep_on_word(struct member *member, void *context)
{
	struct futex_wake *wake = context;
	int wait = wake->inherit_priority ? FUTEX_WAIT_REQUEUE_PI : FUTEX_WAIT;

	if (!member_begin(member))
		return NULL;
	wake->about_to_sleep++;
	while (call(wake, &wake->word, wait, 0, 0)) {
		if (wake->word)
			return NULL;
		if (errno != EINTR && errno != EAGAIN)
			return error_errno(errno, "cannot wait on a futex");
	}
	if (wake->inherit_priority && call(wake, &wake->second_word, FUTEX_UNLOCK_PI, 0, 0))
		return error_errno(errno, "cannot unlock a PI futex");
	return NULL;
}

static bool is_awake(pid_t tid)
{
	AUTO_FREE char *status = file_read_value("/proc/self/task/%d/status", tid);

	return status && !strstr(status, "\nState:\tS");
}

/* Otherwise the time would include waiting for threads that have not reached the futex yet. */
static void await_sleep(const struct futex_wake *wake)
{
	const struct crew *crew = wake->sleepers;

	for (u32 i = 0; i < crew->count && crew_goes_on(crew);)
		if (wake->about_to_sleep < crew->count || is_awake(crew->members[i].tid))
			usleep(100);
		else
			i++;
}

static struct error *move_threads(struct futex_wake *wake, int operation, u32 count)
{
	for (u32 moved = 0; moved < count && crew_goes_on(wake->sleepers);) {
		u32 batch = MIN(wake->batch, count - moved);
		/* A requeue to a PI futex must offer to wake exactly one thread. */
		u32 to_wake = operation == FUTEX_WAKE ? batch : operation == FUTEX_CMP_REQUEUE_PI;
		long result = call(wake, &wake->word, operation, to_wake, batch);

		if (result < 0 && errno != EAGAIN)
			return error_errno(errno, "cannot wake or requeue a futex's threads");
		moved += (u32)MAX(result, 0);
	}
	return NULL;
}

static struct error *time_move(struct futex_wake *wake, int operation, figures *times_ms)
{
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);

	TRY(move_threads(wake, operation, wake->futex.threads));
	vec_push(times_ms, 1e3 * to_seconds(clock_ns(CLOCK_MONOTONIC) - start_ns));
	return NULL;
}

static struct error *wake_all(struct futex_wake *wake, figures *times_ms)
{
	return time_move(wake, FUTEX_WAKE, times_ms);
}

static struct error *requeue_all(struct futex_wake *wake, figures *times_ms)
{
	return time_move(wake, wake->inherit_priority ? FUTEX_CMP_REQUEUE_PI : FUTEX_CMP_REQUEUE,
			 times_ms);
}

static struct error *wake_share(struct member *member, void *context)
{
	struct futex_wake *wake = context;

	return member_begin(member) ? move_threads(wake, FUTEX_WAKE, wake->batch) : NULL;
}

static struct error *wake_in_parallel(struct futex_wake *wake, figures *times_ms)
{
	CLEANUP(crew_deinit)
	struct crew wakers = { .count = wake->wakers, .work = wake_share, .context = wake };

	TRY(crew_start(&wakers));
	crew_release(&wakers);
	TRY(crew_join(&wakers));
	for (u32 i = 0; i < wakers.count; i++)
		vec_push(times_ms, 1e3 * to_seconds(wakers.members[i].elapsed_ns));
	return NULL;
}

static struct error *run_once(struct futex_wake *wake, mover *move, struct summary *time_ms)
{
	AUTO_VEC figures times_ms = {};
	CLEANUP(crew_deinit)
	struct crew sleepers = {
		.count = wake->futex.threads, .work = sleep_on_word, .context = wake, .pinned = true
	};

	wake->sleepers = &sleepers;
	wake->about_to_sleep = wake->word = 0;
	TRY(crew_start(&sleepers));
	crew_release(&sleepers);
	await_sleep(wake);

	struct error *error = move(wake, &times_ms);

	/* Lets go of those that were requeued, or that an error left behind. */
	wake->word = 1;
	call(wake, &wake->word, FUTEX_WAKE, INT_MAX, 0);
	if (!wake->inherit_priority)
		call(wake, &wake->second_word, FUTEX_WAKE, INT_MAX, 0);
	*time_ms = figures_summarize(&times_ms);
	return error_first(error, crew_join(&sleepers));
}

/* `deed` is what each run did, as in "Wokeup 2 of 2 threads". */
static struct error *measure(struct bench *bench, struct futex_wake *wake, mover *move,
			     const char *deed)
{
	AUTO_VEC figures runs_ms = {};
	struct summary time_ms;

	while (runs_ms.count < (bench->repeat ?: DEFAULT_RUNS)) {
		TRY(run_once(wake, move, &time_ms));
		vec_push(&runs_ms, time_ms.mean);
		if (wake->futex.silent)
			continue;
		bench_text(bench, "[Run %zu]: %s in %.4f ms", runs_ms.count, deed, time_ms.mean);
		if (wake->wakers)
			bench_text(bench, " (+-%.2f%%)", time_ms.error_percent);
		bench_text(bench, "\n");
	}
	json_set_u64(bench->result, "threads", wake->futex.threads);
	json_set_u64(bench->result, "threads_per_call", wake->batch);
	time_ms = bench_keep(bench, "milliseconds", &runs_ms);
	bench_text(bench, "%s in %.4f ms (+-%.2f%%)\n", deed, time_ms.mean, time_ms.error_percent);
	bench_simple(bench, "%.4f\n", time_ms.mean);
	return NULL;
}

static void print_blocking(struct bench *bench, struct futex_wake *wake)
{
	bench_text(bench, "Run summary [PID %d]: blocking on %u threads (at [%s] futex %p), ",
		   getpid(), wake->futex.threads, futex_kind(&wake->futex), (void *)&wake->word);
}

struct error *bench_futex_wake(struct bench *bench, char **argv)
{
	struct futex_wake wake = { .batch = 1 };

	TRY(futex_prepare(bench, wake_table, &wake, &wake.futex, argv));

	u32 threads = wake.futex.threads;
	AUTO_FREE char *deed = xasprintf("Wokeup %u of %u threads", threads, threads);

	wake.batch = MIN(wake.batch, threads);
	print_blocking(bench, &wake);
	bench_text(bench, "waking up %u at a time.\n\n", wake.batch);
	return measure(bench, &wake, wake_all, deed);
}

struct error *bench_futex_wake_parallel(struct bench *bench, char **argv)
{
	struct futex_wake wake = {};

	TRY(futex_prepare(bench, parallel_table, &wake, &wake.futex, argv));

	u32 threads = wake.futex.threads;

	wake.wakers = MIN(wake.wakers ?: threads, threads);
	if (threads % wake.wakers)
		return error_usage("%u threads cannot be shared evenly among %u wakers", threads,
				   wake.wakers);
	wake.batch = threads / wake.wakers;

	AUTO_FREE char *deed =
		xasprintf("Avg per-thread latency (waking %u/%u threads)", wake.batch, threads);

	print_blocking(bench, &wake);
	bench_text(bench, "%u threads waking up %u at a time.\n\n", wake.wakers, wake.batch);
	return measure(bench, &wake, wake_in_parallel, deed);
}

struct error *bench_futex_requeue(struct bench *bench, char **argv)
{
	struct futex_wake wake = { .batch = 1 };

	TRY(futex_prepare(bench, requeue_table, &wake, &wake.futex, argv));

	u32 threads = wake.futex.threads;
	AUTO_FREE char *deed = xasprintf("Requeued %u of %u threads", threads, threads);

	wake.batch = wake.broadcast ? threads : MIN(wake.batch, threads);
	bench_text(bench,
		   "Run summary [PID %d]: Requeuing %u threads (from [%s] %p to %s%p), %u at a "
		   "time.\n\n",
		   getpid(), threads, futex_kind(&wake.futex), (void *)&wake.word,
		   wake.inherit_priority ? "PI " : "", (void *)&wake.second_word, wake.batch);
	return measure(bench, &wake, requeue_all, deed);
}
