#include "util/view/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "util/base/log.h"
#include "util/base/memory.h"
#include "util/base/text.h"

#define NO_PAGER "cat"

/* The keyboard's signals are the pager's. When it ends, our next write fails. */
static const int ignored_signals[] = { SIGINT, SIGQUIT, SIGPIPE };

void pager_disable(void)
{
	setenv("PERF_PAGER", NO_PAGER, true);
}

/* A pager that the shell cannot find must not swallow the text, so cat takes over. */
static _Noreturn void become_pager(int text_fd, const char *command)
{
	dup2(text_fd, STDIN_FILENO);
	if (command) {
		execl("/bin/sh", "sh", "-c", "(eval \"$0\"); [ $? != 127 ] || exec cat", command,
		      NULL);
	} else {
		execlp("less", "less", "-FRX", NULL);
		execlp(NO_PAGER, NO_PAGER, NULL);
	}
	_exit(EXIT_FAILURE);
}

struct pager pager_start(void)
{
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER");
	bool is_dumb = !strcmp(getenv("TERM") ?: "dumb", "dumb");
	struct pager pager = {};
	int ends[2];

	if (!isatty(STDOUT_FILENO) ||
	    (command ? !*command || !strcmp(command, NO_PAGER) : is_dumb) || pipe2(ends, O_CLOEXEC))
		return pager;

	pid_t pid = fork();

	if (!pid)
		become_pager(ends[0], command);
	if (pid > 0) {
		pager.pid = pid;
		pager.terminal_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		dup2(ends[1], STDOUT_FILENO);
		for (size_t i = 0; i < ARRAY_SIZE(ignored_signals); i++)
			pager.handlers[i] = signal(ignored_signals[i], SIG_IGN);
		log_hold();
	}
	close(ends[0]);
	close(ends[1]);
	return pager;
}

struct error *pager_finish(struct pager *pager, struct error *error)
{
	if (!pager->pid)
		return error;
	dup2(pager->terminal_fd, STDOUT_FILENO);
	close(pager->terminal_fd);
	TEMP_FAILURE_RETRY(waitpid(pager->pid, NULL, 0));
	for (size_t i = 0; i < ARRAY_SIZE(ignored_signals); i++)
		signal(ignored_signals[i], pager->handlers[i]);
	log_release();
	if (!error || error->errnum != EPIPE)
		return error;
	error_free(error);
	return NULL;
}
