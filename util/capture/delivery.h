/* A capture's second thread, which takes batches from the backlog to the sink. */
#pragma once

#include <stdatomic.h>

#include "util/capture/capture.h"

struct delivery {
	struct capture *capture;
	struct capture_sink sink;
	struct backlog backlog;
	pthread_t thread;
	/* The sink has failed, and later batches are thrown away. */
	atomic_bool failed;
	struct error *error;
	u64 newest_ns;
};

MUST_CHECK struct error *delivery_start(struct delivery *delivery, struct capture *capture,
					struct capture_sink sink);
/* Once the counters are off: waits until the sink has had everything, and returns its error. */
MUST_CHECK struct error *delivery_finish(struct delivery *delivery);
