/*
 * Counted runs, from --pre to --post. From runner_init on, SIGINT, SIGTERM and SIGHUP end the run
 * in hand instead of the program, so that what was counted can still be shown.
 */
#pragma once

#include "util/event/workload.h"
#include "util/stat/tally.h"

struct runner {
	struct stat_options *options;
	struct places places;
	struct control *control;
	/* The last run or, while it goes on, its last interval. */
	struct stat_table table;
	struct workload_setting setting;
	int signal_fd;
	/* 0, or the signal that asked us to stop. */
	int stop_signal;
	/* Of the last run: the command's exit code or minus a signal; 0 after a time limit. */
	int status;
	/* Needed with -I. */
	struct error *(*show_interval)(void *context, const struct stat_table *table);
	void *context;
};

/* The runner needs runner_deinit even if this fails. */
MUST_CHECK struct error *runner_init(struct runner *runner, struct stat_options *options,
				     struct control *control);
void runner_deinit(struct runner *runner);
/*
 * Counts until the command ends or, if `command` is empty, until the tasks have. The table is left
 * without a run if a signal came before counting began.
 */
MUST_CHECK struct error *runner_run(struct runner *runner, char **command);
