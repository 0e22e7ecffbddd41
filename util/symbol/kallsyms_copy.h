/*
 * The kernel takes longer to print /proc/kallsyms than most commands need for all the rest. So each
 * user keeps one private copy, which holds until the machine restarts or its modules change.
 */
#pragma once

#include "util/symbol/listing.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

/* As listing_read, for the running kernel's symbols. Failing to keep a copy is no error. */
int kallsyms_read_live(struct listing *listing, const atomic_bool *stop);
