#include "util/capture/off_cpu/watcher.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/capture/off_cpu/blocked.h"
#include "util/capture/off_cpu/watcher_state.h"

#define TICK_MS 2
/* Where we take the CPU from a measured thread, whose switches would ring the bell for ever. */
#define SHARED_CPU_TICK_MS 4
/* Most waits that are this young end before they are read, so few of them are tried. */
#define YOUNG_WAIT_NS (500 * NSEC_PER_USEC)
#define YOUNG_LOOK_INTERVAL_NS (10 * NSEC_PER_MSEC)
/* Leaves room in a record for the rest of a note. */
#define LARGEST_COPY 65024

static enum look look_at(struct watcher *watcher, const struct watched *thread)
{
	struct note note = {
		NOTE_BLOCKED, false, watcher_now_ns(watcher), { .number = CALL_UNKNOWN }
	};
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
		 (struct sample_id){ thread->pid, thread->tid, watcher_now_ns(watcher), 0, 0 },
		 &note, stack.sp ? &stack : NULL);
	pthread_mutex_unlock(&watcher->lock);
	return look;
}

static bool can_wait(struct watcher *watcher, const struct watched *thread)
{
	u64 time_ns = watcher_now_ns(watcher);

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
			watcher_enqueue(watcher, thread, seen.looks_left);
			continue;
		}
		pthread_mutex_unlock(&watcher->lock);

		enum look look = look_at(watcher, &seen);

		pthread_mutex_lock(&watcher->lock);
		thread = &watcher->threads.items[queue.items[i]];
		thread->is_gone = look == LOOK_GONE;
		if (look == LOOK_RUNNING && seen.looks_left > 1 &&
		    thread->switch_ns == seen.switch_ns)
			watcher_enqueue(watcher, thread, seen.looks_left - 1);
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
			watcher_doubt(watcher, watcher_meet(watcher, (s32)pid, (s32)*tid));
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

	bool should_sample = !watcher_must_look(watcher);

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
			is_busy = watcher_read_ahead(watcher);
			is_busy |= look_at_queue(watcher);
			if (is_busy || watcher->shares_cpu)
				sleep_for(watcher, is_busy ? TICK_MS : SHARED_CPU_TICK_MS);
		} while ((is_busy || watcher->shares_cpu) && !watcher->stopping);
		pause_bells(watcher, watcher->is_sampling);
		if (!watcher_read_ahead(watcher) && !watcher->stopping)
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
	watcher_add_note(watcher, NOTE_END, watcher_now_ns(watcher), 0);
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
