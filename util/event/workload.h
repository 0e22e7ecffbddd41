/*
 * The command to measure. It is forked first and held before its exec, so that counters can be
 * opened on it, and so that it keeps the signal mask and limits that we were started with. If we
 * die while it is held, it exits without running anything.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "util/base/error.h"

/* A zeroed workload is no workload. */
struct workload {
	const char *name;
	/* 0 once it has been reaped. */
	pid_t pid;
	bool held;
	/* While it is held: a byte sent lets it go, and the answer is exec's errno or the end. */
	int socket;
	/* Once it has been reaped: its exit code, or minus the signal that killed it. */
	int status;
	/* Once it has been reaped: what it used, with the children that it waited for. */
	struct rusage usage;
};

/* What a command starts with. One that is run many times needs this taken before the first. */
struct workload_setting {
	sigset_t signal_mask;
	struct rlimit open_files;
	/* Its standard output goes to standard error. */
	bool stdout_taken;
	/* Its standard input and output are /dev/null. */
	bool silenced;
};

struct workload_setting workload_setting_now(void);
MUST_CHECK struct error *workload_fork_with(struct workload *workload, char **argv,
					    const struct workload_setting *setting);
/* With `stdout_taken`, the command's standard output goes to standard error. */
MUST_CHECK struct error *workload_fork(struct workload *workload, char **argv, bool stdout_taken);
/* Lets it run, and returns once its exec has worked or failed. */
MUST_CHECK struct error *workload_release(struct workload *workload);
/* Reaps it if it has ended. Never waits. */
bool workload_has_ended(struct workload *workload);
/* Ends it if it still runs, by SIGTERM, and waits a short time for that. */
void workload_deinit(struct workload *workload);

/* Blocks SIGCHLD and the signals that end a measurement, and gives a signalfd for them. */
MUST_CHECK struct error *workload_catch_signals(int *signal_fd);
/* Adds one other signal to those. */
void workload_catch_also(int signal_fd, int other);
