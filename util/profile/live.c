#include "util/profile/live.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/utsname.h>

#include "util/capture/capture.h"
#include "util/capture/feed.h"
#include "util/data/metadata.h"
#include "util/data/writer_features.h"
#include "util/profile/annotation.h"
#include "util/profile/decay.h"
#include "util/profile/upkeep.h"

/* Two passes over the rings, after which the first records are known to be in order. */
#define FIRST_WAIT_NS (800 * NSEC_PER_MSEC)

struct live {
	struct live_options *options;
	struct capture capture;
	pthread_t thread;
	bool started;
	_Atomic enum live_state state;
	struct error *error;

	/* Guards the rest. */
	pthread_mutex_t lock;
	struct feed feed;
	struct objects *objects;
	struct snapshot *next;
	/* For the snapshot's two profiles. */
	struct sample_counter *counters[2];
	u64 remainders[2];
	struct upkeep upkeep;
};

static void start_snapshot(struct live *live)
{
	struct snapshot *next = xcalloc(1, sizeof(*next));
	struct profile_options flat = { .detail = ANNOTATION_DETAIL,
					.filter = live->options->profile.filter };

	next->session =
		(struct session){ .recording = &live->capture.recording, .objects = live->objects };
	tasks_init(&next->session.tasks, next->session.recording, live->objects);
	live->counters[0] = profile_start(&next->profile, &next->session, &live->options->profile);
	live->counters[1] = profile_start(&next->addresses, &next->session, &flat);
	live->next = next;
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	profile_deinit(&snapshot->profile);
	profile_deinit(&snapshot->addresses);
	tasks_deinit(&snapshot->session.tasks);
	arena_deinit(&snapshot->names);
	free(snapshot);
}

static void count_records(struct live *live)
{
	for (struct record record; feed_next(&live->feed, &record);) {
		session_follow(&live->next->session, &record);
		for (size_t i = 0; i < ARRAY_SIZE(live->counters); i++)
			counter_add(live->counters[i], &record);
	}
}

static struct error *take_batch(void *context, struct batch *batch)
{
	struct live *live = context;

	live_lock(live);
	feed_add(&live->feed, batch, &live->next->session.tasks.mappings);
	count_records(live);
	live_unlock(live);
	return NULL;
}

static void *run_capture(void *context)
{
	struct live *live = context;

	live->error = capture_run(&live->capture, (struct capture_sink){ take_batch, live });
	live_lock(live);
	feed_end(&live->feed);
	count_records(live);
	live_unlock(live);
	if (!live->error && !live->capture.status) {
		struct pollfd signals = { live->capture.signal_fd, POLLIN, 0 };

		live->state = LIVE_FINISHED;
		while (!capture_take_signals(&live->capture))
			poll(&signals, 1, -1);
	}
	live->state = LIVE_STOPPED;
	return NULL;
}

/* The unwinder goes by this. */
static void name_architecture(struct recording *recording, const char *machine)
{
	CLEANUP(output_deinit) struct output feature = output_for_memory();

	put_u32(&feature, (u32)strlen(machine) + 1);
	output_bytes(&feature, machine, strlen(machine) + 1);
	metadata_copy_feature(recording, FEATURE_ARCH,
			      cursor_over(feature.start, output_size(&feature), false));
}

struct error *live_open(struct live_options *options, struct live **opened)
{
	struct live *live = *opened = xcalloc(1, sizeof(*live));
	struct utsname system = {};

	live->options = options;
	pthread_mutex_init(&live->lock, NULL);
	uname(&system);
	TRY(objects_create(&options->symbols, system.release, &live->objects));
	TRY(capture_open(&live->capture, &options->capture, (char *[]){ NULL }, false));
	name_architecture(&live->capture.recording, system.machine);
	live->feed.decoder.recording = &live->capture.recording;
	start_snapshot(live);
	return NULL;
}

struct error *live_start(struct live *live)
{
	TRY(capture_start(&live->capture));

	int errnum = pthread_create(&live->thread, NULL, run_capture, live);

	live->started = !errnum;
	return errnum ? error_errno(errnum, "cannot start a thread") : NULL;
}

struct error *live_close(struct live *live)
{
	bool was_stopped = live->state == LIVE_STOPPED;

	if (live->started) {
		pthread_kill(live->thread, SIGINT);
		pthread_join(live->thread, NULL);
		objects_warn(live->objects);
	}

	struct error *error = live->error
				      ?: was_stopped ? error_status(live->capture.status)
						     : NULL;

	for (size_t i = 0; live->next && i < ARRAY_SIZE(live->counters); i++)
		counter_destroy(live->counters[i]);
	snapshot_destroy(live->next);
	upkeep_deinit(&live->upkeep);
	feed_deinit(&live->feed);
	objects_destroy(live->objects);
	capture_deinit(&live->capture);
	free(live);
	return error;
}

const struct live_options *live_options(const struct live *live)
{
	return live->options;
}

enum live_state live_state(const struct live *live)
{
	return live->state;
}

u64 live_first_wait_ns(const struct live *live)
{
	return MIN(live->options->interval_ns, FIRST_WAIT_NS);
}

void live_lock(struct live *live)
{
	pthread_mutex_lock(&live->lock);
}

void live_unlock(struct live *live)
{
	pthread_mutex_unlock(&live->lock);
}

struct snapshot *live_take(struct live *live, bool zero)
{
	struct snapshot *taken = live->next;
	struct profile *profiles[] = { &taken->profile, &taken->addresses };
	bool fades = live->state == LIVE_RUNNING;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		profile_finish(profiles[i], live->counters[i]);
		counter_destroy(live->counters[i]);
		vec_for_each(frame, &profiles[i]->frames)
			frame->name = frame->name ? arena_strdup(&taken->names, frame->name) : NULL;
	}
	start_snapshot(live);
	upkeep_move_tasks(&live->upkeep, &live->next->session.tasks, &taken->session.tasks);
	upkeep_unload_objects(&live->upkeep, &live->next->session.tasks, &taken->profile);
	for (size_t i = 0; i < ARRAY_SIZE(profiles) && !(zero && fades); i++)
		decay_carry(live->counters[i], profiles[i], fades ? &live->remainders[i] : NULL);
	/* Each snapshot's tables land in other places of the heaps of several threads. */
	malloc_trim(0);
	return taken;
}
