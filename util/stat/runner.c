#include "util/stat/runner.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/stat/meter.h"

#define NEVER UINT64_MAX
/* Only from Linux 6.9 on can a thread's exit be waited for. */
#define TASK_CHECK_NS (20 * NSEC_PER_MSEC)

struct run {
	struct runner *runner;
	struct workload workload;
	struct meter meter;
	/* NULL for --pre and --post, during which commands wait. */
	struct control *control;
	u64 start_ns;
	u64 last_reading_ns;
	/* The command or the tasks have ended, or a signal says to stop. */
	bool over;
};

struct error *runner_init(struct runner *runner, struct stat_options *options,
			  struct control *control)
{
	*runner = (struct runner){ .options = options,
				   .control = control,
				   .setting = workload_setting_now(),
				   .signal_fd = -1 };
	TRY(places_find(&runner->places, options));
	stat_table_init(&runner->table, options, &runner->places);
	return workload_catch_signals(&runner->signal_fd);
}

void runner_deinit(struct runner *runner)
{
	cleanup_close(&runner->signal_fd);
	stat_table_deinit(&runner->table);
	places_deinit(&runner->places);
}

static void run_deinit(struct run *run)
{
	workload_deinit(&run->workload);
	meter_deinit(&run->meter);
}

/* A process lives on after its first thread has become a zombie. */
static bool any_alive(const number_set *ids, bool processes)
{
	vec_for_each(id, ids) {
		AUTO_FREE char *status = file_read_value("/proc/%u/status", *id);

		if (status && (!strstr(status, "\nState:\tZ") ||
			       (processes && proc_status_number(*id, "Threads", 10) > 1)))
			return true;
	}
	return false;
}

static void take_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->runner->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		/* A first Ctrl-C reached the command too, which ends in its own way. */
		run->over |= info.ssi_code != SI_KERNEL || !run->workload.pid ||
			     run->runner->stop_signal;
		run->runner->stop_signal = (int)info.ssi_signo;
	}
}

static void take_command(struct run *run)
{
	struct control_command command;

	if (!run->control || !control_next(run->control, &command))
		return;
	if (command.verb == CONTROL_ENABLE || command.verb == CONTROL_DISABLE)
		meter_turn(&run->meter, &command);
	run->over |= command.verb == CONTROL_STOP;
	control_finish(run->control, &command, &run->runner->options->events);
}

static void sleep_until(const struct run *run, u64 now_ns, u64 deadline_ns)
{
	u64 due_ns = run->control ? control_due_ns(run->control) : NEVER;
	u64 wait_ns = MAX(MIN(deadline_ns, due_ns), now_ns) - now_ns;
	struct timespec wait = { (time_t)(wait_ns / NSEC_PER_SEC), (long)(wait_ns % NSEC_PER_SEC) };
	struct pollfd sources[] = { { run->runner->signal_fd, POLLIN, 0 },
				    { run->control ? run->control->fd : -1, POLLIN, 0 } };

	ppoll(sources, ARRAY_SIZE(sources), &wait, NULL);
}

/* Returns false if the run is over first. */
static bool wait_until(struct run *run, u64 deadline_ns)
{
	const struct target *target = &run->runner->options->target;
	bool watches_tasks = !run->workload.name && target_has_tasks(target);

	for (u64 now_ns; !run->over && (now_ns = clock_ns(CLOCK_MONOTONIC)) < deadline_ns;) {
		sleep_until(run, now_ns,
			    MIN(deadline_ns, watches_tasks ? now_ns + TASK_CHECK_NS : NEVER));
		take_command(run);
		take_signals(run);
		if (run->workload.name)
			run->over |= workload_has_ended(&run->workload);
		else if (watches_tasks)
			run->over |=
				!any_alive(&target->pids, true) && !any_alive(&target->tids, false);
	}
	return !run->over;
}

static u64 time_after(u64 start_ns, u64 duration_ns)
{
	return start_ns + MIN(duration_ns, NEVER - start_ns);
}

/* The time before the first enable of -D is no part of the run. */
static struct error *start_counting(struct run *run)
{
	const struct stat_options *options = run->runner->options;
	bool starts_disabled = options->control.starts_disabled;

	control_start(run->control);
	if (starts_disabled && options->control.turns_ns.count) {
		if (run->workload.held)
			TRY(workload_release(&run->workload));
		wait_until(run, control_due_ns(run->control));
	}
	run->start_ns = run->last_reading_ns = clock_ns(CLOCK_MONOTONIC);
	if (!starts_disabled && !stat_counts_command(options))
		meter_turn(&run->meter,
			   &(struct control_command){ .verb = CONTROL_ENABLE, .argument = "" });
	return run->workload.held ? workload_release(&run->workload) : NULL;
}

static struct error *end_interval(struct run *run, u64 now_ns)
{
	struct runner *runner = run->runner;

	meter_read(&run->meter, now_ns - run->last_reading_ns, NULL, &runner->table);
	runner->table.end_ns = MAX(now_ns - run->start_ns, 1);
	run->last_reading_ns = now_ns;
	return runner->show_interval(runner->context, &runner->table);
}

static struct error *count_to_end(struct run *run)
{
	const struct stat_options *options = run->runner->options;
	u64 end_ns = time_after(run->start_ns, options->timeout_ns ?: NEVER);
	u64 step_ns = options->interval_ns ?: NEVER;

	for (u32 interval = 1;; interval++) {
		/* Ticks stay on their grid, and those that we were too late for are skipped. */
		u64 tick_ns =
			time_after(run->last_reading_ns,
				   step_ns - (run->last_reading_ns - run->start_ns) % step_ns);

		if (!wait_until(run, MIN(tick_ns, end_ns)) || tick_ns >= end_ns ||
		    (options->interval_count && interval == options->interval_count))
			return NULL;
		TRY(end_interval(run, clock_ns(CLOCK_MONOTONIC)));
	}
}

static struct error *finish(struct run *run)
{
	struct runner *runner = run->runner;
	const struct stat_options *options = runner->options;
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	bool ended_itself = run->workload.name && !run->workload.pid;

	meter_stop(&run->meter);
	runner->status = ended_itself ? run->workload.status : -runner->stop_signal;
	workload_deinit(&run->workload);

	bool usage_agrees = stat_counts_command(options) && !run->workload.pid &&
			    !options->control.starts_disabled &&
			    options->control.turns_ns.count < 2 && !options->control.channel;

	run->workload.pid = 0;
	if (options->interval_ns)
		TRY(end_interval(run, now_ns));
	meter_rewind(&run->meter);
	meter_read(&run->meter, now_ns - run->start_ns, usage_agrees ? &run->workload.usage : NULL,
		   &runner->table);
	return NULL;
}

static struct error *count_run(struct runner *runner, char **command)
{
	CLEANUP(run_deinit) struct run run = { .runner = runner, .control = runner->control };

	if (runner->options->sync)
		sync();
	take_signals(&run);
	if (runner->stop_signal)
		return NULL;
	if (*command)
		TRY(workload_fork_with(&run.workload, command, &runner->setting));
	TRY(meter_open(&run.meter, &runner->options->events, &runner->places, run.workload.pid));
	TRY(start_counting(&run));
	TRY(count_to_end(&run));
	return finish(&run);
}

static struct error *run_hook(struct runner *runner, const char *option, const char *script)
{
	CLEANUP(run_deinit) struct run run = { .runner = runner };
	char *argv[] = { (char[]){ "/bin/sh" }, (char[]){ "-c" }, (char *)script, NULL };

	if (!script)
		return NULL;
	TRY(workload_fork_with(&run.workload, argv, &runner->setting));
	TRY(workload_release(&run.workload));
	wait_until(&run, NEVER);
	if (run.workload.status && !runner->stop_signal)
		return error_new("the %s command '%s' failed", option, script);
	return NULL;
}

/* A later run finds other threads, unless each has a line to keep. */
static struct error *refresh_threads(struct runner *runner)
{
	if (!target_has_tasks(&runner->options->target) || runner->options->split)
		return NULL;
	places_deinit(&runner->places);
	runner->places = (struct places){};
	return places_find(&runner->places, runner->options);
}

struct error *runner_run(struct runner *runner, char **command)
{
	stat_table_clear(&runner->table);
	TRY(run_hook(runner, "--pre", runner->options->pre));
	TRY(refresh_threads(runner));
	TRY(count_run(runner, command));
	return run_hook(runner, "--post", runner->options->post);
}
