#include "util/capture/backlog.h"

#include "util/base/memory.h"

void backlog_push(struct backlog *backlog, struct batch batch)
{
	struct batch *added = xmemdup(&batch, sizeof(batch));

	pthread_mutex_lock(&backlog->lock);
	*(backlog->first ? &backlog->last->next : &backlog->first) = added;
	backlog->last = added;
	backlog->bytes += output_size(&batch.records);
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

bool backlog_pop(struct backlog *backlog, struct batch *batch)
{
	pthread_mutex_lock(&backlog->lock);
	while (!backlog->first && !backlog->closed)
		pthread_cond_wait(&backlog->changed, &backlog->lock);

	AUTO_FREE struct batch *first = backlog->first;

	if (first) {
		*batch = *first;
		backlog->first = first->next;
		backlog->bytes -= output_size(&first->records);
	}
	pthread_mutex_unlock(&backlog->lock);
	return first != NULL;
}

void backlog_close(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->closed = true;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

size_t backlog_bytes(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);

	size_t bytes = backlog->bytes;

	pthread_mutex_unlock(&backlog->lock);
	return bytes;
}
