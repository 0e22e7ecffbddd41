#include "util/wall/weighing.h"

#include "util/profile/counter.h"
#include "util/task/activity.h"

#define OPTIONS struct weighing
const struct option_spec weighing_option_table[] = {
	OPT_FLAG(0, "wall", wall,
		 "weigh by wall-clock time, running or waiting (record --off-cpu)"),
	OPT_FLAG(0, "latency", latency,
		 "weigh each sample by 1 over the number of running threads"),
	OPT_FLAG(0, "idle", idle, "keep the threads that only wait for work or for others to end"),
	{},
};

static struct error *read_latency(void *unused, struct sample_counter *counter)
{
	struct session *session = counter->profile->session;
	CLEANUP(activity_deinit) struct activity activity = { .session = session };
	/* What rounding has left over, so that periods of 1 also come out right on average. */
	double owed = 0;

	TRY(activity_require(session->recording, "--latency", false));
	for (;;) {
		const struct record *record;
		struct span span;

		TRY(session_next(session, &record));
		if (!record)
			return NULL;
		activity_follow(&activity, record, &span);
		if (record->type != PERF_RECORD_SAMPLE || event_role(record->event) != ROLE_RUN ||
		    !record->id.tid)
			continue;

		struct record weighed = *record;
		u32 running = MAX(activity.running, 1);

		owed += (double)(record->sample.period % running) / running;
		weighed.sample.period = record->sample.period / running + (owed >= 1);
		owed -= owed >= 1;
		counter_add(counter, &weighed);
	}
}

struct error *weighing_apply(struct weighing *weighing, struct profile_options *options)
{
	if (weighing->wall && weighing->latency)
		return error_usage("give either --wall or --latency, not both");
	if ((weighing->wall || weighing->latency) && options->detail & DETAIL_BRANCH)
		return error_usage("branches cannot be weighed by time; give --no-branch-stack");
	if (weighing->wall)
		options->detail |= DETAIL_TASK;
	options->read = weighing->wall ? read_wall_time : weighing->latency ? read_latency : NULL;
	options->read_context = weighing;
	return NULL;
}
