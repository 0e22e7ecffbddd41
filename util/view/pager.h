/*
 * Sends standard output through the user's pager, if it is a terminal. Warnings are held meanwhile,
 * and follow once the pager has ended.
 */
#pragma once

#include <signal.h>

#include "util/base/error.h"

/* A zeroed one is not running. */
struct pager {
	pid_t pid;
	int terminal_fd;
	/* What SIGINT, SIGQUIT and SIGPIPE did before. */
	sighandler_t handlers[3];
};

/* For the rest of the process. */
void pager_disable(void);

struct pager pager_start(void);
/* Waits for the pager. Passes on the command's error, unless it is that the reader left early. */
MUST_CHECK struct error *pager_finish(struct pager *pager, struct error *error);
