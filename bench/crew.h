/*
 * Threads or processes that start their work at the same moment, so that creating them is not
 * timed. What they count lies in shared memory. A member that fails stops the crew, and its error
 * becomes the crew's. Processes do not outlive the thread that started them.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "bench/bench.h"
#include "bench/machine.h"

#define MEMBER_MESSAGE_BYTES 160

/* Aligned so that two members share no cache line, nor a pair that is fetched together. */
struct member {
	_Alignas(128) struct crew *crew;
	u32 index;
	pid_t tid;
	u64 operations;
	/* From its own start to its own end. */
	u64 elapsed_ns;

	u64 start_ns;
	bool arrived;
	pthread_t thread;
	/* A process that has not been waited for, or 0. */
	pid_t child;
	char failure[MEMBER_MESSAGE_BYTES];
};

struct crew_signals {
	atomic_uint arrived;
	atomic_uint released;
	atomic_bool stopping;
	struct member members[];
};

/* The caller sets the first five fields and zeroes the rest. */
struct crew {
	u32 count;
	/* Prepares, calls member_begin, and then does what is measured. */
	struct error *(*work)(struct member *member, void *context);
	void *context;
	bool processes;
	/* Each member gets one of the allowed CPUs, in turn. */
	bool pinned;

	struct region region;
	struct crew_signals *signals;
	struct member *members;
	number_set cpus;
	u32 started;
	u32 joined;
};

/* Returns when every member is in member_begin. */
MUST_CHECK struct error *crew_start(struct crew *crew);
void crew_release(struct crew *crew);
/* False once the crew is stopping, which includes that one of its processes was killed. */
bool crew_poll(struct crew *crew);
/* Waits for all members to end. Their counts last until crew_deinit. */
MUST_CHECK struct error *crew_join(struct crew *crew);
/* Stops and joins the crew if need be. It may then be started again. */
void crew_deinit(struct crew *crew);

/* Waits for the release. If that returns false, the work was called off. */
MUST_CHECK bool member_begin(struct member *member);

static inline bool crew_goes_on(const struct crew *crew)
{
	return !atomic_load_explicit(&crew->signals->stopping, memory_order_relaxed);
}

static inline bool member_goes_on(const struct member *member)
{
	return crew_goes_on(member->crew);
}

/* A timed_run for a crew whose members end by themselves: from the release to the last end. */
timed_run crew_time;

/*
 * Runs a crew for `runtime_ns`, as often as --repeat says. Gives the mean operations a second of
 * each of its first `counted` members.
 */
MUST_CHECK struct error *crew_rates(struct crew *crew, struct bench *bench, u64 runtime_ns,
				    u32 counted, figures *rates);
/* Prints the mean of the rates, after an empty line if `gap` is set. */
void crew_print_average(struct bench *bench, const figures *rates, u64 runtime_ns, bool gap);

/* `value2` is a count or the address of a timeout, by the operation. */
static inline long futex(void *word, int operation, u32 value, uintptr_t value2, void *word2)
{
	return syscall(SYS_futex, word, operation, value, value2, word2, 0);
}
