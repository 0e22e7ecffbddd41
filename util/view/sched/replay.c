#include "util/view/sched/replay.h"

#include <inttypes.h>

#include "util/sched/replay.h"
#include "util/view/sched/text.h"

static void print_script(struct output *out, const struct play *play)
{
	const u64 *counts = play->action_counts;
	size_t number = 0;

	output_printf(out,
		      "nr_run_events:        %" PRIu64 "\nnr_sleep_events:      %" PRIu64
		      "\nnr_wakeup_events:     %" PRIu64 "\n",
		      counts[ACTION_RUN], counts[ACTION_SLEEP] + counts[ACTION_WAIT],
		      counts[ACTION_WAKE]);
	vec_for_each(actor, &play->actors)
		if (actor->actions.count)
			output_printf(out, "task %6zu (%20s:%10d), nr_events: %zu\n", number++,
				      actor->task->comm, actor->task->tid, actor->actions.count);
	output_repeat(out, '-', 60);
	output_char(out, '\n');
}

static void print_times(struct output *out, const char *label, u64 wall_ns, const char *cpu_label,
			u64 cpu_ns)
{
	output_str(out, label);
	output_ms(out, wall_ns, 0);
	output_str(out, cpu_label);
	output_ms(out, cpu_ns, 0);
}

struct error *replay_print(struct output *out, struct sched *sched, u32 repeat)
{
	CLEANUP(play_deinit) struct play play = {};
	u64 wall_sum_ns = 0;
	u64 cpu_sum_ns = 0;

	TRY(play_read(&play, sched));
	print_script(out, &play);
	print_times(out, "recorded: ", play.recorded_ns, " ms, cpu: ", play.run_ns);
	output_str(out, " ms\n");
	for (u64 run = 1; run <= repeat; run++) {
		u64 wall_ns;
		u64 cpu_ns;

		TRY(output_flush(out));
		TRY(play_run(&play, &wall_ns, &cpu_ns));
		wall_sum_ns += wall_ns;
		cpu_sum_ns += cpu_ns;
		output_printf(out, "#%-3" PRIu64, run);
		print_times(out, ": ", wall_ns, ", ravg: ", wall_sum_ns / run);
		print_times(out, ", cpu: ", cpu_ns, " / ", cpu_sum_ns / run);
		output_char(out, '\n');
	}
	return NULL;
}
