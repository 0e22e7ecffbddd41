#include "util/base/relay.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/workers.h"

void relay_init(struct relay *relay, void (*consume)(void *context, const char *bytes, size_t size),
		void *context)
{
	*relay = (struct relay){ output_for_memory(), consume, context,
				 .handed_over = output_for_memory() };
	sem_init(&relay->filled, 0, 0);
	sem_init(&relay->consumed, 0, 1);
}

static void consume(const struct relay *relay, struct output *buffer)
{
	if (output_size(buffer))
		relay->consume(relay->context, buffer->start, output_size(buffer));
	output_clear(buffer);
}

/* An empty buffer ends it. */
static void *consume_all(void *argument)
{
	struct relay *relay = argument;

	while (!TEMP_FAILURE_RETRY(sem_wait(&relay->filled)) && output_size(&relay->handed_over)) {
		consume(relay, &relay->handed_over);
		sem_post(&relay->consumed);
	}
	return NULL;
}

void relay_pass(struct relay *relay)
{
	struct output full = relay->filling;

	if (!relay->started)
		relay->threaded = workers_available() > 1 &&
				  !pthread_create(&relay->thread, NULL, consume_all, relay);
	relay->started = true;
	if (!relay->threaded || !output_size(&full)) {
		consume(relay, &relay->filling);
		return;
	}
	TEMP_FAILURE_RETRY(sem_wait(&relay->consumed));
	relay->filling = relay->handed_over;
	relay->handed_over = full;
	sem_post(&relay->filled);
}

void relay_finish(struct relay *relay)
{
	if (relay->threaded) {
		TEMP_FAILURE_RETRY(sem_wait(&relay->consumed));
		sem_post(&relay->filled);
		pthread_join(relay->thread, NULL);
		relay->threaded = false;
	}
	consume(relay, &relay->filling);
	output_deinit(&relay->filling);
	output_deinit(&relay->handed_over);
}
