#include "bench/crew.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "util/base/clock.h"

#define STACK_BYTES (256 * 1024)
/* How soon the starter notices a member that failed or was killed. */
#define POLL_NS (20 * NSEC_PER_MSEC)

/* Asks members that poll member_goes_on to end. */
static void crew_stop(struct crew *crew)
{
	crew->signals->stopping = true;
}

static void arrive(struct member *member)
{
	struct crew_signals *signals = member->crew->signals;

	if (!member->arrived && ++signals->arrived == member->crew->count)
		futex(&signals->arrived, FUTEX_WAKE, 1, 0, NULL);
	member->arrived = true;
}

bool member_begin(struct member *member)
{
	struct crew_signals *signals = member->crew->signals;

	arrive(member);
	while (!signals->released)
		futex(&signals->released, FUTEX_WAIT, 0, 0, NULL);
	member->start_ns = clock_ns(CLOCK_MONOTONIC);
	return member_goes_on(member);
}

static void *run_member(void *argument)
{
	struct member *member = argument;
	struct crew *crew = member->crew;
	struct error *error = NULL;

	member->tid = gettid();
	if (crew->cpus.count)
		error = thread_bind(&crew->cpus.items[member->index % crew->cpus.count], 1);
	error = error ?: crew->work(member, crew->context);
	member->elapsed_ns = clock_ns(CLOCK_MONOTONIC) - member->start_ns;
	if (error) {
		snprintf(member->failure, sizeof(member->failure), "%s", error->message);
		error_free(error);
		crew_stop(crew);
	}
	arrive(member);
	return NULL;
}

/* These two return 0 or an errno. */
static int start_process(struct member *member)
{
	pid_t parent = getpid();
	pid_t child = fork();

	if (child < 0)
		return errno;
	if (child) {
		member->child = child;
		return 0;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		run_member(member);
	_exit(*member->failure ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int start_thread(struct member *member)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	int errnum = pthread_create(&member->thread, &attributes, run_member, member);

	pthread_attr_destroy(&attributes);
	return errnum;
}

/* Waits for one process. After a bad end the others might block forever, so they are killed. */
static bool reap(struct crew *crew, int flags)
{
	int status;
	pid_t child = TEMP_FAILURE_RETRY(waitpid(-1, &status, flags));
	struct member *ended = NULL;

	for (u32 i = 0; child > 0 && !ended && i < crew->started; i++)
		if (crew->members[i].child == child)
			ended = &crew->members[i];
	if (!ended)
		return child > 0;
	ended->child = 0;
	crew->joined++;
	if (!status)
		return true;
	if (crew_goes_on(crew))
		snprintf(ended->failure, sizeof(ended->failure), "process %d ended early: %s",
			 child, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
	crew_stop(crew);
	for (u32 i = 0; i < crew->started; i++)
		if (crew->members[i].child)
			kill(crew->members[i].child, SIGKILL);
	return true;
}

bool crew_poll(struct crew *crew)
{
	if (crew->processes)
		reap(crew, WNOHANG);
	return crew_goes_on(crew);
}

static struct error *await_arrivals(struct crew *crew)
{
	const struct timespec poll = { .tv_nsec = POLL_NS };

	for (u32 arrived; (arrived = crew->signals->arrived) < crew->count && crew_poll(crew);)
		futex(&crew->signals->arrived, FUTEX_WAIT, arrived, (uintptr_t)&poll, NULL);
	if (crew_goes_on(crew))
		return NULL;
	crew_release(crew);
	return crew_join(crew);
}

struct error *crew_start(struct crew *crew)
{
	TRY(region_map(&crew->region, sizeof(*crew->signals) + crew->count * sizeof(struct member),
		       MAP_SHARED));
	crew->signals = crew->region.start;
	crew->members = crew->signals->members;
	if (crew->pinned)
		cpus_allowed(&crew->cpus);
	/* If we were started with SIGCHLD ignored, the kernel would discard exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	for (; crew->started < crew->count; crew->started++) {
		struct member *member = &crew->members[crew->started];

		*member = (struct member){ .crew = crew, .index = crew->started };

		int errnum = crew->processes ? start_process(member) : start_thread(member);

		if (errnum)
			return error_errno(errnum, "cannot start %s %u of %u",
					   crew->processes ? "process" : "thread",
					   crew->started + 1, crew->count);
	}
	return await_arrivals(crew);
}

void crew_release(struct crew *crew)
{
	crew->signals->released = true;
	futex(&crew->signals->released, FUTEX_WAKE, INT_MAX, 0, NULL);
}

struct error *crew_join(struct crew *crew)
{
	while (crew->joined < crew->started)
		if (!crew->processes)
			pthread_join(crew->members[crew->joined++].thread, NULL);
		else if (!reap(crew, 0))
			return error_errno(errno, "cannot wait for a process");
	for (u32 i = 0; i < crew->started; i++)
		if (*crew->members[i].failure)
			return error_new("%s", crew->members[i].failure);
	return NULL;
}

void crew_deinit(struct crew *crew)
{
	if (crew->signals) {
		crew_stop(crew);
		crew_release(crew);
		error_free(crew_join(crew));
	}
	region_unmap(&crew->region);
	vec_deinit(&crew->cpus);
	crew->signals = NULL;
	crew->started = crew->joined = 0;
}

struct error *crew_time(void *context, u64 *elapsed_ns)
{
	CLEANUP(crew_deinit) struct crew crew = *(struct crew *)context;

	TRY(crew_start(&crew));

	u64 start_ns = clock_ns(CLOCK_MONOTONIC);

	crew_release(&crew);
	TRY(crew_join(&crew));
	*elapsed_ns = 0;
	for (const struct member *member = crew.members; member < crew.members + crew.count;
	     member++)
		*elapsed_ns = MAX(*elapsed_ns, member->start_ns + member->elapsed_ns - start_ns);
	return NULL;
}

/* Gives the time that really passed, which a busy machine makes longer. */
static struct error *run_for(struct crew *crew, u64 runtime_ns, u64 *elapsed_ns)
{
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);

	crew_release(crew);
	for (u64 passed_ns = 0; passed_ns < runtime_ns && crew_goes_on(crew);
	     passed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns)
		nanosleep(&(struct timespec){ .tv_nsec = (long)MIN(runtime_ns - passed_ns,
								   10 * POLL_NS) },
			  NULL);
	crew_stop(crew);
	*elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	return crew_join(crew);
}

struct error *crew_rates(struct crew *crew, struct bench *bench, u64 runtime_ns, u32 counted,
			 figures *rates)
{
	AUTO_VEC figures totals = {};
	u32 runs = bench->repeat ?: 1;

	while (totals.count < runs) {
		CLEANUP(crew_deinit) struct crew running = *crew;
		double *total = vec_push(&totals, 0);
		u64 elapsed_ns;

		TRY(crew_start(&running));
		TRY(bench_flush(bench));
		TRY(run_for(&running, runtime_ns, &elapsed_ns));
		for (u32 i = 0; i < counted; i++) {
			double rate =
				(double)running.members[i].operations / to_seconds(elapsed_ns);

			*vec_at_grown(rates, i) += rate / runs;
			*total += rate;
		}
		if (runs > 1)
			bench_text(bench, "# Run %zu: %.0f ops/sec in all\n", totals.count, *total);
	}
	json_set_u64(bench->result, "threads", counted);
	json_set_double(bench->result, "runtime_seconds", to_seconds(runtime_ns));
	bench_keep(bench, "total_ops_per_second", &totals);
	bench_simple(bench, "%.0f\n", bench_keep(bench, "thread_ops_per_second", rates).mean);
	return NULL;
}

void crew_print_average(struct bench *bench, const figures *rates, u64 runtime_ns, bool gap)
{
	struct summary rate = figures_summarize(rates);

	bench_text(bench, "%sAveraged %.0f operations/sec (+- %.2f%%), total secs = %g\n",
		   gap ? "\n" : "", rate.mean, rate.error_percent, to_seconds(runtime_ns));
}
