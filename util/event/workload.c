#include "util/event/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/log.h"
#include "util/base/memory.h"

/* As shells have them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

#define TERM_GRACE_MS 3000

struct workload_setting workload_setting_now(void)
{
	struct workload_setting setting = {};

	sigprocmask(SIG_BLOCK, NULL, &setting.signal_mask);
	getrlimit(RLIMIT_NOFILE, &setting.open_files);
	return setting;
}

static void take_setting(const struct workload_setting *setting)
{
	if (setting->stdout_taken)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (setting->silenced) {
		int null = open("/dev/null", O_RDWR | O_CLOEXEC);

		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
	}
	setrlimit(RLIMIT_NOFILE, &setting->open_files);
	sigprocmask(SIG_SETMASK, &setting->signal_mask, NULL);
}

static _Noreturn void run_child(int socket, char **argv, const struct workload_setting *setting)
{
	char go;

	take_setting(setting);
	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	execvp(argv[0], argv);

	int errnum = errno;

	send(socket, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_RUN);
}

struct error *workload_fork_with(struct workload *workload, char **argv,
				 const struct workload_setting *setting)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return error_errno(errno, "cannot start %s", argv[0]);

	AUTO_CLOSE int childs_end = sockets[1];
	pid_t pid = fork();
	int errnum = errno;

	if (pid <= 0)
		close(sockets[0]);
	if (pid < 0)
		return error_errno(errnum, "cannot start %s", argv[0]);
	if (!pid)
		run_child(childs_end, argv, setting);
	/* If we were started with SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	*workload = (struct workload){
		.name = argv[0], .pid = pid, .held = true, .socket = sockets[0]
	};
	return NULL;
}

struct error *workload_fork(struct workload *workload, char **argv, bool stdout_taken)
{
	struct workload_setting setting = workload_setting_now();

	setting.stdout_taken = stdout_taken;
	return workload_fork_with(workload, argv, &setting);
}

struct error *workload_release(struct workload *workload)
{
	AUTO_CLOSE int socket = workload->socket;
	int errnum = 0;

	workload->held = false;
	if (send(socket, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(socket, &errnum, sizeof(errnum), MSG_WAITALL)) < 0)
		errnum = errno;
	if (!errnum)
		return NULL;

	struct error *error = error_errno(errnum, "cannot run %s", workload->name);

	error->status = errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return error;
}

bool workload_has_ended(struct workload *workload)
{
	int status;

	if (workload->pid && wait4(workload->pid, &status, WNOHANG, &workload->usage) > 0) {
		workload->status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
		workload->pid = 0;
	}
	return !workload->pid;
}

void workload_deinit(struct workload *workload)
{
	if (workload->held)
		close(workload->socket);
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT);
	for (int waited_ms = 0; waited_ms < TERM_GRACE_MS; waited_ms++) {
		if (workload_has_ended(workload))
			return;
		usleep(1000);
	}
	log_warning("%s (pid %d) was sent SIGTERM but is still running", workload->name,
		    workload->pid);
}

static sigset_t block_ending_signals(int other)
{
	struct sigaction hangup;
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGCHLD);
	if (other)
		sigaddset(&caught, other);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	/* Blocking it would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	return caught;
}

void workload_catch_also(int signal_fd, int other)
{
	sigset_t caught = block_ending_signals(other);

	signalfd(signal_fd, &caught, 0);
}

struct error *workload_catch_signals(int *signal_fd)
{
	sigset_t caught = block_ending_signals(0);

	*signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	return *signal_fd < 0 ? error_errno(errno, "cannot catch signals") : NULL;
}
