/* Work spread over the CPUs that this process may use. Results must not depend on their number. */
#pragma once

#include "util/base/types.h"

#define MAX_WORKERS 16

/* At least 1. */
size_t workers_available(void);

/* `worker` is below MAX_WORKERS, and no two calls run with the same one at once. */
typedef void worker_task(void *context, size_t index, size_t worker);

/* Calls `run` for each index below count, lowest first, and returns when all are done. */
void workers_run(size_t count, worker_task *run, void *context);
