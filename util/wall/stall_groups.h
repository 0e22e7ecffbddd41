/* The second half of stalls_read, once the stalls' stacks have their names. */
#pragma once

#include "util/wall/stalls.h"

/* Finds each stall's node, drops those that are filtered out or idle, and groups the rest. */
void stalls_group(struct stalls *stalls);
