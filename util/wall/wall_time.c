/*
 * Waits come with their lengths. Running time is known exactly from the switches, but its stacks
 * only from samples, so each sample takes the time that its thread has run since the one before.
 */
#include "util/profile/counter.h"
#include "util/wall/idle.h"
#include "util/wall/weighing.h"

struct account {
	/* Running time that no sample has taken yet: up to when it is counted, and on which CPU. */
	u64 owed_ns;
	u64 counted_until_ns;
	u32 cpu;
	/* All that the thread has added to the profile. */
	struct weight added;
};

struct wall_reader {
	struct sample_counter *counter;
	const struct filter *filter;
	struct activity activity;
	/* As without --wall. The first is the one whose samples stand for running time. */
	struct channels channels;
	VEC(struct account) accounts;
	u32 markers[STATE_COUNT];
};

static void reader_deinit(struct wall_reader *reader)
{
	activity_deinit(&reader->activity);
	channels_deinit(&reader->channels);
	vec_deinit(&reader->accounts);
}

static struct account *count_run(struct wall_reader *reader, const struct span *run)
{
	struct account *account = vec_at_grown(&reader->accounts, run->thread->index);
	u64 from_ns = MIN(MAX(run->start_ns, account->counted_until_ns), run->end_ns);
	u64 kept_ns = filter_kept_ns(reader->filter, from_ns, run->end_ns, run->cpu);

	account->owed_ns += kept_ns;
	account->counted_until_ns = MAX(account->counted_until_ns, run->end_ns);
	account->cpu = kept_ns ? run->cpu : account->cpu;
	return account;
}

static void add_sample(struct wall_reader *reader, struct account *account,
		       const struct record *sample, u32 state, u64 length_ns)
{
	struct record weighed = *sample;

	if (!length_ns)
		return;
	weighed.sample.period = length_ns;
	weight_add(&account->added, (struct weight){ length_ns, 1 });
	counter_add_under(reader->counter, &weighed, reader->markers[state]);
}

static void add_unsampled(struct wall_reader *reader, const struct thread *thread,
			  struct account *account, u64 length_ns)
{
	const u32 detail = reader->counter->profile->options.detail;
	const u32 stack[] = { reader->markers[STATE_RUNNING],
			      counter_marker(reader->counter, UNSAMPLED_NAME) };
	struct context context = { .identity = thread->identity,
				   .cpu = detail & DETAIL_CPU ? account->cpu : NO_CPU };

	weight_add(&account->added, (struct weight){ length_ns, 1 });
	counter_add_stack(reader->counter, context, stack, ARRAY_SIZE(stack),
			  (struct weight){ length_ns, 1 });
	account->owed_ns -= length_ns;
}

/* The time between samples, or 0 if the event does not keep to one. */
static u64 usual_interval_ns(const struct record *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	if (attr_is_cpu_clock(attr))
		return sample->sample.period;
	/* The kernel steers a counter towards its frequency only roughly. */
	return attr->freq && attr->sample_freq ? 4 * NSEC_PER_SEC / attr->sample_freq : 0;
}

/* After a gap, such as a stay in a kernel that we may not sample, it takes only its usual time. */
static void add_running(struct wall_reader *reader, const struct record *sample)
{
	struct thread *thread = reader->activity.session->thread;
	const struct thread_activity *now = vec_at_grown(&reader->activity.threads, thread->index);
	u64 interval_ns = usual_interval_ns(sample);

	if (!now->running_since_ns)
		return;

	struct account *account =
		count_run(reader, &(struct span){ .thread = thread,
						  .cpu = now->cpu,
						  .start_ns = now->running_since_ns,
						  .end_ns = sample->id.time_ns });

	if (interval_ns && account->owed_ns / 3 > interval_ns / 2)
		add_unsampled(reader, thread, account, account->owed_ns - interval_ns);
	add_sample(reader, account, sample, STATE_RUNNING, account->owed_ns);
	account->owed_ns = 0;
}

static bool stands_for_running(struct wall_reader *reader, const struct recorded_event *event)
{
	if (event->index >= reader->channels.of_event.count)
		channels_update(&reader->channels, reader->activity.session->recording);
	return !reader->channels.of_event.items[event->index] && attr_follows_time(&event->attr);
}

static void follow(struct wall_reader *reader, const struct record *record)
{
	struct span span;

	if (!activity_follow(&reader->activity, record, &span)) {
		if (record->type == PERF_RECORD_SAMPLE && stands_for_running(reader, record->event))
			add_running(reader, record);
	} else if (span.state == STATE_RUNNING) {
		count_run(reader, &span);
	} else {
		add_sample(reader, vec_at_grown(&reader->accounts, span.thread->index), record,
			   span.state,
			   filter_kept_ns(reader->filter, span.start_ns, span.end_ns, span.cpu));
	}
}

static void finish(struct wall_reader *reader, bool keep_idle)
{
	struct profile *profile = reader->counter->profile;

	for (struct span span; activity_drain(&reader->activity, &span);)
		count_run(reader, &span);

	CLEANUP(idle_threads_deinit)
	struct idle_threads idle = idle_threads_find(&reader->activity, reader->filter, keep_idle);
	/* A filter's shares are of the same whole as without it. */
	CLEANUP(idle_threads_deinit)
	struct idle_threads unfiltered =
		idle_threads_find(&reader->activity, &(struct filter){}, keep_idle);
	const struct tasks *tasks = &profile->session->tasks;
	struct channel *channel = profile->channels.all.items;

	for (size_t i = 0; i < reader->accounts.count; i++) {
		struct account *account = &reader->accounts.items[i];
		const struct thread *thread = tasks->threads.items[i];

		if (account->owed_ns)
			add_unsampled(reader, thread, account, account->owed_ns);
		if (!filter_keeps_task(reader->filter, &tasks->identities.items[thread->identity]))
			idle.is_idle[i] = unfiltered.is_idle[i];
		if (!idle.is_idle[i] || !account->added.period)
			continue;
		channel->idle_threads++;
		channel->idle_ns += account->added.period;
		channel->total.period -= account->added.period;
		channel->total.samples -= account->added.samples;
	}
	reader->counter->dropped_threads = TAKE(idle.is_idle);
}

struct error *read_wall_time(void *weighing, struct sample_counter *counter)
{
	struct profile *profile = counter->profile;
	CLEANUP(reader_deinit)
	struct wall_reader reader = { counter, profile->options.filter,
				      .activity.session = profile->session };

	TRY(activity_require(profile->session->recording, "--wall", true));
	profile->channels.is_wall = profile->timeline.spreads = true;
	channels_update(&profile->channels, profile->session->recording);
	for (u32 state = 0; state < STATE_COUNT; state++)
		reader.markers[state] = counter_marker(counter, state_marker(state));
	for (;;) {
		const struct record *record;

		TRY(session_next(profile->session, &record));
		if (!record)
			break;
		follow(&reader, record);
	}
	finish(&reader, ((const struct weighing *)weighing)->idle);
	return NULL;
}
