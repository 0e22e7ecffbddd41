#include "util/profile/timeline.h"

static void add_moment(struct timeline *timeline, struct moment moment)
{
	u32 *latest = vec_at_grown(&timeline->latest, moment.stack);

	if (*latest && timeline->moments.items[*latest - 1].bucket == moment.bucket) {
		timeline->moments.items[*latest - 1].period += moment.period;
		return;
	}
	vec_push(&timeline->moments, moment);
	*latest = (u32)timeline->moments.count;
}

/* In place: no moment is written beyond the one being read. */
static void double_buckets(struct timeline *timeline)
{
	size_t count = timeline->moments.count;

	timeline->doublings++;
	timeline->last_bucket /= 2;
	timeline->moments.count = timeline->latest.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct moment moment = timeline->moments.items[i];

		moment.bucket /= 2;
		add_moment(timeline, moment);
	}
}

static u32 find_bucket(struct timeline *timeline, u64 time_ns)
{
	/* Some samples have no time, and Linux perf dates its off-CPU sums at the end of time. */
	if ((s64)time_ns <= 0)
		return timeline->last_bucket;
	timeline->start_ns = timeline->start_ns ?: time_ns;

	u64 ticks =
		(MAX(time_ns, timeline->start_ns) - timeline->start_ns) / TIMELINE_FIRST_BUCKET_NS;

	while (ticks >> timeline->doublings >= TIMELINE_BUCKETS)
		double_buckets(timeline);
	return (u32)(ticks >> timeline->doublings);
}

void timeline_add(struct timeline *timeline, u32 stack, u64 time_ns, u64 period)
{
	if (timeline->spreads && !timeline->start_ns && time_ns > period)
		timeline->start_ns = time_ns - period;

	u32 bucket = find_bucket(timeline, time_ns);

	timeline->last_bucket = MAX(timeline->last_bucket, bucket);
	while (timeline->spreads && bucket && (s64)time_ns > 0) {
		u64 edge_ns = timeline->start_ns + bucket * timeline_bucket_ns(timeline);

		if (period <= time_ns - edge_ns)
			break;
		add_moment(timeline, (struct moment){ stack, bucket--, time_ns - edge_ns });
		period -= time_ns - edge_ns;
		time_ns = edge_ns;
	}
	add_moment(timeline, (struct moment){ stack, bucket, period });
}

void timeline_finish(struct timeline *timeline, const u32 *node_of_stack, u32 node_count)
{
	AUTO_FREE u32 *place = xcalloc(node_count + 1, sizeof(*place));

	vec_deinit(&timeline->latest);
	vec_for_each(moment, &timeline->moments) {
		moment->stack = node_of_stack[moment->stack];
		if (moment->stack != NO_ID)
			place[moment->stack + 1]++;
	}
	for (u32 node = 0; node < node_count; node++)
		place[node + 1] += place[node];

	size_t count = place[node_count];
	struct moment *sorted = xreallocarray(NULL, count, sizeof(*sorted));

	vec_for_each(moment, &timeline->moments)
		if (moment->stack != NO_ID)
			sorted[place[moment->stack]++] = *moment;
	free(timeline->moments.items);
	timeline->moments = (typeof(timeline->moments)){ sorted, count, count };
}

void timeline_deinit(struct timeline *timeline)
{
	vec_deinit(&timeline->moments);
	vec_deinit(&timeline->latest);
}
