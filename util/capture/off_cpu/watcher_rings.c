#include <sched.h>
#include <sys/eventfd.h>

#include "util/capture/off_cpu/watcher_state.h"
#include "util/capture/origin.h"
#include "util/capture/raw_stacks.h"

/* A thread that is still on its way to sleep looks as if it ran. */
#define LOOKS_PER_WAIT 2
/* Less room than this may not hold a switch record after the record of a loss. */
#define SMALLEST_ROOM 128
#define SWITCH_TYPES (1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE)

struct watched *watcher_meet(struct watcher *watcher, s32 pid, s32 tid)
{
	struct watched *thread = vec_at_grown(&watcher->threads, intern(&watcher->tids, tid));

	thread->pid = pid;
	thread->tid = tid;
	return thread;
}

void watcher_enqueue(struct watcher *watcher, struct watched *thread, u32 looks)
{
	thread->looks_left = looks;
	if (!thread->is_queued)
		vec_push(&watcher->queue, (u32)(thread - watcher->threads.items));
	thread->is_queued = true;
}

void watcher_doubt(struct watcher *watcher, struct watched *thread)
{
	thread->is_doubted = true;
	watcher_enqueue(watcher, thread, 1);
}

static void follow_switch(struct watcher *watcher, const struct perf_event_header *record)
{
	struct origin origin = record_origin(record, watcher->plan->notes->attr.sample_type);

	if ((s32)origin.tid <= 0)
		return;

	struct watched *thread = watcher_meet(watcher, (s32)origin.pid, (s32)origin.tid);
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool blocks = is_out && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

	if (origin.time_ns <= thread->switch_ns)
		return;
	thread->switch_ns = origin.time_ns;
	thread->is_gone = thread->is_doubted = false;
	thread->looks_left = 0;
	if (is_out)
		switch_rate_count(&watcher->rate, trailer_cpu(record));
	if (blocks && watcher_must_look(watcher)) {
		watcher->saw_blocking = true;
		watcher_enqueue(watcher, thread, LOOKS_PER_WAIT);
	}
}

/* Returns whether any were lost. */
static bool follow_records(struct watcher *watcher, const struct output *records)
{
	bool lost = false;

	for_each_live_record(record, records) {
		if (record->type == PERF_RECORD_SWITCH ||
		    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
			follow_switch(watcher, record);
		else if (record->type == PERF_RECORD_LOST)
			lost |= !event_is_hidden(
				watcher->plan,
				record_event(&watcher->capture->recording, (const u8 *)record));
	}
	return lost;
}

void watcher_add_note(struct watcher *watcher, enum note_type type, u64 time_ns, u64 other_ns)
{
	put_note(&watcher->notes, watcher->plan, (struct sample_id){ .time_ns = time_ns },
		 &(struct note){ .type = type, .other_ns = other_ns }, NULL);
}

/* NULL if there is none. */
static const struct perf_event_header *last_record(const struct output *records)
{
	const struct perf_event_header *last = NULL;

	for_each_live_record(record, records)
		last = record;
	return last;
}

static u64 filled_at_ns(const struct watcher *watcher, const struct ring *ring)
{
	CLEANUP(output_deinit) struct output records = output_for_memory();

	ring_peek(ring, 0, SWITCH_TYPES | 1 << PERF_RECORD_SAMPLE, &records);

	const struct perf_event_header *last = last_record(&records);

	return last ? record_origin(last, watcher->plan->notes->attr.sample_type).time_ns
		    : watcher_now_ns(watcher);
}

/* The kernel tells of a loss only when it is over, by which time waits may have been misjudged. */
void watcher_begin_drain(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);

	u64 time_ns = watcher_now_ns(watcher);

	watcher->gap_ns = 0;
	vec_for_each(ring, &watcher->capture->rings.all)
		if (ring->use == RING_SAMPLES && ring_room(ring) < SMALLEST_ROOM)
			watcher->gap_ns =
				MIN(watcher->gap_ns ?: time_ns, filled_at_ns(watcher, ring));
	if (time_ns - watcher->last_tick_ns >= NSEC_PER_SEC) {
		watcher_add_note(watcher, NOTE_TICK, time_ns, 0);
		watcher->last_tick_ns = time_ns;
	}
}

void watcher_end_drain(struct watcher *watcher, struct output *records)
{
	if (watcher->gap_ns)
		watcher_add_note(watcher, NOTE_GAP, watcher->gap_ns, watcher_now_ns(watcher));
	if (follow_records(watcher, records) || watcher->gap_ns) {
		vec_for_each(thread, &watcher->threads)
			if (!thread->is_gone)
				watcher_doubt(watcher, thread);
		eventfd_write(watcher->event_fd, 1);
	}
	if (watcher->plan->limits_cost &&
	    switch_rate_update(&watcher->rate, watcher_now_ns(watcher)))
		eventfd_write(watcher->event_fd, 1);
	output_bytes(records, watcher->notes.start, output_size(&watcher->notes));
	output_clear(&watcher->notes);
	pthread_mutex_unlock(&watcher->lock);
}

bool watcher_read_ahead(struct watcher *watcher)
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
