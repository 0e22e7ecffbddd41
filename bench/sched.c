/* The cost of waking another task and switching to it. */
#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>

#include "bench/crew.h"
#include "util/base/file.h"

/* A group has this many senders, and as many receivers. */
#define GROUP_SIDE 20
#define MESSAGE_BYTES 100

struct sched_bench {
	u32 loops;
	u32 groups;
	bool threads;
	bool pipes;
	/* For each channel, the end to read and then the end to write. */
	fd_list fds;
};

static void sched_bench_deinit(struct sched_bench *sched)
{
	fd_list_close(&sched->fds);
}

static struct error *open_channels(struct sched_bench *sched, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		int ends[2];

		if (sched->pipes ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
			return error_errno(errno, "cannot open channel %u of %u", i + 1, count);
		vec_push(&sched->fds, ends[0]);
		vec_push(&sched->fds, ends[1]);
	}
	return NULL;
}

static struct error *send_message(const struct sched_bench *sched, size_t channel, size_t size)
{
	static const char message[MESSAGE_BYTES];
	int errnum = write_all(sched->fds.items[2 * channel + 1], message, size);

	return errnum ? error_errno(errnum, "cannot send a message") : NULL;
}

static struct error *receive_message(const struct sched_bench *sched, size_t channel, size_t size)
{
	char message[MESSAGE_BYTES];

	while (size) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(sched->fds.items[2 * channel], message, size));

		if (got <= 0)
			return error_errno(got ? errno : EPIPE, "cannot receive a message");
		size -= (size_t)got;
	}
	return NULL;
}

static struct error *play_ping_pong(struct member *member, void *context)
{
	const struct sched_bench *sched = context;
	bool serves = member->index == 0;

	if (!member_begin(member))
		return NULL;
	for (u32 i = 0; i < sched->loops; i++) {
		if (serves)
			TRY(send_message(sched, 1, sizeof(int)));
		TRY(receive_message(sched, member->index, sizeof(int)));
		if (!serves)
			TRY(send_message(sched, 0, sizeof(int)));
	}
	return NULL;
}

/* A group's receivers come first, and each has a channel. Every sender writes to all of them. */
static struct error *exchange_messages(struct member *member, void *context)
{
	const struct sched_bench *sched = context;
	size_t first_channel = (size_t)member->index / (2 * GROUP_SIDE) * GROUP_SIDE;
	u32 place = member->index % (2 * GROUP_SIDE);

	if (!member_begin(member))
		return NULL;
	for (u64 i = 0; i < (u64)sched->loops * GROUP_SIDE; i++)
		TRY(place < GROUP_SIDE
			    ? receive_message(sched, first_channel + place, MESSAGE_BYTES)
			    : send_message(sched, first_channel + i % GROUP_SIDE, MESSAGE_BYTES));
	return NULL;
}

static const char *task_kind(const struct sched_bench *sched)
{
	return sched->threads ? "threads" : "processes";
}

static struct error *time_crew(struct bench *bench, struct sched_bench *sched, struct crew crew,
			       u64 operations)
{
	crew.context = sched;
	crew.processes = !sched->threads;
	json_set_u64(bench->result, task_kind(sched), crew.count);
	json_set_u64(bench->result, "loops", sched->loops);
	return bench_total_time(bench, crew_time, &crew, operations);
}

#define OPTIONS struct sched_bench
static const struct option_spec pipe_table[] = {
	OPT_COUNT('l', "loop", loops, "round trips (default: 1000000)"),
	OPT_FLAG('T', "threaded", threads, "use threads, not processes"),
	{},
};

static const struct option_spec messaging_table[] = {
	OPT_COUNT('g', "group", groups, "groups of 20 senders and 20 receivers (default: 10)"),
	OPT_COUNT('l', "nr_loops", loops,
		  "messages from each sender to each receiver (default: 100)"),
	OPT_FLAG('p', "pipe", pipes, "use pipes, not socket pairs"),
	OPT_FLAG('t', "thread", threads, "use threads, not processes"),
	{},
};

struct error *bench_sched_pipe(struct bench *bench, char **argv)
{
	CLEANUP(sched_bench_deinit) struct sched_bench sched = { .loops = 1000000, .pipes = true };

	TRY(bench_parse(bench, pipe_table, &sched, argv));
	TRY(open_channels(&sched, 2));
	TRY(bench_flush(bench));
	bench_text(bench, "# Executed %u pipe operations between two %s\n\n", sched.loops,
		   task_kind(&sched));
	return time_crew(bench, &sched, (struct crew){ .count = 2, .work = play_ping_pong },
			 sched.loops);
}

struct error *bench_sched_messaging(struct bench *bench, char **argv)
{
	CLEANUP(sched_bench_deinit) struct sched_bench sched = { .loops = 100, .groups = 10 };

	TRY(bench_parse(bench, messaging_table, &sched, argv));

	u64 tasks = (u64)sched.groups * 2 * GROUP_SIDE;

	if (tasks > BENCH_MAX_TASKS)
		return error_usage("%u groups are %" PRIu64 " tasks, above the limit of %d",
				   sched.groups, tasks, BENCH_MAX_TASKS);
	TRY(open_channels(&sched, sched.groups * GROUP_SIDE));
	TRY(bench_flush(bench));
	bench_text(bench,
		   "# %d sender and receiver %s per group\n# %u groups == %" PRIu64 " %s run\n\n",
		   GROUP_SIDE, task_kind(&sched), sched.groups, tasks, task_kind(&sched));
	return time_crew(bench, &sched,
			 (struct crew){ .count = (u32)tasks, .work = exchange_messages }, 0);
}
