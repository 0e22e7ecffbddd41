#include "util/event/shelf.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "util/base/memory.h"

/* There may be hundreds of shelves, and their jobs are small. */
#define STACK_SIZE ((size_t)256 << 10)

struct shelf {
	pthread_t thread;
	bool has_table;
	/* Held by a caller for as long as its job lasts. */
	pthread_mutex_t lock;
	sem_t asked;
	sem_t done;
	/* NULL ends the thread. */
	void (*job)(void *context);
	void *context;
};

static void *serve(void *context)
{
	struct shelf *shelf = context;

	shelf->has_table = !unshare(CLONE_FILES);
	for (;;) {
		sem_post(&shelf->done);
		TEMP_FAILURE_RETRY(sem_wait(&shelf->asked));
		if (!shelf->job)
			break;
		shelf->job(shelf->context);
	}
	/* A thread can be joined before its exit has closed them. */
	if (shelf->has_table)
		close_range(STDERR_FILENO + 1, ~0U, 0);
	return NULL;
}

static bool start_thread(struct shelf *shelf)
{
	pthread_attr_t attr;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	pthread_attr_setsigmask_np(&attr, &all);

	int errnum = pthread_create(&shelf->thread, &attr, serve, shelf);

	pthread_attr_destroy(&attr);
	return !errnum;
}

struct shelf *shelf_create(void)
{
	struct shelf *shelf = xcalloc(1, sizeof(*shelf));

	pthread_mutex_init(&shelf->lock, NULL);
	sem_init(&shelf->asked, 0, 0);
	sem_init(&shelf->done, 0, 0);
	if (!start_thread(shelf)) {
		free(shelf);
		return NULL;
	}
	TEMP_FAILURE_RETRY(sem_wait(&shelf->done));
	if (shelf->has_table)
		return shelf;
	shelf_destroy(shelf);
	return NULL;
}

void shelf_destroy(struct shelf *shelf)
{
	shelf->job = NULL;
	sem_post(&shelf->asked);
	pthread_join(shelf->thread, NULL);
	free(shelf);
}

void shelf_run(struct shelf *shelf, void (*job)(void *context), void *context)
{
	if (!shelf || pthread_equal(shelf->thread, pthread_self())) {
		job(context);
		return;
	}
	pthread_mutex_lock(&shelf->lock);
	shelf->job = job;
	shelf->context = context;
	sem_post(&shelf->asked);
	TEMP_FAILURE_RETRY(sem_wait(&shelf->done));
	pthread_mutex_unlock(&shelf->lock);
}

struct hatch {
	int sockets[2];
	pthread_mutex_t lock;
};

struct hatch *hatch_create(void)
{
	AUTO_FREE struct hatch *hatch = xmalloc(sizeof(*hatch));

	if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, hatch->sockets))
		return NULL;
	pthread_mutex_init(&hatch->lock, NULL);
	return TAKE(hatch);
}

void hatch_destroy(struct hatch *hatch)
{
	close(hatch->sockets[0]);
	close(hatch->sockets[1]);
	free(hatch);
}

struct parcel {
	int socket;
	struct msghdr message;
};

static void send_parcel(void *context)
{
	const struct parcel *parcel = context;

	sendmsg(parcel->socket, &parcel->message, 0);
}

int hatch_fetch(struct hatch *hatch, struct shelf *shelf, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} rights = { .bytes = {} };
	struct parcel parcel = { hatch->sockets[0],
				 { .msg_control = &rights, .msg_controllen = sizeof(rights) } };

	rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
					  .cmsg_level = SOL_SOCKET,
					  .cmsg_type = SCM_RIGHTS };
	memcpy(rights.bytes + CMSG_LEN(0), &fd, sizeof(fd));
	pthread_mutex_lock(&hatch->lock);
	shelf_run(shelf, send_parcel, &parcel);

	bool arrived = recvmsg(hatch->sockets[1], &parcel.message, MSG_CMSG_CLOEXEC) >= 0 &&
		       !(parcel.message.msg_flags & MSG_CTRUNC);

	pthread_mutex_unlock(&hatch->lock);
	memcpy(&fd, rights.bytes + CMSG_LEN(0), sizeof(fd));
	return arrived ? fd : -1;
}
