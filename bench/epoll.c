/* How epoll scales with threads: `wait` takes events, and `ctl` changes the interest list. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "bench/crew.h"
#include "bench/random.h"
#include "util/base/log.h"
#include "util/base/workers.h"

/* The kernel refuses longer chains of epoll instances. */
#define MAX_NESTING 4

struct epoll_bench {
	u32 threads;
	u32 fds_each;
	u32 nesting;
	u64 runtime_ns;
	bool unpinned;
	bool random;
	bool queue_each;
	bool nonblocking;
	bool edge;
	bool oneshot;

	/* The eventfds, thread by thread. */
	fd_list sources;
	/* One for all threads, or one each. */
	fd_list queues;
	/* The instances above the queues, and the eventfd that ends all waits. */
	fd_list others;
	int stop_fd;
	figures rates;
};

#define OPTIONS struct epoll_bench
static const struct option_spec ctl_table[] = {
	OPT_TASKS('t', "threads", threads,
		  "threads (default: one for each CPU, less wait's writer)"),
	OPT_SECONDS('r', "runtime", runtime_ns, "how long to run (default: 8)"),
	OPT_COUNT('f', "nfds", fds_each, "descriptors for each thread (default: 64)"),
	OPT_VALUE('N', "nested", "n", nesting, "epoll instances to stack above the one in use"),
	OPT_FLAG('n', "noaffinity", unpinned, "do not pin threads to CPUs"),
	OPT_FLAG('R', "randomize", random, "take descriptors in random order"),
	OPT_VERBOSE,
	{},
};

static const struct option_spec wait_table[] = {
	{ .group = ctl_table },
	OPT_FLAG('m', "multiq", queue_each, "give each thread an epoll instance of its own"),
	OPT_FLAG('B', "nonblocking", nonblocking, "poll, and never sleep in epoll_wait"),
	OPT_FLAG('E', "edge", edge, "use edge-triggered events"),
	OPT_FLAG('S', "oneshot", oneshot, "use EPOLLONESHOT, and rearm after each event"),
	{},
};

static void epoll_bench_deinit(struct epoll_bench *epoll)
{
	fd_list_close(&epoll->others);
	fd_list_close(&epoll->queues);
	fd_list_close(&epoll->sources);
	vec_deinit(&epoll->rates);
}

static struct error *control(int queue, int operation, int fd, u32 events)
{
	if (epoll_ctl(queue, operation, fd, &(struct epoll_event){ events, { .fd = fd } }))
		return error_errno(errno, "cannot change what epoll watches");
	return NULL;
}

static int queue_of(const struct epoll_bench *epoll, size_t thread)
{
	return epoll->queues.items[epoll->queue_each ? thread : 0];
}

static int *sources_of(const struct epoll_bench *epoll, size_t thread)
{
	return epoll->sources.items + thread * epoll->fds_each;
}

static u32 wanted_events(const struct epoll_bench *epoll)
{
	return EPOLLIN | (epoll->edge ? EPOLLET : 0) | (epoll->oneshot ? EPOLLONESHOT : 0);
}

static struct error *open_queue(struct epoll_bench *epoll)
{
	TRY(fd_list_add(&epoll->queues, epoll_create1(0), "an epoll instance"));

	int inner = *vec_last(&epoll->queues);

	for (u32 level = 0; level < epoll->nesting; level++) {
		TRY(fd_list_add(&epoll->others, epoll_create1(0), "an epoll instance"));
		TRY(control(*vec_last(&epoll->others), EPOLL_CTL_ADD, inner, EPOLLIN));
		inner = *vec_last(&epoll->others);
	}
	return NULL;
}

static struct error *prepare(struct bench *bench, const struct option_spec *table,
			     struct epoll_bench *epoll, char **argv)
{
	epoll->fds_each = 64;
	epoll->runtime_ns = 8 * NSEC_PER_SEC;
	TRY(bench_parse(bench, table, epoll, argv));
	if (epoll->nesting > MAX_NESTING)
		return error_usage("the kernel nests epoll instances at most %d deep", MAX_NESTING);
	while (epoll->queues.count < (epoll->queue_each ? epoll->threads : 1))
		TRY(open_queue(epoll));
	while (epoll->sources.count < (u64)epoll->threads * epoll->fds_each)
		TRY(fd_list_add(&epoll->sources, eventfd(0, EFD_NONBLOCK), "an eventfd"));
	log_debug("%zu eventfds in %zu epoll instances, each under %u more", epoll->sources.count,
		  epoll->queues.count, epoll->nesting);
	json_set_u64(bench->result, "descriptors_per_thread", epoll->fds_each);
	return NULL;
}

/* The position after `previous` among `count`. */
static size_t next_index(const struct epoll_bench *epoll, size_t previous, size_t count, u64 *seed)
{
	return (epoll->random ? random_next(seed) : previous + 1) % count;
}

static struct error *write_events(struct member *member, const struct epoll_bench *epoll)
{
	eventfd_t stale;
	u64 seed = 0;

	eventfd_read(epoll->stop_fd, &stale);
	if (member_begin(member))
		for (size_t i = 0; member_goes_on(member);
		     i = next_index(epoll, i, epoll->sources.count, &seed))
			eventfd_write(epoll->sources.items[i], 1);
	eventfd_write(epoll->stop_fd, 1);
	return NULL;
}

/* The last member writes the events that the others take. */
static struct error *take_events(struct member *member, void *context)
{
	const struct epoll_bench *epoll = context;

	if (member->index == epoll->threads)
		return write_events(member, epoll);
	if (!member_begin(member))
		return NULL;
	for (int queue = queue_of(epoll, member->index); member_goes_on(member);) {
		struct epoll_event event;
		eventfd_t value;
		int ready = epoll_wait(queue, &event, 1, epoll->nonblocking ? 0 : -1);

		if (ready < 0 && errno != EINTR)
			return error_errno(errno, "cannot wait for events");
		if (ready <= 0 || event.data.fd == epoll->stop_fd)
			continue;
		/* Another thread may have been given the same event, and been quicker. */
		member->operations += !eventfd_read(event.data.fd, &value);
		if (epoll->oneshot)
			TRY(control(queue, EPOLL_CTL_MOD, event.data.fd, wanted_events(epoll)));
	}
	return NULL;
}

/* One operation adds a descriptor, changes it and removes it. */
static struct error *change_interests(struct member *member, void *context)
{
	const struct epoll_bench *epoll = context;
	const int *fds = sources_of(epoll, member->index);
	int queue = queue_of(epoll, member->index);
	u64 seed = member->index;

	if (!member_begin(member))
		return NULL;
	for (size_t i = 0; member_goes_on(member);
	     i = next_index(epoll, i, epoll->fds_each, &seed)) {
		TRY(control(queue, EPOLL_CTL_ADD, fds[i], EPOLLIN));
		TRY(control(queue, EPOLL_CTL_MOD, fds[i], EPOLLOUT));
		TRY(control(queue, EPOLL_CTL_DEL, fds[i], 0));
		member->operations++;
	}
	return NULL;
}

static struct error *measure(struct bench *bench, struct epoll_bench *epoll, struct crew crew,
			     const char *activity)
{
	crew.context = epoll;
	crew.pinned = !epoll->unpinned;
	bench_text(
		bench, "Run summary [PID %d]: %u threads %s %u file-descriptors for %g secs.\n\n",
		getpid(), epoll->threads, activity, epoll->fds_each, to_seconds(epoll->runtime_ns));
	return crew_rates(&crew, bench, epoll->runtime_ns, epoll->threads, &epoll->rates);
}

static void print_thread(struct bench *bench, const struct epoll_bench *epoll, u32 thread)
{
	bench_text(bench, "[thread %2u] fdmap: %p ... %p ", thread,
		   (void *)sources_of(epoll, thread), (void *)(sources_of(epoll, thread + 1) - 1));
}

struct error *bench_epoll_wait(struct bench *bench, char **argv)
{
	CLEANUP(epoll_bench_deinit)
	struct epoll_bench epoll = { .threads = (u32)workers_available() - 1 ?: 1 };

	TRY(prepare(bench, wait_table, &epoll, argv));
	TRY(fd_list_add(&epoll.others, eventfd(0, EFD_NONBLOCK), "an eventfd"));
	epoll.stop_fd = *vec_last(&epoll.others);
	vec_for_each(queue, &epoll.queues)
		TRY(control(*queue, EPOLL_CTL_ADD, epoll.stop_fd, EPOLLIN));
	for (size_t i = 0; i < epoll.sources.count; i++)
		TRY(control(queue_of(&epoll, i / epoll.fds_each), EPOLL_CTL_ADD,
			    epoll.sources.items[i], wanted_events(&epoll)));
	TRY(measure(bench, &epoll, (struct crew){ .count = epoll.threads + 1, .work = take_events },
		    "monitoring on"));
	for (u32 i = 0; i < epoll.rates.count; i++) {
		print_thread(bench, &epoll, i);
		bench_text(bench, "[ %.0f ops/sec ]\n", epoll.rates.items[i]);
	}
	crew_print_average(bench, &epoll.rates, epoll.runtime_ns, true);
	return NULL;
}

struct error *bench_epoll_ctl(struct bench *bench, char **argv)
{
	static const char *const operations[] = { "ADD", "MOD", "DEL" };
	CLEANUP(epoll_bench_deinit)
	struct epoll_bench epoll = { .threads = (u32)workers_available() };

	TRY(prepare(bench, ctl_table, &epoll, argv));
	TRY(measure(bench, &epoll,
		    (struct crew){ .count = epoll.threads, .work = change_interests },
		    "doing epoll_ctl ops"));

	double seconds = to_seconds(epoll.runtime_ns);
	struct summary rate = figures_summarize(&epoll.rates);

	for (u32 i = 0; i < epoll.rates.count; i++) {
		double count = epoll.rates.items[i] * seconds;

		print_thread(bench, &epoll, i);
		bench_text(bench, "[ add: %.0f ops; mod: %.0f ops; del: %.0f ops ]\n", count, count,
			   count);
	}
	bench_text(bench, "\n");
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		bench_text(bench, "Averaged %.0f %s operations (+- %.2f%%)\n", rate.mean * seconds,
			   operations[i], rate.error_percent);
	return NULL;
}
