/* Work spread over the CPUs that this process may use. Results must not depend on their number. */
#pragma once

#include "util/base/types.h"

/* At least 1. */
size_t workers_available(void);

/* Calls run(context, i) for each i below count, lowest first, and returns when all are done. */
void workers_run(size_t count, void (*run)(void *context, size_t index), void *context);
