#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mman.h>

#include "bench/crew.h"
#include "bench/numa.h"
#include "bench/random.h"
#include "util/base/clock.h"

#define MAX_NODES 1024
#define BITS_IN_LONG (CHAR_BIT * sizeof(long))
/* A random walk jumps after this many words. */
#define STRETCH_WORDS 1024
#define WATCH_US 10000

struct task_state {
	struct numa_task totals;
	/* Where it last ran, plus 1. */
	atomic_uint node;
};

/* In memory that all the processes share. */
struct board {
	pthread_mutex_t start_lock;
	atomic_uint finished;
	atomic_bool converged;
	struct task_state tasks[];
};

/* Each process has a copy, in which it fills in the last fields. */
struct numa_run {
	const struct numa_options *options;
	const struct numa_library *library;
	number_set allowed;
	struct region global;
	struct region board_region;
	struct board *board;

	const struct member *process;
	struct region process_memory;
	pthread_mutex_t process_lock;
};

static void numa_run_deinit(struct numa_run *run)
{
	vec_deinit(&run->allowed);
	region_unmap(&run->global);
	region_unmap(&run->board_region);
}

/* Moves the caller to where `task` belongs, or lets it go anywhere. */
static struct error *place(const struct numa_run *run, size_t task)
{
	const struct numa_options *options = run->options;
	unsigned long nodes[MAX_NODES / BITS_IN_LONG] = {};

	if (task < options->cpus.count)
		TRY(thread_bind(&options->cpus.items[task], 1));
	else
		TRY(thread_bind(run->allowed.items, run->allowed.count));
	if (task >= options->nodes.count) {
		/* A thread inherits the policy of its process's first task. */
		if (options->nodes.count)
			run->library->set_policy(MPOL_DEFAULT, NULL, 0);
		return NULL;
	}

	u32 node = options->nodes.items[task];

	if (node < MAX_NODES)
		nodes[node / BITS_IN_LONG] = 1UL << node % BITS_IN_LONG;
	if (run->library->set_policy(MPOL_BIND, nodes, MAX_NODES + 1))
		return error_errno(errno, "cannot take memory from node %u", node);
	return NULL;
}

/* A page lies on the node of the task that touches it first. */
static struct error *allocate(const struct numa_run *run, struct region *region, size_t size,
			      int sharing)
{
	const struct numa_options *options = run->options;
	u64 seed = size;

	TRY(region_map(region, size, sharing));
	if (!size)
		return NULL;
	madvise(region->start, size, options->page_advice);
	if (options->init_on_first_cpu)
		TRY(thread_bind(run->allowed.items, 1));
	if (options->init_zero)
		memset(region->start, 0, size);
	else if (options->init_random)
		for (size_t i = 0; i < size / sizeof(u64); i++)
			((u64 *)region->start)[i] = random_next(&seed);
	return NULL;
}

/* Tasks race on shared words on purpose: only the traffic matters. */
static void visit(const struct numa_options *options, volatile u64 *words, size_t count,
		  bool backwards)
{
	ptrdiff_t step = backwards ? -1 : 1;
	ptrdiff_t at = backwards ? (ptrdiff_t)count - 1 : 0;
	bool reads = options->reads;
	bool writes = options->writes;

	for (u64 sum = 1; count--; at += step) {
		if (reads)
			sum += words[at];
		if (writes)
			words[at] = sum;
	}
}

/* Goes over `size` bytes once, or over as many at random places. */
static void work_on(const struct numa_options *options, u64 *words, size_t size, bool backwards,
		    u64 *seed)
{
	size_t count = size / sizeof(u64);
	size_t stretches = ALIGN_UP(count, STRETCH_WORDS) / STRETCH_WORDS;

	for (size_t i = 0; i < stretches; i++) {
		size_t in_order = backwards ? stretches - 1 - i : i;
		size_t length = MIN(STRETCH_WORDS, count - in_order * STRETCH_WORDS);
		bool jumps = options->random_walk && length == STRETCH_WORDS;
		u64 *start =
			words + STRETCH_WORDS * (jumps ? random_next(seed) % (count / STRETCH_WORDS)
						       : in_order);

		if (options->only_memset)
			memset(start, 0, length * sizeof(u64));
		else
			visit(options, start, length, backwards);
	}
}

static u64 work_one_loop(struct numa_run *run, const struct region *own, u64 loop, u64 *seed)
{
	const struct numa_options *options = run->options;
	bool backwards = options->backwards && loop % 2;

	work_on(options, run->global.start, run->global.size, backwards, seed);
	work_on(options, run->process_memory.start, run->process_memory.size, backwards, seed);
	work_on(options, own->start, own->size, backwards, seed);
	if (options->locked_bytes) {
		pthread_mutex_lock(&run->process_lock);
		work_on(options, run->process_memory.start, options->locked_bytes, backwards, seed);
		pthread_mutex_unlock(&run->process_lock);
	}
	return run->global.size + run->process_memory.size + own->size + options->locked_bytes;
}

/* Sends the first task to the far end of the machine, and lets it find its way back. */
static struct error *perturb(const struct numa_run *run)
{
	bool is_low = (u32)sched_getcpu() < run->allowed.items[run->allowed.count / 2];

	TRY(thread_bind(is_low ? vec_last(&run->allowed) : run->allowed.items, 1));
	return place(run, 0);
}

static struct error *work_until_done(struct numa_run *run, const struct member *member, size_t task,
				     const struct region *own)
{
	const struct numa_options *options = run->options;
	struct task_state *state = &run->board->tasks[task];
	u64 perturbed_ns = 0;
	u64 seed = task;

	for (u64 loop = 0; !options->loops || loop < options->loops; loop++) {
		u32 node = 0;

		state->totals.bytes += work_one_loop(run, own, loop, &seed);
		if (options->pause_us)
			usleep(options->pause_us);
		getcpu(NULL, &node);
		state->node = node + 1;

		u64 elapsed_ns = state->totals.elapsed_ns =
			clock_ns(CLOCK_MONOTONIC) - member->start_ns;

		if (elapsed_ns >= options->runtime_ns || run->board->converged ||
		    !member_goes_on(run->process))
			break;
		if (!task && options->perturb_ns &&
		    elapsed_ns - perturbed_ns >= options->perturb_ns) {
			TRY(perturb(run));
			perturbed_ns = elapsed_ns;
		}
	}
	return NULL;
}

static struct error *set_up(struct numa_run *run, size_t task, struct region *memory, size_t size)
{
	if (run->options->serial_start)
		pthread_mutex_lock(&run->board->start_lock);

	struct error *error = place(run, task) ?: allocate(run, memory, size, MAP_PRIVATE);

	if (run->options->serial_start)
		pthread_mutex_unlock(&run->board->start_lock);
	return error ?: place(run, task);
}

static struct error *run_thread(struct member *member, void *context)
{
	struct numa_run *run = context;
	size_t task = (size_t)run->process->index * run->options->threads + member->index;
	CLEANUP(region_unmap) struct region own = {};

	TRY(set_up(run, task, &own, run->options->thread_bytes));
	return member_begin(member) ? work_until_done(run, member, task, &own) : NULL;
}

static struct error *run_process(struct member *member, void *context)
{
	struct numa_run *run = context;
	const struct numa_options *options = run->options;
	CLEANUP(crew_deinit)
	struct crew threads = { .count = options->threads, .work = run_thread, .context = run };

	run->process = member;
	TRY(set_up(run, (size_t)member->index * options->threads, &run->process_memory,
		   options->process_bytes));
	TRY(crew_start(&threads));
	if (!member_begin(member))
		return NULL;
	crew_release(&threads);
	TRY(crew_join(&threads));
	run->board->finished++;
	return NULL;
}

/* The processes whose threads all last ran on one node. */
static u32 count_converged(const struct numa_run *run)
{
	u32 threads = run->options->threads;
	u32 converged = 0;

	for (size_t process = 0; process < run->options->processes; process++) {
		const struct task_state *tasks = run->board->tasks + process * threads;
		u32 together = 0;

		for (u32 i = 0; i < threads; i++)
			together += tasks[i].node && tasks[i].node == tasks[0].node;
		converged += together == threads;
	}
	return converged;
}

static struct error *watch(struct bench *bench, const struct numa_run *run, struct crew *crew,
			   u64 *converged_ns)
{
	const struct numa_options *options = run->options;
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);
	u32 shown = 0;

	for (bool last = false; !last; usleep(WATCH_US)) {
		last = run->board->finished == crew->count || !crew_poll(crew);

		u32 converged = count_converged(run);
		u64 elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;

		if (options->show_convergence && converged != shown)
			bench_text(bench,
				   " # %8.3f secs: %u of %u processes are on one node each\n",
				   to_seconds(elapsed_ns), converged, crew->count);
		TRY(bench_flush(bench));
		shown = converged;
		if (converged == crew->count && !*converged_ns) {
			*converged_ns = elapsed_ns;
			run->board->converged = options->until_converged;
		}
	}
	return NULL;
}

static struct error *open_board(struct numa_run *run, size_t tasks)
{
	pthread_mutexattr_t shared;

	TRY(region_map(&run->board_region, sizeof(struct board) + tasks * sizeof(struct task_state),
		       MAP_SHARED));
	run->board = run->board_region.start;
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&run->board->start_lock, &shared);
	pthread_mutexattr_destroy(&shared);
	return NULL;
}

struct error *numa_run(struct bench *bench, const struct numa_options *options,
		       const struct numa_library *library, struct numa_result *result)
{
	size_t tasks = (size_t)options->processes * options->threads;
	CLEANUP(numa_run_deinit)
	struct numa_run run = { .options = options,
				.library = library,
				.process_lock = PTHREAD_MUTEX_INITIALIZER };
	CLEANUP(crew_deinit)
	struct crew crew = {
		.count = options->processes, .work = run_process, .context = &run, .processes = true
	};

	cpus_allowed(&run.allowed);
	TRY(open_board(&run, tasks));
	TRY(allocate(&run, &run.global, options->global_bytes, MAP_SHARED));
	TRY(thread_bind(run.allowed.items, run.allowed.count));
	TRY(crew_start(&crew));
	TRY(bench_flush(bench));
	crew_release(&crew);
	if (options->show_convergence || options->until_converged)
		TRY(watch(bench, &run, &crew, &result->converged_ns));
	TRY(crew_join(&crew));
	for (size_t i = 0; i < tasks; i++)
		vec_push(&result->tasks, run.board->tasks[i].totals);
	return NULL;
}
