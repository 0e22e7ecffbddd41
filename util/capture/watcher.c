#include "util/capture/watcher.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/base/clock.h"
#include "util/capture/blocked.h"
#include "util/capture/raw_stacks.h"
#include "util/capture/switch_rate.h"

#define TICK_MS 2
/* Where we take the CPU from a measured thread, whose switches would ring the bell for ever. */
#define SHARED_CPU_TICK_MS 4
/* A thread that is still on its way to sleep looks as if it ran. */
#define LOOKS_PER_WAIT 2
/* Most waits that are this young end before they are read, so few of them are tried. */
#define YOUNG_WAIT_NS (500 * NSEC_PER_USEC)
#define YOUNG_LOOK_INTERVAL_NS (10 * NSEC_PER_MSEC)
/* Less room than this may not hold a switch record after the record of a loss. */
#define SMALLEST_ROOM 128
/* Leaves room in a record for the rest of a note. */
#define LARGEST_COPY 65024
#define SWITCH_TYPES (1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE)

struct watched {
	s32 pid;
	s32 tid;
	/* Of its latest switch. Rings are read one after another, and some of them twice. */
	u64 switch_ns;
	u32 looks_left;
	bool is_queued;
	bool is_gone;
	/* No switch record says that it is blocked, so a note has to, even without a stack. */
	bool is_doubted;
};

struct watcher {
	const struct capture *capture;
	const struct wait_plan *plan;
	pthread_t thread;
	/* Ends the thread's sleep. */
	int event_fd;
	atomic_bool stopping;

	/* The thread's own. */
	VEC(u64) read_to;
	VEC(struct pollfd) polls;
	struct output peeked;
	u8 *stack;
	bool has_warned;
	u64 last_young_look_ns;
	/* The events that sample switches and wakeups are on. */
	bool is_sampling;
	/* It has just taken the CPU from a measured thread. */
	bool shares_cpu;

	/* Guards the rest, and the tails of the rings. */
	pthread_mutex_t lock;
	INTERN(s32) tids;
	VEC(struct watched) threads;
	VEC(u32) queue;
	struct output notes;
	u64 last_tick_ns;
	bool saw_blocking;
	struct switch_rate rate;
	/* During a drain: 0, or when a ring filled up. */
	u64 gap_ns;
};

static u64 now_ns(const struct watcher *watcher)
{
	return clock_ns(watcher->plan->clock);
}

static struct watched *meet(struct watcher *watcher, s32 pid, s32 tid)
{
	struct watched *thread = vec_at_grown(&watcher->threads, intern(&watcher->tids, tid));

	thread->pid = pid;
	thread->tid = tid;
	return thread;
}

static void enqueue(struct watcher *watcher, struct watched *thread, u32 looks)
{
	thread->looks_left = looks;
	if (!thread->is_queued)
		vec_push(&watcher->queue, (u32)(thread - watcher->threads.items));
	thread->is_queued = true;
}

static void doubt(struct watcher *watcher, struct watched *thread)
{
	thread->is_doubted = true;
	enqueue(watcher, thread, 1);
}

/* Whether the stacks of waits are left to us. */
static bool must_look(const struct watcher *watcher)
{
	return !watcher->plan->samples_stacks || watcher->rate.is_high;
}

static void follow_switch(struct watcher *watcher, const struct perf_event_header *record)
{
	struct origin origin = record_origin(record, watcher->plan->notes->attr.sample_type);

	if ((s32)origin.tid <= 0)
		return;

	struct watched *thread = meet(watcher, (s32)origin.pid, (s32)origin.tid);
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool blocks = is_out && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

	if (origin.time_ns <= thread->switch_ns)
		return;
	thread->switch_ns = origin.time_ns;
	thread->is_gone = thread->is_doubted = false;
	thread->looks_left = 0;
	if (is_out)
		switch_rate_count(&watcher->rate, trailer_cpu(record));
	if (blocks && must_look(watcher)) {
		watcher->saw_blocking = true;
		enqueue(watcher, thread, LOOKS_PER_WAIT);
	}
}

/* Returns whether any were lost. */
static bool follow_records(struct watcher *watcher, const struct output *records)
{
	bool lost = false;

	for (const char *at = records->start; at < records->at;) {
		const struct perf_event_header *record = (const struct perf_event_header *)at;

		if (record->type == PERF_RECORD_SWITCH ||
		    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
			follow_switch(watcher, record);
		else if (record->type == PERF_RECORD_LOST)
			lost |= !event_is_hidden(
				watcher->plan,
				record_event(&watcher->capture->recording, (const u8 *)at));
		at += record->size;
	}
	return lost;
}

static void add_note(struct watcher *watcher, enum note_type type, u64 time_ns, u64 other_ns)
{
	put_note(&watcher->notes, watcher->plan, (struct sample_id){ .time_ns = time_ns },
		 &(struct note){ .type = type, .other_ns = other_ns }, NULL);
}

/* NULL if there is none. */
static const struct perf_event_header *last_record(const struct output *records)
{
	const char *last = NULL;

	for (const char *at = records->start; at < records->at;
	     at += raw_record_size((const u8 *)at, false))
		last = at;
	return (const struct perf_event_header *)last;
}

static u64 filled_at_ns(const struct watcher *watcher, const struct ring *ring)
{
	CLEANUP(output_deinit) struct output records = output_for_memory();

	ring_peek(ring, 0, SWITCH_TYPES | 1 << PERF_RECORD_SAMPLE, &records);

	const struct perf_event_header *last = last_record(&records);

	return last ? record_origin(last, watcher->plan->notes->attr.sample_type).time_ns
		    : now_ns(watcher);
}

/* The kernel tells of a loss only when it is over, by which time waits may have been misjudged. */
void watcher_begin_drain(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);

	u64 time_ns = now_ns(watcher);

	watcher->gap_ns = 0;
	vec_for_each(ring, &watcher->capture->rings.all)
		if (ring->use == RING_SAMPLES && ring_room(ring) < SMALLEST_ROOM)
			watcher->gap_ns =
				MIN(watcher->gap_ns ?: time_ns, filled_at_ns(watcher, ring));
	if (time_ns - watcher->last_tick_ns >= NSEC_PER_SEC) {
		add_note(watcher, NOTE_TICK, time_ns, 0);
		watcher->last_tick_ns = time_ns;
	}
}

void watcher_end_drain(struct watcher *watcher, struct output *records)
{
	if (watcher->gap_ns)
		add_note(watcher, NOTE_GAP, watcher->gap_ns, now_ns(watcher));
	if (follow_records(watcher, records) || watcher->gap_ns) {
		vec_for_each(thread, &watcher->threads)
			if (!thread->is_gone)
				doubt(watcher, thread);
		eventfd_write(watcher->event_fd, 1);
	}
	if (watcher->plan->limits_cost && switch_rate_update(&watcher->rate, now_ns(watcher)))
		eventfd_write(watcher->event_fd, 1);
	output_bytes(records, watcher->notes.start, output_size(&watcher->notes));
	output_clear(&watcher->notes);
	pthread_mutex_unlock(&watcher->lock);
}

/* Returns whether a thread has blocked since the last call. */
static bool read_ahead(struct watcher *watcher)
{
	u32 own_cpu = (u32)sched_getcpu();

	watcher->shares_cpu = false;
	if (watcher->is_sampling)
		return false;
	pthread_mutex_lock(&watcher->lock);
	for (size_t i = 0; i < watcher->capture->rings.all.count; i++) {
		const struct ring *ring = &watcher->capture->rings.all.items[i];
		u64 *read_to = vec_at_grown(&watcher->read_to, i);

		if (ring->use != RING_SAMPLES)
			continue;
		output_clear(&watcher->peeked);
		*read_to = ring_peek(ring, *read_to, SWITCH_TYPES, &watcher->peeked);
		follow_records(watcher, &watcher->peeked);

		const struct perf_event_header *last = last_record(&watcher->peeked);

		if (last && ring->cpu == own_cpu)
			watcher->shares_cpu = last->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	}

	bool saw_blocking = watcher->saw_blocking;

	watcher->saw_blocking = false;
	pthread_mutex_unlock(&watcher->lock);
	return saw_blocking;
}

static enum look look_at(struct watcher *watcher, const struct watched *thread)
{
	struct note note = { NOTE_BLOCKED, false, now_ns(watcher), { .number = CALL_UNKNOWN } };
	struct user_stack stack = { .size = MIN(watcher->plan->stack_size, LARGEST_COPY) };
	enum look look = thread->is_doubted ? blocked_read_state(thread->pid, thread->tid,
								 &note.is_kernel_thread)
					    : LOOK_BLOCKED;

	if (look == LOOK_BLOCKED && !note.is_kernel_thread)
		look = blocked_read_stack(thread->pid, thread->tid, &note.call, &stack,
					  watcher->stack);
	/* The files of a thread that is exiting become root's. */
	if (look == LOOK_REFUSED && !watcher->has_warned &&
	    blocked_read_state(thread->pid, thread->tid, &note.is_kernel_thread) == LOOK_BLOCKED &&
	    proc_status_number((u32)thread->tid, "VmSize", 10) > 0) {
		blocked_explain_refusal(thread->pid);
		watcher->has_warned = true;
	}
	if (look == LOOK_RUNNING || look == LOOK_GONE)
		return look;
	/* It is timed under the lock, so that it cannot miss the batch that its time is in. */
	pthread_mutex_lock(&watcher->lock);
	put_note(&watcher->notes, watcher->plan,
		 (struct sample_id){ thread->pid, thread->tid, now_ns(watcher), 0, 0 }, &note,
		 stack.sp ? &stack : NULL);
	pthread_mutex_unlock(&watcher->lock);
	return look;
}

static bool can_wait(struct watcher *watcher, const struct watched *thread)
{
	u64 time_ns = now_ns(watcher);

	if (time_ns - thread->switch_ns >= YOUNG_WAIT_NS)
		return false;
	if (time_ns - watcher->last_young_look_ns < YOUNG_LOOK_INTERVAL_NS)
		return true;
	watcher->last_young_look_ns = time_ns;
	return false;
}

/* Returns whether any thread needs another look. */
static bool look_at_queue(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);

	AUTO_VEC typeof(watcher->queue) queue = watcher->queue;

	watcher->queue = (typeof(queue)){};
	for (size_t i = 0; i < queue.count && !watcher->stopping; i++) {
		struct watched *thread = &watcher->threads.items[queue.items[i]];
		struct watched seen = *thread;

		thread->is_queued = false;
		if (!seen.looks_left)
			continue;
		if (can_wait(watcher, thread)) {
			enqueue(watcher, thread, seen.looks_left);
			continue;
		}
		pthread_mutex_unlock(&watcher->lock);

		enum look look = look_at(watcher, &seen);

		pthread_mutex_lock(&watcher->lock);
		thread = &watcher->threads.items[queue.items[i]];
		thread->is_gone = look == LOOK_GONE;
		if (look == LOOK_RUNNING && seen.looks_left > 1 &&
		    thread->switch_ns == seen.switch_ns)
			enqueue(watcher, thread, seen.looks_left - 1);
	}

	bool has_more = watcher->queue.count;

	pthread_mutex_unlock(&watcher->lock);
	return has_more;
}

/* A bell that is paused costs a switch no interrupt. */
static void pause_bells(struct watcher *watcher, bool paused)
{
	const struct rings *rings = &watcher->capture->rings;

	vec_for_each(ring, &rings->all) {
		if (ring->use != RING_BELL || ring->poll_fd < 0)
			continue;
		ring_discard(ring);
		ioctl(ring->poll_fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (unsigned long)paused);
	}
}

/* With a timeout of -1, the bells end it too. */
static void sleep_for(struct watcher *watcher, int timeout_ms)
{
	const struct rings *rings = &watcher->capture->rings;
	size_t next = 1;

	watcher->polls.count = 0;
	vec_push(&watcher->polls, { watcher->event_fd, POLLIN, 0 });
	vec_for_each(ring, &rings->all)
		if (ring->use == RING_BELL && timeout_ms < 0)
			vec_push(&watcher->polls, { ring->poll_fd, POLLIN, 0 });
	poll(watcher->polls.items, watcher->polls.count, timeout_ms);
	if (watcher->polls.items[0].revents)
		eventfd_read(watcher->event_fd, &(eventfd_t){ 0 });
	vec_for_each(ring, &rings->all)
		if (ring->use == RING_BELL && timeout_ms < 0 &&
		    watcher->polls.items[next++].revents & (POLLHUP | POLLERR))
			ring_watch_next(rings, ring);
}

static void list_present_threads(struct watcher *watcher)
{
	const struct capture_options *options = watcher->capture->options;
	const char *cgroup = options->events.items[0].cgroup;
	AUTO_VEC number_set tids = {};
	AUTO_VEC number_set pids = {};

	if (cgroup)
		cgroup_list_threads(cgroup, &tids);
	else if (target_has_tasks(&options->target))
		target_list_threads(&options->target, &tids);
	else if (!watcher->capture->measured_pid)
		proc_list_processes(&pids);
	vec_for_each(pid, &pids)
		proc_list_threads(*pid, &tids);
	vec_for_each(tid, &tids) {
		s64 pid = proc_status_number(*tid, "Tgid", 10);

		pthread_mutex_lock(&watcher->lock);
		if (pid > 0)
			doubt(watcher, meet(watcher, (s32)pid, (s32)*tid));
		pthread_mutex_unlock(&watcher->lock);
	}
}

static bool switch_stacks(void *context, const struct counter *counter)
{
	const struct watcher *watcher = context;

	if (watcher->capture->counters.events->items[counter->event].ring == RING_WAIT_STACKS)
		(watcher->is_sampling ? counter_enable : counter_disable)(counter);
	return false;
}

/* Starts or stops the sampling of switches, as their rate asks. */
static void follow_rate(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);

	bool should_sample = !must_look(watcher);

	pthread_mutex_unlock(&watcher->lock);
	if (should_sample == watcher->is_sampling)
		return;
	watcher->is_sampling = should_sample;
	counters_visit(&watcher->capture->counters, 0, switch_stacks, watcher);
}

static void *watch(void *context)
{
	struct watcher *watcher = context;

	list_present_threads(watcher);
	while (!watcher->stopping) {
		bool is_busy;

		pause_bells(watcher, true);
		do {
			follow_rate(watcher);
			is_busy = read_ahead(watcher);
			is_busy |= look_at_queue(watcher);
			if (is_busy || watcher->shares_cpu)
				sleep_for(watcher, is_busy ? TICK_MS : SHARED_CPU_TICK_MS);
		} while ((is_busy || watcher->shares_cpu) && !watcher->stopping);
		pause_bells(watcher, watcher->is_sampling);
		if (!read_ahead(watcher) && !watcher->stopping)
			sleep_for(watcher, -1);
	}
	return NULL;
}

struct error *watcher_start(const struct capture *capture, struct watcher **started)
{
	int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (event_fd < 0)
		return error_errno(errno, "cannot watch for blocked threads");

	struct watcher *watcher = xcalloc(1, sizeof(*watcher));

	*watcher = (struct watcher){ .capture = capture,
				     .plan = &capture->waits,
				     .event_fd = event_fd,
				     .peeked = output_for_memory(),
				     .stack = xcalloc(capture->waits.stack_size, 1),
				     .is_sampling = capture->waits.samples_stacks,
				     .rate.since_ns = capture->waits.enabled_ns,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .notes = output_for_memory(),
				     .last_tick_ns = capture->waits.enabled_ns };

	int errnum = pthread_create(&watcher->thread, NULL, watch, watcher);

	if (errnum) {
		watcher_destroy(watcher);
		return error_errno(errnum, "cannot start a thread");
	}
	*started = watcher;
	return NULL;
}

void watcher_stop(struct watcher *watcher)
{
	watcher->stopping = true;
	eventfd_write(watcher->event_fd, 1);
	pthread_join(watcher->thread, NULL);
	add_note(watcher, NOTE_END, now_ns(watcher), 0);
}

void watcher_destroy(struct watcher *watcher)
{
	close(watcher->event_fd);
	vec_deinit(&watcher->read_to);
	vec_deinit(&watcher->polls);
	output_deinit(&watcher->peeked);
	free(watcher->stack);
	intern_deinit(&watcher->tids);
	vec_deinit(&watcher->threads);
	vec_deinit(&watcher->queue);
	vec_deinit(&watcher->rate.counts);
	output_deinit(&watcher->notes);
	free(watcher);
}
