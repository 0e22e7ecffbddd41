#include "util/wall/stalls.h"

#include "util/wall/stall_groups.h"
#include "util/wall/wait_stacks.h"

/*
 * Two threads that hand work back and forth on one CPU preempt each other and never block. So many
 * slices in a row that are this short end a run.
 */
#define SHORT_SLICE_NS (100 * NSEC_PER_USEC)
#define SHORT_SLICES 3
/* A longer run keeps every second sample, then every fourth, and so on. */
#define MAX_RUN_SAMPLES 8192

struct watch {
	/* The present run: 0 if there is none. Its end is that of its last slice so far. */
	u64 start_ns;
	u64 end_ns;
	u32 short_slices;
	bool is_selected;
	VEC(struct tip) samples;
	u64 samples_seen;
	u32 halvings;
	/* 1 + the index of the thread's last stall that was a wait. */
	size_t last_wait;
};

struct stall_reader {
	struct stalls *stalls;
	bool keep_idle;
	struct sample_counter *counter;
	VEC(struct watch) watches;
};

static void end_run(struct stall_reader *reader, const struct thread *thread, struct watch *watch)
{
	if (watch->is_selected && watch->end_ns - watch->start_ns > reader->stalls->limit_ns) {
		vec_push(&reader->stalls->all,
			 { thread->identity, STATE_RUNNING, watch->start_ns, watch->end_ns, NO_ID,
			   reader->counter->kept_count, (u32)watch->samples.count });
		vec_for_each(sample, &watch->samples)
			counter_keep(reader->counter, *sample);
	}
	watch->samples.count = 0;
	*watch = (struct watch){ .samples = watch->samples, .last_wait = watch->last_wait };
}

static bool is_selected(const struct stall_reader *reader, const struct span *span)
{
	return filter_kept_ns(reader->counter->profile->options.filter, span->since_ns,
			      span->end_ns, span->cpu);
}

static void add_slice(struct stall_reader *reader, const struct span *slice)
{
	struct watch *watch = vec_at_grown(&reader->watches, slice->thread->index);
	bool is_short = slice->end_ns - slice->start_ns < SHORT_SLICE_NS;

	watch->start_ns = watch->start_ns ?: slice->start_ns;
	watch->end_ns = slice->end_ns;
	watch->is_selected |= is_selected(reader, slice);
	watch->short_slices = is_short ? watch->short_slices + 1 : 0;
	if (!slice->preempted || watch->short_slices == SHORT_SLICES)
		end_run(reader, slice->thread, watch);
}

static void add_wait(struct stall_reader *reader, const struct record *sample,
		     const struct span *wait)
{
	struct stalls *stalls = reader->stalls;

	if (wait->end_ns - wait->since_ns <= stalls->limit_ns)
		return;

	struct watch *watch = vec_at_grown(&reader->watches, wait->thread->index);
	struct stall *last = watch->last_wait ? &stalls->all.items[watch->last_wait - 1] : NULL;

	if (last && last->start_ns == wait->since_ns) {
		last->end_ns = wait->end_ns;
		return;
	}
	end_run(reader, wait->thread, watch);
	if (!is_selected(reader, wait))
		return;

	/* The kernel's frames tell which file system or driver a transfer waited for. */
	struct tip tip = wait->state == WAIT_IO || wait->state == WAIT_OTHER
				 ? counter_locate(reader->counter, sample)
				 : locate_in_user_code(reader->counter, sample);

	vec_push(&stalls->all, { wait->thread->identity, wait->state, wait->since_ns, wait->end_ns,
				 NO_ID, counter_keep(reader->counter, tip), 1 });
	watch->last_wait = stalls->all.count;
}

static void add_sample(struct stall_reader *reader, const struct thread *thread,
		       const struct record *sample)
{
	struct watch *watch = vec_at_grown(&reader->watches, thread->index);

	if (watch->samples_seen++ % (UINT64_C(1) << watch->halvings))
		return;
	vec_push(&watch->samples, counter_locate(reader->counter, sample));
	if (watch->samples.count < MAX_RUN_SAMPLES)
		return;
	watch->halvings++;
	watch->samples.count /= 2;
	for (size_t i = 0; i < watch->samples.count; i++)
		watch->samples.items[i] = watch->samples.items[2 * i];
}

static void follow(struct stall_reader *reader, struct activity *activity,
		   const struct record *record)
{
	struct span span;

	if (activity_follow(activity, record, &span)) {
		if (span.state == STATE_RUNNING)
			add_slice(reader, &span);
		else
			add_wait(reader, record, &span);
	} else if (record->type == PERF_RECORD_SAMPLE && attr_follows_time(&record->event->attr) &&
		   record->id.tid > 0) {
		add_sample(reader, activity->session->thread, record);
	}
}

static struct error *read_stalls(void *context, struct sample_counter *counter)
{
	struct stall_reader *reader = context;
	struct session *session = counter->profile->session;
	CLEANUP(activity_deinit) struct activity activity = { .session = session };

	TRY(activity_require(session->recording, "--stalls", true));
	reader->counter = counter;
	for (;;) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (!record)
			break;
		follow(reader, &activity, record);
	}
	for (struct span span; activity_drain(&activity, &span);)
		add_slice(reader, &span);
	for (size_t i = 0; i < reader->watches.count; i++)
		end_run(reader, session->tasks.threads.items[i], &reader->watches.items[i]);
	reader->stalls->first_ns = activity.first_ns;
	reader->stalls->idle =
		idle_threads_find(&activity, counter->profile->options.filter, reader->keep_idle);
	return NULL;
}

struct error *stalls_read(struct stalls *stalls, struct input *input, bool keep_idle)
{
	struct stall_reader reader = { stalls, .keep_idle = keep_idle };
	struct error *error =
		input_count(input, (struct profile_options){ .detail = WAIT_DETAIL,
							     .read = read_stalls,
							     .read_context = &reader });

	stalls->profile = &input->profile;
	if (!error)
		stalls_group(stalls);
	vec_for_each(watch, &reader.watches)
		vec_deinit(&watch->samples);
	vec_deinit(&reader.watches);
	return error;
}

void stalls_deinit(struct stalls *stalls)
{
	vec_deinit(&stalls->all);
	vec_deinit(&stalls->groups);
	idle_threads_deinit(&stalls->idle);
}
