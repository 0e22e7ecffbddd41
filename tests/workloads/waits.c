/*
 * Waits in known ways, for known times.
 *
 *	thirds MS	main spins, sleeps and waits for a mutex, for MS each
 *	locks		threads contend for hot_lock, and a little for cold_lock; eight only idle
 *	server		5,000 requests over loopback, of which two spin and two sleep for 20 ms
 *	switcher	10,000 switches a second around fixed work; prints the seconds it took
 *	kinds MS	main blocks for MS in each of several ways, in functions named in_*
 *	naps		100 sleeps of 4 ms
 *	private		the same, in a process that is not dumpable
 *	deadlock	two threads wait for each other's mutex; prints a line as they begin to
 *	flood		50,000 round trips through a pair of pipes
 */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Keeps its name and its frame at any level of optimization. */
#define FRAME __attribute__((noinline, used)) static
#define NO_TAIL_CALL() __asm__ volatile("")

#define IDLERS 8
#define CONTENDERS 3
#define REQUESTS 5000
#define SLOW_MS 20

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t cold_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle_condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t shared_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t meeting;
static sem_t semaphore;
static bool finished;
static long length_ms;
static int there[2];
static int back[2];

static void check(bool worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void sleep_ms(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
	NO_TAIL_CALL();
}

static inline __attribute__((always_inline)) void work(long steps)
{
	for (volatile long step = 0; step < steps; step++)
		;
}

static inline __attribute__((always_inline)) void spin_ms(long ms)
{
	for (double end = seconds() + (double)ms / 1e3; seconds() < end;)
		work(20000);
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, function, NULL), "pthread_create");
	return thread;
}

static bool send_byte(int fd)
{
	return write(fd, "", 1) == 1;
}

static bool receive_byte(int fd)
{
	return read(fd, &(char){ 0 }, 1) == 1;
}

FRAME void spin(void)
{
	spin_ms(length_ms);
}

FRAME void nap(void)
{
	sleep_ms(length_ms);
}

FRAME void take_lock(void)
{
	pthread_mutex_lock(&the_lock);
	pthread_mutex_unlock(&the_lock);
	NO_TAIL_CALL();
}

FRAME void *holder(void *unused)
{
	pthread_mutex_lock(&the_lock);
	pthread_barrier_wait(&meeting);
	sleep_ms(3 * length_ms);
	pthread_mutex_unlock(&the_lock);
	return NULL;
}

FRAME void thirds(void)
{
	pthread_t thread = start(holder);

	pthread_barrier_wait(&meeting);
	spin();
	nap();
	take_lock();
	pthread_join(thread, NULL);
}

FRAME void *idler(void *unused)
{
	pthread_mutex_lock(&idle_lock);
	while (!finished)
		pthread_cond_wait(&idle_condition, &idle_lock);
	pthread_mutex_unlock(&idle_lock);
	return NULL;
}

static void end_idling(void)
{
	pthread_mutex_lock(&idle_lock);
	finished = true;
	pthread_mutex_unlock(&idle_lock);
	pthread_cond_broadcast(&idle_condition);
}

FRAME void use_hot(void)
{
	pthread_mutex_lock(&hot_lock);
	sleep_ms(10);
	pthread_mutex_unlock(&hot_lock);
	sleep_ms(1);
}

FRAME void use_cold(void)
{
	pthread_mutex_lock(&cold_lock);
	sleep_ms(15);
	pthread_mutex_unlock(&cold_lock);
	NO_TAIL_CALL();
}

FRAME void *contender(void *unused)
{
	use_cold();
	for (int turn = 0; turn < 15; turn++)
		use_hot();
	return NULL;
}

FRAME void locks(void)
{
	pthread_t threads[IDLERS + CONTENDERS];

	for (int i = 0; i < IDLERS + CONTENDERS; i++)
		threads[i] = start(i < IDLERS ? idler : contender);
	for (int i = IDLERS + CONTENDERS; i--;) {
		pthread_join(threads[i], NULL);
		if (i == IDLERS)
			end_idling();
	}
}

FRAME void slow_spin(void)
{
	spin_ms(SLOW_MS);
}

FRAME void slow_sleep(void)
{
	sleep_ms(SLOW_MS);
}

FRAME void *serve(void *unused)
{
	for (int request = 1; receive_byte(there[0]); request++) {
		if (request == 1000 || request == 3000)
			slow_spin();
		if (request == 2000 || request == 4000)
			slow_sleep();
		send_byte(back[1]);
	}
	return NULL;
}

FRAME void *echo(void *unused)
{
	while (receive_byte(there[0]))
		send_byte(back[1]);
	return NULL;
}

FRAME void ask(void *(*answer)(void *), int requests)
{
	pthread_t thread = start(answer);

	for (int request = 0; request < requests; request++) {
		check(send_byte(there[1]) && receive_byte(back[0]), "request");
	}
	close(there[1]);
	pthread_join(thread, NULL);
}

FRAME void server(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	there[1] = back[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(!bind(listener, name, size) && !listen(listener, 1) &&
		      !getsockname(listener, name, &size) && !connect(there[1], name, size),
	      "loopback");
	there[0] = back[1] = accept(listener, NULL, NULL);
	ask(serve, REQUESTS);
}

/* Each round trip is two switches, and comes after 200 microseconds of running. */
FRAME void switcher(void)
{
	pthread_t thread = start(echo);
	double begin = seconds();

	for (int trip = 0; trip < 5000; trip++) {
		/* Time in which the thread was interrupted is not work. */
		for (double done = 0, last = seconds(); done < 190e-6;) {
			double now = seconds();

			done += now - last < 1e-6 ? now - last : 0;
			last = now;
		}
		check(send_byte(there[1]) && receive_byte(back[0]), "request");
	}
	printf("%f\n", seconds() - begin);
	close(there[1]);
	pthread_join(thread, NULL);
}

FRAME void *releaser(void *unused)
{
	pthread_rwlock_wrlock(&shared_lock);
	pthread_barrier_wait(&meeting);
	nap();
	pthread_rwlock_unlock(&shared_lock);
	nap();
	end_idling();
	nap();
	sem_post(&semaphore);
	nap();
	send_byte(there[1]);
	nap();
	send_byte(there[1]);
	nap();
	return NULL;
}

#define WAY(name, call)         \
	FRAME void name(void)   \
	{                       \
		call;           \
		NO_TAIL_CALL(); \
	}

WAY(in_rwlock, pthread_rwlock_rdlock(&shared_lock))
WAY(in_condition, idler(NULL))
WAY(in_semaphore, sem_wait(&semaphore))
WAY(in_read, receive_byte(there[0]))
WAY(in_poll, poll(&(struct pollfd){ .fd = there[0], .events = POLLIN }, 1, -1))
WAY(in_empty_poll, poll(NULL, 0, (int)length_ms))
WAY(in_wait, wait(NULL))

FRAME void in_join(pthread_t thread)
{
	pthread_join(thread, NULL);
	NO_TAIL_CALL();
}

FRAME void kinds(void)
{
	pthread_t thread = start(releaser);

	pthread_barrier_wait(&meeting);
	in_rwlock();
	in_condition();
	in_semaphore();
	in_read();
	in_poll();
	in_join(thread);
	in_empty_poll();
	if (!fork()) {
		nap();
		_exit(0);
	}
	in_wait();
}

FRAME void naps(void)
{
	length_ms = 4;
	for (int i = 0; i < 100; i++)
		nap();
}

FRAME void private_naps(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	naps();
}

FRAME void *rival(void *unused)
{
	pthread_mutex_lock(&the_lock);
	pthread_barrier_wait(&meeting);
	pthread_mutex_lock(&hot_lock);
	return NULL;
}

FRAME void deadlock(void)
{
	pthread_mutex_lock(&hot_lock);
	start(rival);
	pthread_barrier_wait(&meeting);
	puts("stuck");
	fflush(stdout);
	take_lock();
}

FRAME void flood(void)
{
	ask(echo, 50000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "thirds", thirds },	{ "locks", locks }, { "server", server },
		      { "switcher", switcher }, { "kinds", kinds }, { "naps", naps },
		      { "deadlock", deadlock }, { "flood", flood }, { "private", private_naps } };

	length_ms = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
	check(!pipe(there) && !pipe(back) && !sem_init(&semaphore, 0, 0) &&
		      !pthread_barrier_init(&meeting, NULL, 2),
	      "setup");
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	fputs("usage: waits MODE [MS]\n", stderr);
	return 2;
}
